package baseline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// FormatVersion is the version that this package writes, and the newest that it
// reads.
const FormatVersion = 1

// Open reads the file at path. For a missing one the error wraps fs.ErrNotExist.
func Open(path string) (*Baseline, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads a baseline, in YAML or JSON, from text that package textfile has
// decoded. An empty text accepts nothing.
func Parse(path string, text []byte) (*Baseline, error) {
	root, err := yamlfile.Parse(path, text)
	if err != nil {
		return nil, err
	}
	b := &Baseline{Path: path}
	if root.Kind() == ljson.Null {
		return b, nil
	}
	switch version, ok := root.JSON().Get("baseline").Int(); {
	case !ok || version < 1:
		return nil, fmt.Errorf("%s:%d: this is no baseline: it lacks `baseline: %d`; name another file, and make it with --update-baseline", path, max(root.Line, 1), FormatVersion)
	case version > FormatVersion:
		return nil, fmt.Errorf("%s:%d: this baseline has format %d, and this mcpreel reads up to %d; upgrade mcpreel", path, root.Line, version, FormatVersion)
	}
	for _, item := range root.Fields("baseline", "accepted")["accepted"].Items() {
		f := item.Fields("fingerprint", "digest", "reason", "command", "file", "server", "rule", "kind", "name", "message")
		if f["fingerprint"].Text() == "" {
			item.Fail("an entry has no fingerprint; take it from --format json, or use --update-baseline")
		}
		b.Entries = append(b.Entries, Entry{Fingerprint: f["fingerprint"].Text(), Reason: strings.TrimSpace(f["reason"].Text()),
			Digest: f["digest"].Text(), Server: f["server"].Text(), Command: f["command"].Text(), File: f["file"].Text(), Rule: f["rule"].Text(), Kind: f["kind"].Text(),
			Name: f["name"].Text(), Message: f["message"].Text(), line: item.Line})
	}
	return b, root.Err()
}

// Encode returns the text of the file: JSON if its name ends in .json, else YAML.
func (b *Baseline) Encode() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(struct {
		Baseline int     `json:"baseline"`
		Accepted []Entry `json:"accepted"`
	}{FormatVersion, append([]Entry{}, b.Entries...)})
	data := text.Bytes()
	if err == nil && !strings.HasSuffix(b.Path, ".json") {
		data = asYAML(ljson.Value(bytes.TrimSpace(data)).Get("accepted"))
	}
	if len(data) > yamlfile.MaxSize {
		return nil, fmt.Errorf("%s would hold more than the limit of %d MiB; fix some findings, or use a baseline for each server", b.Path, yamlfile.MaxSize>>20)
	}
	return data, err
}

// asYAML keeps JSON's quoted strings, which YAML reads alike, so that no value
// can be taken for a number or spread over several lines.
func asYAML(entries ljson.Value) []byte {
	text := fmt.Appendf(nil, "# Findings that mcpreel accepts. --update-baseline keeps reasons, but not comments.\nbaseline: %d\naccepted:", FormatVersion)
	if entries.Len() == 0 {
		text = append(text, " []"...)
	}
	for _, entry := range entries.Elements() {
		lead := "-"
		for key, value := range entry.Members() {
			text, lead = fmt.Appendf(text, "\n  %s %s: %s", lead, key, value), " "
		}
	}
	return append(text, '\n')
}

// readable shortens a server's text, and shows what it hides.
func readable(text string) string { return term.SafeLine(term.Clip(text, 200)) }
