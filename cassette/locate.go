package cassette

import (
	"bytes"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
)

// source is a text that a cassette was read from.
type source struct {
	file     string // within a folder cassette; "" for a single file
	text     []byte
	copies   []copied
	once     sync.Once
	lineEnds []int
}

// copied is a part of the text that the cassette holds a copy of.
type copied struct{ copy, original JSON }

// Line returns the line on which v starts, in the file that holds it. v must be a
// message of c, or a value looked up in one. Line returns 0 for any other, and
// for one that was read from a journal.
func (c *Cassette) Line(v JSON) int {
	_, line := c.Locate("", v)
	return line
}

// Locate is Line, and also returns the file. That is path, under which c was
// opened, or for a folder the file in it that holds v.
func (c *Cassette) Locate(path string, v JSON) (file string, line int) {
	for _, s := range c.sources {
		if line := s.line(v); line > 0 && s.file != "" && path != "" {
			return filepath.Join(path, filepath.FromSlash(s.file)), line
		} else if line > 0 {
			return path, line
		}
	}
	return path, 0
}

func (s *source) line(v JSON) int {
	for _, c := range slices.Backward(s.copies) { // a copy may be of an earlier one
		if offset, ok := ljson.Offset(c.copy, v); ok {
			v = c.original[offset:]
		}
	}
	offset, ok := ljson.Offset(s.text, v)
	if !ok {
		return 0
	}
	s.once.Do(func() {
		end := 0
		for line := range bytes.Lines(s.text) {
			end += len(line)
			s.lineEnds = append(s.lineEnds, end)
		}
	})
	before, _ := slices.BinarySearch(s.lineEnds, offset+1)
	return before + 1
}
