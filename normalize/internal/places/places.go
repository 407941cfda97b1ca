// Package places finds, in text, the folders and ports that belong to one machine
// or one run. A folder is its path, and a loopback port is spelled ":8080".
//
// A temporary folder and a loopback port show in the text what they are. Any other
// folder is a place only if the recorder said so, and gave it a role.
package places

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// TempRole is the role of the folder that holds a machine's temporary folders. It
// is no place itself.
const TempRole = "temp"

// Set finds the places of one run. The zero Set finds those that need no role.
type Set struct {
	// Roles holds the places that have one, by role.
	Roles   map[string]string
	folders []string // longest first
}

// NewSet returns the Set of a run whose recorder knew these places, by role.
func NewSet(roles map[string]string) Set {
	s := Set{Roles: roles}
	for role, value := range roles {
		if role != TempRole && IsAbsolute(value) {
			s.folders = append(s.folders, value)
		}
	}
	slices.SortFunc(s.folders, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return s
}

// Span is where a place stands in a text.
type Span struct {
	Start, End int
	Value      string
}

// IsPort tells a port from a folder.
func IsPort(place string) bool { return strings.HasPrefix(place, ":") }

// Find returns the places in text, in order. Of nested folders it takes the longest.
func (s Set) Find(text string) (found []Span) {
	for i := 0; i < len(text); i++ {
		next := strings.IndexAny(text[i:], "/:")
		if next < 0 {
			break
		}
		i += next
		start := i
		if text[i] == ':' {
			if end := portAt(text, i); end > 0 {
				found, i = append(found, Span{i, end, text[i:end]}), end-1
				continue
			}
			if start = i - 1; start < 0 || !IsAbsolute(text[start:]) || text[start] == '/' {
				continue
			}
		}
		if !startsPath(text, start) {
			continue
		}
		// On macOS a temporary folder has two spellings.
		skip := 0
		value := s.folderAt(text[start:])
		if rest, ok := strings.CutPrefix(text[start:], private); ok && s.folderAt(rest) != "" && !slices.Contains(s.folders, value) {
			skip, value = len(private), s.folderAt(rest)
		}
		if value != "" {
			found, i = append(found, Span{start, start + skip + len(value), value}), start+skip+len(value)-1
		}
	}
	return found
}

const private = "/private"

// folderAt returns the place that text starts with, or "".
func (s Set) folderAt(text string) string {
	temp := tempFolder(text, s.Roles[TempRole])
	for _, folder := range s.folders {
		if len(folder) > len(temp) && strings.HasPrefix(text, folder) && endsName(text, len(folder)) {
			return folder
		}
	}
	return temp
}

func portAt(text string, colon int) (end int) {
	for end = colon + 1; end < len(text) && isDigit(text[end]); end++ {
	}
	if digits := end - colon - 1; digits < 2 || digits > 5 || end < len(text) && isAlnum(text[end]) {
		return 0
	}
	for _, host := range [...]string{"localhost", "127.0.0.1", "[::1]", "0.0.0.0"} {
		if start := colon - len(host); strings.HasSuffix(text[:colon], host) && (start == 0 || !isAlnum(text[start-1]) || start > 1 && text[start-2] == '\\') {
			return end
		}
	}
	return 0
}

// Replace returns text with each place that to knows in the place of the old.
func (s Set) Replace(text string, to func(place string) (string, bool)) string {
	var b strings.Builder
	copied := 0
	for _, span := range s.Find(text) {
		if other, ok := to(span.Value); ok && other != span.Value {
			b.WriteString(text[copied:span.Start])
			b.WriteString(span.Respell(other))
			copied = span.End
		}
	}
	if copied == 0 {
		return text
	}
	return b.String() + text[copied:]
}

// Respell returns the text for another place to stand in the span.
func (s Span) Respell(other string) string {
	if s.End-s.Start > len(s.Value) && strings.HasPrefix(other, "/var/folders/") {
		return private + other
	}
	return other
}

// RolesInOrder returns the roles, those that say most about a place first.
func (s Set) RolesInOrder() []string {
	return slices.SortedFunc(maps.Keys(s.Roles), func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
}

func rank(role string) int {
	if strings.HasPrefix(role, "$") {
		return len(ambient) + 1
	}
	return slices.Index(ambient, role) + 1
}

// ambient are the roles that a process has by where it runs, and was not given.
var ambient = []string{"project", "cwd", "home", TempRole}

// IsAmbient reports whether a role follows from where the server runs, and is no
// argument or variable of its own.
func IsAmbient(role string) bool { return slices.Contains(ambient, role) }

// Has reports whether place has a role.
func (s Set) Has(place string) bool { return slices.Contains(s.folders, place) }

// IsAbsolute reports whether text starts like an absolute path of any system.
func IsAbsolute(text string) bool {
	return len(text) > 1 && text[0] == '/' && text[1] != '/' || len(text) > 3 && isLetter(text[0]) && text[1] == ':' && isSeparator(text[2]) && text[2:4] != "//"
}

// startsPath is false in the middle of a path or a URL. The text may hold JSON's escapes.
func startsPath(text string, i int) bool {
	return i == 0 || !isNameByte(text[i-1]) && text[i-1] != '~' || i > 1 && text[i-2] == '\\'
}

// endsName reports whether a file's name can end at i. A dot may end the sentence.
func endsName(text string, i int) bool { return nameEnd(text, i) == i }

func nameEnd(text string, start int) int {
	end := start
	for end < len(text) && isNameByte(text[end]) {
		end++
	}
	return start + len(strings.TrimRight(text[start:end], "."))
}

func isDigit(c byte) bool     { return c >= '0' && c <= '9' }
func isLetter(c byte) bool    { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isAlnum(c byte) bool     { return isDigit(c) || isLetter(c) }
func isNameByte(c byte) bool  { return isAlnum(c) || c == '-' || c == '_' || c == '.' || c >= 0x80 }
func isSeparator(c byte) bool { return c == '/' || c == '\\' }

// With returns s with the keys of ties as places too.
func (s Set) With(ties map[string]string) Set {
	if len(ties) == 0 {
		return s
	}
	roles := map[string]string{}
	maps.Copy(roles, s.Roles)
	for place := range ties {
		roles["given "+place] = place
	}
	return NewSet(roles)
}
