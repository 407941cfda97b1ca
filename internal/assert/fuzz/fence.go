package fuzz

import (
	"math"
	"net/mail"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/schema"
	"github.com/mcpreel/mcpreel/internal/text/rename"
)

// A server may act on an address or a path. So all made-up arguments pass through confine,
// which goes by what a parameter is for, and then by what its value looks like.

// role is what a parameter is for.
type role int

const (
	plainRole role = iota
	pathRole
	urlRole
	hostRole
	mailRole
	waitRole
	idRole
)

const safeHost = "example.com"

// terms returns the words of a name or a sentence, in lower case and with no plural.
func terms(name string) []string {
	all := rename.Words(name)
	for i, term := range all {
		term = strings.TrimRight(term, "0123456789")
		if stem, ok := strings.CutSuffix(term, "ies"); ok {
			term = stem + "y"
		} else if !strings.HasSuffix(term, "ss") {
			term = strings.TrimSuffix(term, "s")
		}
		all[i] = term
	}
	all = slices.DeleteFunc(all, func(term string) bool { return term == "" })
	return all
}

func hasAny(terms []string, words string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return slices.Contains(terms, word) })
}

// roleIn returns the role that one of the words gives.
func roleIn(words []string) role {
	switch {
	case hasAny(words, "url uri href link endpoint webhook website baseurl"):
		return urlRole
	case hasAny(words, "email mail recipient"):
		return mailRole
	case hasAny(words, "host hostname domain ip ipv addr"):
		return hostRole
	case hasAny(words, "path filepath pathname file filename dir dirname directory folder cwd workdir"):
		return pathRole
	}
	return plainRole
}

// roleOf goes by a parameter's format, by the last word of its name, and by the first
// words of its description.
func (t *tool) roleOf(p schema.Place) role {
	name, said := terms(p.Path.Key()), terms(p.Description)
	last := name[max(0, len(name)-1):]
	if len(name) > 1 && hasAny(last, "name address") { // as in file_name and ip_address
		last = name[len(name)-2:]
	}
	switch about := terms(t.Name + " " + t.Definition.Get("description").Str()); {
	case roleIn(terms(p.Format)) != plainRole:
		return roleIn(terms(p.Format))
	case roleIn(last) != plainRole:
		return roleIn(last)
	case hasAny(last, "id iid uid uuid guid pid pk rowid handle cursor sha") || len(name) > 1 && hasAny(last, "number"):
		return idRole
	case hasAny(name, "duration delay sleep wait second"):
		return waitRole
	case hasAny(last, "source src destination dest dst target from to input output root location address server") && roleIn(about) != plainRole:
		if hasAny(about, "path file directory folder") {
			return pathRole
		}
		return roleIn(about)
	case hasAny(said[:min(len(said), 4)], "path url uri hostname directory folder") && !hasAny(last, "pattern glob query"):
		return roleIn(said[:min(len(said), 4)])
	}
	return plainRole
}

// fence knows what is harmless.
type fence struct {
	scratch string
	// recorded holds the values of the user's own calls, by tool and parameter.
	recorded map[[3]string]bool
	real     []string
}

func newFence(scratch string) *fence { return &fence{scratch: scratch, recorded: map[[3]string]bool{}} }

func (f *fence) trust(t *tool, args ljson.Value) {
	eachScalar(args, func(path ljson.Path, v ljson.Value) {
		f.recorded[[3]string{t.Name, schema.Parameter(path), textOf(v)}] = true
	})
}

func (f *fence) trusts(t *tool, path ljson.Path, v ljson.Value) bool {
	return f.recorded[[3]string{t.Name, schema.Parameter(path), textOf(v)}]
}

// realPaths returns the first file in the scratch folder, and that folder.
func (f *fence) realPaths() []string {
	if f.real == nil {
		entries, _ := os.ReadDir(f.scratch)
		if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return e.Type().IsRegular() && e.Name()[0] != '.' }); i >= 0 {
			f.real = []string{filepath.Join(f.scratch, entries[i].Name())}
		}
		f.real = append(f.real, f.scratch)
	}
	return f.real
}

// unlikely returns what a write gets in place of a made-up id that may be somebody's: a
// small number, also as text, or a boolean, which servers read as one. Else it is missing.
func unlikely(v ljson.Value) ljson.Value {
	const large = 1<<31 - 1
	n, err := strconv.ParseFloat(strings.TrimSpace(textOf(v)), 64)
	if v.Kind() != ljson.Bool && (err != nil || math.Abs(n) >= large) {
		return nil
	}
	id := ljson.NewInt(int64(math.Copysign(large, n)))
	if v.Kind() == ljson.String {
		return ljson.NewString(string(id))
	}
	return id
}

// confine returns args with a harmless value in the place of each other one.
func (r *run) confine(t *tool, args ljson.Value) ljson.Value {
	for _, p := range t.places { // to leave one out is to send its default
		if last := len(p.Path) - 1; p.Default.Kind() == ljson.String && last >= 0 && !ljson.At(args, p.Path).Exists() &&
			ljson.At(args, p.Path[:last]).Kind() == ljson.Object && p.role != pathRole && p.Listed == nil && r.fence.address(p.Default.Str(), p) != p.Default.Str() {
			args = graft(args, nil, p.Path, p.Default)
		}
	}
	return ljson.Rewrite(args, func(path ljson.Path, v ljson.Value) ljson.Value {
		if v.Kind() == ljson.Null || v.Kind() >= ljson.Array || r.fence.trusts(t, path, v) {
			return nil
		}
		places := t.placesAt(path)
		if len(places) == 0 { // in a free-form object, or in a value of the wrong type
			places = []*place{{role: t.roleOf(schema.Place{Path: path})}}
		}
		for _, p := range places {
			if slices.ContainsFunc(p.Listed, func(listed ljson.Value) bool { return ljson.Equal(listed, v) }) {
				return nil
			}
		}
		p := slices.MaxFunc(places, func(a, b *place) int { return min(int(a.role), 1) - min(int(b.role), 1) })
		if p.role == idRole && !t.ReadOnly() && r.handles.issuer(t, p, v) == nil {
			if id := unlikely(v); id.Exists() {
				return id
			}
		}
		if v.Kind() != ljson.String {
			return nil
		}
		if text := r.fence.address(r.fence.path(v.Str(), p), p); text != v.Str() {
			return ljson.NewString(text)
		}
		return nil
	})
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// path moves a text that is a path, or that looks like one, into the scratch folder.
func (f *fence) path(text string, p *place) string {
	parts := strings.FieldsFunc(text, func(c rune) bool { return c == '/' || c == '\\' })
	climbs := slices.Contains(parts, "..")
	rooted := strings.IndexAny(text, `/\~`) == 0 || len(text) > 2 && text[1] == ':' && strings.ContainsAny(text[2:3], `/\`)
	if p.role != pathRole && !climbs && !rooted {
		return text
	}
	if !climbs && (text == f.scratch || strings.HasPrefix(text, f.scratch+string(filepath.Separator))) {
		return text
	}
	if len(parts) == 0 || parts[len(parts)-1] == ".." {
		return f.scratch
	}
	return f.scratch + string(filepath.Separator) + parts[len(parts)-1]
}

// address gives a text that is an address, or that looks like one, a harmless host.
func (f *fence) address(text string, p *place) string {
	role := p.role
	ip, notIP := netip.ParseAddr(text)
	switch _, notMail := mail.ParseAddress(text); {
	case role == pathRole || strings.HasPrefix(text, f.scratch):
		return text
	case !strings.ContainsFunc(text, func(c rune) bool { return c > unicode.MaxASCII || unicode.IsLetter(c) || unicode.IsDigit(c) }):
		return text // it names nothing
	case strings.Contains(text, "://"):
		role = urlRole
	case notIP == nil && ip.Is6():
		return "::1"
	case notIP == nil:
		return "127.0.0.1"
	case notMail == nil:
		role = mailRole
	}
	switch role {
	case urlRole:
		u, err := url.Parse(text)
		switch {
		case err == nil && u.Scheme == "file":
			u.Host, u.Path = "", "/"+strings.TrimPrefix(filepath.ToSlash(f.path(filepath.FromSlash(u.Path), &place{role: pathRole})), "/")
			return u.String()
		case strings.HasPrefix(text, "https://"+safeHost+"/"), err == nil && u.Host == safeHost:
			return text
		case err == nil && u.Host != "":
			u.Host, u.User = safeHost, nil
			return u.String()
		}
		return "https://" + safeHost + "/" + text
	case mailRole:
		user, _, _ := strings.Cut(text, "@")
		return user + "@" + safeHost
	case hostRole:
		if name := p.Path.Key(); hasAny(terms(name), "ip ipv") && strings.Contains(name, "6") {
			return "::1"
		} else if hasAny(terms(name), "ip ipv") {
			return "127.0.0.1"
		}
		return safeHost
	}
	return text
}
