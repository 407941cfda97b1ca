package oauth

import (
	"net/http"
	"strings"

	"github.com/mcpreel/mcpreel/internal/text/term"
)

// bearerChallenge returns the parameters of the Bearer challenge among the
// WWW-Authenticate headers (RFC 9110, 11.6.1), or nil if there is none.
func bearerChallenge(header http.Header) map[string]string {
	var params map[string]string
	inBearer := false
	for rest := strings.Join(header.Values("WWW-Authenticate"), ","); ; {
		if rest = strings.TrimLeft(rest, " \t,"); rest == "" {
			return params
		}
		end := strings.IndexAny(rest+" ", " \t,=")
		name := strings.ToLower(rest[:end])
		var isParam bool
		if rest, isParam = strings.CutPrefix(strings.TrimLeft(rest[end:], " \t"), "="); !isParam {
			if inBearer = name == "bearer" && params == nil; inBearer {
				params = map[string]string{}
			}
			continue
		}
		var value string
		if value, rest = cutValue(strings.TrimLeft(rest, " \t")); inBearer {
			params[name] = value
		}
	}
}

// cutValue takes a token or a quoted string off the start of text.
func cutValue(text string) (value, rest string) {
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text+" ", " \t,")
		return text[:end], text[end:]
	}
	var b strings.Builder
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return b.String(), text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String(), ""
}

func loginCommand(args ...string) string {
	return term.Command(append([]string{"mcpreel", "login"}, args...)...)
}
