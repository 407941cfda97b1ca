package target

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// HeaderFlags are the ways to give headers on a command line. No error quotes a
// header's value.
type HeaderFlags struct {
	// Lines are each "Name: value", where the value may hold ${VAR}.
	Lines []string
	// FromEnv are each NAME=VAR.
	FromEnv []string
	// BearerEnv names the variable that holds a bearer token.
	BearerEnv string
}

// Apply sets the headers in the spec, in place of any of the same name.
func (f HeaderFlags) Apply(spec *Spec) error {
	h := http.Header{}
	if err := errors.Join(f.addLines(h, spec), f.addFromEnv(h, spec), f.addBearer(h, spec)); err != nil {
		return err
	}
	for name, values := range spec.Header {
		if name = http.CanonicalHeaderKey(name); h[name] == nil {
			h[name] = values
		}
	}
	spec.Header = h
	return checkHeader(h)
}

func (f HeaderFlags) addLines(h http.Header, spec *Spec) error {
	for _, line := range f.Lines {
		name, value, found := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); !found || !isToken(name) {
			return errors.New("--header needs a name, a colon and a value; write --header 'Name: value'")
		}
		value, err := spec.expand(value, "--header "+name)
		if err != nil {
			return err
		}
		h.Add(name, strings.TrimSpace(value))
	}
	return nil
}

func (f HeaderFlags) addFromEnv(h http.Header, spec *Spec) error {
	for _, pair := range f.FromEnv {
		name, variable, found := strings.Cut(pair, "=")
		if !found || !isToken(name) {
			return errors.New("--header-env needs a header and a variable; write --header-env X-Api-Key=MY_KEY")
		}
		value, err := lookupEnv(variable, "--header-env "+name)
		if err != nil {
			return err
		}
		h.Add(name, strings.TrimSpace(value))
	}
	return nil
}

func (f HeaderFlags) addBearer(h http.Header, spec *Spec) error {
	if f.BearerEnv == "" {
		return nil
	}
	if h.Get("Authorization") != "" {
		return errors.New("--bearer-env and another flag both set Authorization; keep one")
	}
	token, err := lookupEnv(f.BearerEnv, "--bearer-env")
	h.Set("Authorization", bearer(token))
	return err
}

// SetURL sets the URL, with each ${VAR} in it replaced.
func (s *Spec) SetURL(text string) (err error) {
	if s.URL, err = s.expand(text, "--url"); err == nil {
		_, err = ParseURL(s.URL)
	}
	return err
}

// expand replaces each ${VAR} from the environment. $${ stands for a plain ${.
func (s *Spec) expand(text, user string) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			text = "{" + rest
			continue
		}
		name, after, closed := strings.Cut(rest, "}")
		if !closed || !isVariableName(name) {
			return "", fmt.Errorf("%s has a ${ that is not ${NAME}; write $${ for those two characters", user)
		}
		value, err := lookupEnv(name, user)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = after
	}
}

func checkHeader(h http.Header) error {
	for name, values := range h {
		if !isToken(name) {
			return fmt.Errorf("%q cannot be the name of a header; use letters, digits and dashes", name)
		}
		if strings.ContainsFunc(strings.Join(values, ""), func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			return fmt.Errorf("the value of the header %s holds a line end or another control character; remove it", name)
		}
	}
	return nil
}

// isToken reports whether name may be a header's (RFC 9110, section 5.6.2).
func isToken(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r >= 0x7f || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

// bearer returns the value of Authorization for a token, which may have the scheme already.
func bearer(token string) string {
	return "Bearer " + strings.TrimPrefix(strings.TrimSpace(token), "Bearer ")
}
