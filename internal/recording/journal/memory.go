package journal

import (
	"bytes"
	"encoding/json"
)

// InMemory starts a journal that is in no file. It is not for Rewrite.
func InMemory(header Header) *File {
	header.Version = header.version()
	line, _ := json.Marshal(header) // a time of today cannot fail
	return &File{memory: append(line, '\n')}
}

// Edited returns a journal in memory, with each entry passed through edit.
func (f *File) Edited(edit func(*Entry) bool) []byte {
	f.Lock()
	defer f.Unlock()
	var edited bytes.Buffer
	copyEdited(&edited, bytes.NewReader(f.memory), edit) // memory cannot fail
	return edited.Bytes()
}
