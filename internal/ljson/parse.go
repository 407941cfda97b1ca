package ljson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpreel/mcpreel/internal/ljson/scan"
)

// MaxDepth is the deepest nesting that Parse accepts.
const MaxDepth = 4096

var lenient = scan.Lenient

// SyntaxError says where and why text is not JSON.
type SyntaxError struct {
	Line      int
	Cause     string
	Truncated bool // the text stops in the middle of a value
	tooDeep   bool
}

// ErrTooDeep is wrapped by the error for JSON that nests past a limit.
var ErrTooDeep = errors.New("nested too deeply")

// Is makes an error about depth wrap ErrTooDeep.
func (e *SyntaxError) Is(target error) bool { return e.tooDeep && target == ErrTooDeep }

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Parse checks that text is one JSON value, and returns it without the white
// space around it. The Value shares text's memory. An error is a *SyntaxError.
func Parse(text []byte) (Value, error) { return ParseWithin(text, MaxDepth) }

// Embedded returns the object or array that text consists of, if it does. It copies
// no text that cannot be one, and shares the memory of a []byte.
func Embedded[T string | []byte](text T) Value {
	start := 0
	for start < len(text) && strings.IndexByte(" \t\r\n", text[start]) >= 0 {
		start++
	}
	if start == len(text) || text[start] != '{' && text[start] != '[' {
		return nil
	}
	v, _ := Parse([]byte(text))
	return v
}

// ParseWithin is Parse with a lower limit on nesting.
func ParseWithin(text []byte, limit int) (Value, error) {
	v := Value(bytes.Trim(text, " \t\r\n"))
	if DeeperThan(v, limit) {
		return nil, &SyntaxError{Line: 1, Cause: fmt.Sprintf("nested more than %d levels deep", limit), tooDeep: true}
	}
	if !jsontext.Value(v).IsValid(lenient...) {
		return nil, diagnose(text)
	}
	return v, nil
}

// DeeperThan reports whether v nests more than limit levels.
func DeeperThan(v Value, limit int) bool {
	if v.Kind() < Array || len(v) <= 2*limit {
		return false
	}
	_, depth := scan.SkipNested(v, 0)
	return depth > limit
}

func diagnose(text []byte) *SyntaxError {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), lenient...)
	_, err := decoder.ReadValue()
	found := &SyntaxError{Cause: "more text after the JSON value"}
	offset := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"))
	var syntax *jsontext.SyntacticError
	switch {
	case err == io.EOF:
		found.Cause = "no JSON value"
	case errors.Is(err, io.ErrUnexpectedEOF):
		offset, found.Cause, found.Truncated = len(text), "the JSON stops in the middle of a value", true
	case errors.As(err, &syntax):
		offset, found.Cause = int(syntax.ByteOffset), syntax.Err.Error()
	}
	found.Line = 1 + bytes.Count(text[:min(offset, len(text))], []byte{'\n'})
	return found
}

// Offset returns where part starts in text, if part was sliced from it.
func Offset(text []byte, part Value) (int, bool) {
	if len(part) == 0 || len(text) == 0 {
		return 0, false
	}
	// Addresses are compared, never followed.
	offset := uintptr(unsafe.Pointer(&part[0])) - uintptr(unsafe.Pointer(&text[0]))
	return int(offset), offset < uintptr(len(text))
}
