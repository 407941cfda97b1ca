package hosts

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/normalize"
)

// WriteProfiles prints the entries as the servers of an mcpreel.yaml. Whatever may be
// a secret becomes a variable, which the user sets.
func (v *Inventory) WriteProfiles(w io.Writer) error {
	var b strings.Builder
	b.WriteString("# Run `mcpreel check --update` to take the snapshots. Read the arguments before you\n" +
		"# commit this: a password that looks like a word, and follows no telling flag, stays.\nservers:\n")
	var written []Server
	taken := map[string]bool{}
	for _, e := range v.Entries {
		server, err := e.withVariables()
		switch {
		case e.disabled():
			fmt.Fprintf(&b, "  # %s is left out: it is disabled.\n", term.SafeLine(e.FullName()))
		case err != nil:
			fmt.Fprintf(&b, "  # %s is left out: `%s` says why.\n", term.SafeLine(e.FullName()), term.SafeLine(term.Command("mcpreel", "lint", "--server", e.FullName())))
		case slices.ContainsFunc(written, server.same):
			fmt.Fprintf(&b, "  # %s is left out: it is the same as a server above.\n", term.SafeLine(e.FullName()))
		default:
			name := e.Name
			for n := 2; taken[variableName(name)]; n++ {
				name = fmt.Sprintf("%s-%d", e.Name, n)
			}
			written, taken[variableName(name)] = append(written, server), true
			b.WriteString(newProfile(name, server).text(e))
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (s Server) same(other Server) bool { return fmt.Sprintf("%q", s) == fmt.Sprintf("%q", other) }

// referenceMark stands on both sides of a variable's name, until that is spelled ${NAME}.
const referenceMark = "\x00"

var (
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x00([^\x00]*)\x00") })
	// hostsOwn matches the variables whose values are in a file or in the host.
	hostsOwn = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\{(?:input|config|command|file):([^{}]+)\}`) })
)

// withVariables is Server, with a reference in place of each variable's value.
func (e *Entry) withVariables() (Server, error) {
	unset := *e
	unset.machine.LookupEnv = func(name string) (string, bool) {
		// An unset $word may be part of a password.
		_, set := e.machine.LookupEnv(name)
		return referenceMark + name + referenceMark, set || name == strings.ToUpper(name) || strings.Contains(e.file.Text(), name+"}")
	}
	return unset.server(func(text string) string {
		return hostsOwn().ReplaceAllStringFunc(text, func(spelled string) string {
			return referenceMark + variableName(filepath.Base(hostsOwn().FindStringSubmatch(spelled)[1])) + referenceMark
		})
	})
}

// variableName spells words as the name of an environment variable.
func variableName(words ...string) string {
	name := strings.Join(strings.FieldsFunc(strings.ToUpper(strings.Join(words, "_")), term.Outside("")), "_")
	if name == "" || name[0] <= '9' {
		return "MCP_" + name
	}
	return name
}

// profile spells one server, and gathers the variables that it needs.
type profile struct {
	Server
	name      string
	secrets   *normalize.Normalizer
	variables []string
}

func newProfile(name string, s Server) *profile {
	p := &profile{Server: s, name: name, secrets: &normalize.Normalizer{}}
	p.secrets.LearnEnv(s.Env)
	p.secrets.LearnArgs(s.Command)
	return p
}

func (p *profile) text(e *Entry) string {
	var b strings.Builder
	if p.URL != "" {
		fmt.Fprintf(&b, "    url: %s\n", p.value(p.URL, plainURL().MatchString(reference().ReplaceAllString(p.URL, "a")), "URL"))
	} else {
		fmt.Fprintf(&b, "    command: %s\n", p.value(p.Command[0], p.harmless(p.Command[0]) && program(p.Command[0]) == p.Command[0], "COMMAND"))
	}
	if len(p.Command) > 1 {
		var args []string
		for i, arg := range p.Command[1:] {
			args = append(args, p.value(arg, p.harmless(arg) && !carriesValue(p.Command[i], arg), "ARG", strconv.Itoa(i+1)))
		}
		fmt.Fprintf(&b, "    args: [%s]\n", strings.Join(args, ", "))
	}
	if p.Dir != "" && p.Dir != e.machine.Dir {
		fmt.Fprintf(&b, "    cwd: %s\n", p.value(p.Dir, true))
	}
	env, headers := map[string]string{}, map[string]string{}
	for _, pair := range p.Env {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	for name := range p.Headers {
		headers[name] = p.Headers.Get(name)
	}
	p.settings(&b, "env", env)
	p.settings(&b, "headers", headers)
	fmt.Fprintf(&b, "    snapshot: mcp/%s.json\n", strings.ReplaceAll(strings.ToLower(variableName(p.name)), "_", "-"))
	origin := "From " + e.FullName() + "."
	if p.variables != nil {
		origin += " Set " + strings.Join(p.variables, ", ") + "."
	}
	return fmt.Sprintf("  # %s\n  %s:\n%s", term.SafeLine(origin), strconv.Quote(p.name), b.String())
}

// settings writes variables or headers. Only what cannot be a secret keeps its value.
func (p *profile) settings(b *strings.Builder, key string, values map[string]string) {
	if len(values) > 0 {
		fmt.Fprintf(b, "    %s:\n", key)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		literal := reference().ReplaceAllString(values[name], "")
		_, missing := os.Stat(filepath.Dir(literal))
		isPath := filepath.IsAbs(literal) && missing == nil && filepath.Dir(literal) != string(filepath.Separator) && p.harmless(literal)
		keep := isPath || slices.Contains([]string{"", "Bearer ", "true", "false", "0", "1"}, literal)
		fmt.Fprintf(b, "      %s: %s\n", strconv.Quote(name), p.value(values[name], keep, name))
	}
}

// harmless reports whether neither the scrubber nor its list of suspects minds a word.
func (p *profile) harmless(word string) bool {
	word = reference().ReplaceAllString(word, "")
	return p.secrets.ScrubText(word) == word && len(p.secrets.Suspects(ljson.NewString(word))) == 0 &&
		(!strings.Contains(word, "://") || plainURL().MatchString(word))
}

// carriesValue reports whether an argument gives a header or a variable its value, as
// those of mcp-remote and docker do.
func carriesValue(flag, arg string) bool {
	if own, rest, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(own, "-") {
		flag, arg = own, rest
	}
	_, value, found := strings.Cut(strings.Replace(arg, ":", "=", 1), "=")
	literal := strings.TrimSpace(reference().ReplaceAllString(value, ""))
	return slices.Contains([]string{"-e", "--env", "-H", "--header", "--headers"}, flag) && found && literal != "" && literal != "Bearer"
}

// value quotes a text if it may be kept, and else a variable named after its place.
func (p *profile) value(text string, keep bool, place ...string) string {
	if !keep {
		name := variableName(place...)
		if own := variableName(p.name); !strings.HasPrefix(name, own+"_") {
			name = own + "_" + name
		}
		text = referenceMark + name + referenceMark
	}
	return strconv.Quote(reference().ReplaceAllStringFunc(strings.ReplaceAll(text, "${", "$${"), func(marked string) string {
		name := strings.Trim(marked, referenceMark)
		if !slices.Contains(p.variables, name) {
			p.variables = append(p.variables, name)
		}
		return "${" + name + "}"
	}))
}
