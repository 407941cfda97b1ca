package proxy

import (
	"cmp"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/normalize"
)

// Capture returns what record gives a recorder, as a cassette in memory. It writes
// nothing to disk. Its sessions are marked as a snapshot. n may be nil.
func Capture(n *normalize.Normalizer, record func(*Recorder) error) (*cassette.Cassette, error) {
	r := &Recorder{options: RecordOptions{Snapshot: true, Normalizer: cmp.Or(n, &normalize.Normalizer{})}, once: func(_, _ string) {}}
	r.closing.Do(func() {}) // Close and Discard have nothing to do
	err := record(r)
	r.mu.Lock()
	sessions := r.captured
	r.mu.Unlock()
	var journals [][]byte
	for _, s := range sessions {
		s.End(nil)
	}
	if err != nil {
		return nil, err
	}
	for _, s := range sessions {
		journals = append(journals, s.file.Edited(r.scrub)) // for the secrets that were learned late
	}
	return cassette.FoldInMemory(journals, r.options.Normalizer), nil
}
