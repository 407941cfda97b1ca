package ljson

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// StreamObject visits the members of an object that may be too large to hold. For
// the array under the key split, it visits each element in the array's place. Each
// value is a copy. It returns the first error of visit, of r or of the syntax.
func StreamObject(r io.Reader, split string, visit func(key string, v Value) error) error {
	d := jsontext.NewDecoder(r, lenient...)
	err := streamMembers(d, split, visit)
	var syntax *jsontext.SyntacticError
	if errors.As(err, &syntax) {
		return fmt.Errorf("not valid JSON at byte %d: %v; fix that place, or restore the file from git", syntax.ByteOffset, syntax.Err)
	}
	return err
}

func streamMembers(d *jsontext.Decoder, split string, visit func(key string, v Value) error) error {
	if open, err := d.ReadToken(); err != nil {
		return err
	} else if open.Kind() != '{' {
		return errors.New("not a JSON object")
	}
	value := func(key string) error {
		v, err := d.ReadValue()
		if err == nil && DeeperThan(Value(v), MaxDepth) {
			err = ErrTooDeep
		}
		if err != nil {
			return err
		}
		return visit(key, Value(v.Clone()))
	}
	for {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		if token.Kind() == '}' {
			break
		}
		key := token.String()
		if key != split || d.PeekKind() != '[' {
			err = value(key)
		} else if _, err = d.ReadToken(); err == nil {
			for err == nil && d.PeekKind() != ']' {
				err = value(key)
			}
			if err == nil {
				_, err = d.ReadToken()
			}
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.ReadToken(); err != io.EOF {
		return fmt.Errorf("not valid JSON at byte %d: more text after the JSON value; fix that place, or restore the file from git", d.InputOffset())
	}
	return nil
}
