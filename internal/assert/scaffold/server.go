package scaffold

import (
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/normalize"
)

// Server is a server as a command line names it.
type Server struct {
	Name        string
	Command     []string
	URL, CAFile string
	Headers     target.HeaderFlags
}

// ProfileText spells a profile as a member of a YAML mapping, with no indentation.
func ProfileText(name string, profile ljson.Value) string {
	var b strings.Builder
	b.WriteString(scalar(name, false) + ":\n")
	block(&b, profile, "  ", "  ", true)
	return b.String()
}

// Profile returns the server as the suite at suitePath should name it, or
// nothing if that would put a secret in the file.
func (s Server) Profile(suitePath string, n *normalize.Normalizer) ljson.Value {
	if s.Name != "" {
		return ljson.NewString(s.Name)
	}
	var profile ljson.Value
	words := append([]string{s.URL}, s.Command...)
	if len(s.Command) > 0 {
		profile = profile.With("command", ljson.NewString(escape(s.Command[0])))
		if len(s.Command) > 1 {
			profile = profile.With("args", rewriteText(ljson.NewStrings(s.Command[1:]), escape))
		}
		if dir := atomicfile.RelativeTo(suitePath, "."); dir != "." {
			profile = profile.With("cwd", ljson.NewString(escape(dir)))
		}
	}
	profile = profile.With("url", ljson.Optional(s.URL)).With("bearer-env", ljson.Optional(s.Headers.BearerEnv))
	for _, line := range s.Headers.Lines {
		name, value, _ := strings.Cut(line, ":")
		profile, words = profile.WithAt([]string{"headers", name}, ljson.NewString(strings.TrimSpace(value))), append(words, line)
	}
	for _, pair := range s.Headers.FromEnv {
		name, variable, _ := strings.Cut(pair, "=")
		profile = profile.WithAt([]string{"headers", name}, ljson.NewString("${"+variable+"}"))
	}
	if s.CAFile != "" {
		profile = profile.With("ca-file", ljson.NewString(escape(atomicfile.RelativeTo(suitePath, s.CAFile))))
	}
	if strings.Contains(n.ScrubText(strings.Join(words, " ")), "<redacted:") {
		return nil
	}
	return profile
}
