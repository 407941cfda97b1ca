package places

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// systemTemp matches where systems keep temporary folders, to the last separator.
	systemTemp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:/tmp/|/var/tmp/|/dev/shm/|/var/folders/[^/]+/[^/]+/T/|/home/runner/work/_temp/|(?i:[a-z]:[\\/]+(?:Users[\\/]+[^\\/]+[\\/]+AppData[\\/]+Local|Windows)[\\/]+Temp[\\/]+))`)
	})
	// nested matches the folders of test runners that make theirs more than one deep.
	nested = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:pytest-of-[\w.-]+[\\/]+pytest-\d+(?:[\\/]+popen-gw\d+)?(?:[\\/]+\w+\d\b)?|(?:Test|Benchmark|Fuzz)[^\\/\s"']*\d[\\/]+\d{3}\b)`)
	})
)

// tempRoot returns the length of the temporary root that text starts with, or 0.
// own is the machine's own root, if it has another than the usual.
func tempRoot(text, own string) int {
	if own != "" && len(text) > len(own) && strings.HasPrefix(text, own) && isSeparator(text[len(own)]) {
		return len(own) + 1
	}
	likely := func(start string) bool { return strings.HasPrefix(text, start) }
	if len(text) < 2 || text[1] != ':' && !slices.ContainsFunc([]string{"/tmp/", "/var/", "/dev/shm/", "/home/runner/"}, likely) {
		return 0
	}
	return len(systemTemp().FindString(text))
}

// tempFolder returns the temporary folder that text starts with, or "".
func tempFolder(text, own string) string {
	root := tempRoot(text, own)
	if root == 0 {
		return ""
	}
	if deep := nested().FindString(text[root:]); deep != "" {
		return text[:root+len(deep)]
	}
	end := nameEnd(text, root)
	if end == root || (end == len(text) || !isSeparator(text[end])) && isFileName(text[root:end]) {
		return ""
	}
	return text[:end]
}

// isFileName reports whether a name ends in an extension.
func isFileName(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return dot > 0 && len(name)-dot <= len(".jsonl") && !looksDrawn(name[dot+1:])
}

// looksDrawn reports whether a program, and no person, chose a name.
func looksDrawn(name string) bool {
	if strings.HasPrefix(strings.TrimPrefix(name, "."), "tmp") && len(name) >= len("tmp123456") || strings.HasPrefix(name, "pytest-of-") {
		return true
	}
	return slices.ContainsFunc(strings.FieldsFunc(name, func(r rune) bool { return r >= 0x80 || !isAlnum(byte(r)) }), func(run string) bool {
		word := strings.TrimRight(run, "0123456789")
		return len(run)-len(word) >= 4 || len(run) >= 6 && len(word) > 1 && (strings.ContainsAny(word, "0123456789") || word[1:] != strings.ToLower(word[1:]))
	})
}

// belowTemp returns the names in a path after its temporary root, or none.
func belowTemp(path, own string) []string {
	root := tempRoot(strings.TrimPrefix(path, private), own)
	if root == 0 {
		return nil
	}
	return names(strings.TrimPrefix(path, private)[root:])
}

func names(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
}

// IsTemporary reports whether a folder lies in a temporary one that a program named.
func (s Set) IsTemporary(folder string) bool {
	below := belowTemp(folder, s.Roles[TempRole])
	return len(below) > 0 && looksDrawn(below[0])
}

// Fit says whether a text of another run can be what one of this run's places is there.
type Fit int

// The fits, the worst first.
const (
	No Fit = iota
	// Possible: nothing speaks against it, and nothing but its position for it.
	Possible
	// Likely: the two are made in the same way.
	Likely
)

// Fits holds other against a place of s.
func (s Set) Fits(place, other string) Fit {
	switch {
	case place == other:
		return Likely
	case IsPort(place):
		if IsPort(other) && portAt("localhost"+other, len("localhost")) == len("localhost"+other) {
			return Likely
		}
		return No
	case !IsAbsolute(other) || strings.ContainsAny(other, "\n\"\x00") || holds(place, other) || holds(other, place):
		return No
	}
	all, others := names(place), names(other)
	if len(others) == 0 || slices.Contains(others, "..") {
		return No
	}
	name, otherName := all[len(all)-1], others[len(others)-1]
	below, otherBelow := belowTemp(place, s.Roles[TempRole]), belowTemp(other, s.Roles[TempRole])
	whole := tempFolder(strings.TrimPrefix(other, private), s.Roles[TempRole]) == strings.TrimPrefix(other, private)
	if below != nil && otherBelow == nil && len(others) > len(below) { // its temporary root may be one that we don't know
		if otherBelow = others[len(others)-len(below):]; stem(below[0]) != stem(otherBelow[0]) || !looksDrawn(otherBelow[0]) {
			otherBelow = nil
		}
		whole = otherBelow != nil
	}
	switch {
	case strings.Contains(otherName, " ") && name != otherName, isFileName(otherName) && !isFileName(name):
	case below != nil && otherBelow != nil && whole && !s.Has(place), below != nil && len(below) == len(otherBelow) && s.Has(place):
		a, b := below[0], otherBelow[0]
		if looksDrawn(a) && looksDrawn(b) || len(a) == len(b) && (looksDrawn(a) || looksDrawn(b)) {
			return Likely
		} else if s.Has(place) {
			return Possible
		}
	case !s.Has(place):
	case name == otherName, whole && looksDrawn(otherName), slices.Equal(all[:len(all)-1], others[:len(others)-1]) && len(all) > 1:
		return Possible
	}
	return No
}

// stem returns the part of a temporary folder's name that is not drawn, or some of it.
func stem(name string) string { return name[:min(len(name), len("tmp"))] }

// holds reports whether inner lies in the folder outer.
func holds(outer, inner string) bool {
	return len(inner) > len(outer) && strings.HasPrefix(inner, outer) && isSeparator(inner[len(outer)])
}

// In returns the place that an argument or a variable's value gives, or "". A path
// to a file gives its folder.
func In(value string) string {
	value = strings.TrimRight(value, `/\`)
	if !IsAbsolute(value) || strings.ContainsAny(value[2:], ":;\n") {
		if found := (Set{}).Find(value); len(found) == 1 {
			return found[0].Value
		}
		return ""
	}
	if last := strings.LastIndexAny(value, `/\`); isFileName(value[last+1:]) {
		value = value[:last]
	}
	if !IsAbsolute(value) || tempRoot(value+"/", "") == len(value)+1 {
		return ""
	}
	return value
}

// Around returns the temporary folders that two places lie in, if those must be one
// for the two to be one.
func (s Set) Around(place string, other Set, otherPlace string) (outer, otherOuter string) {
	outer, otherOuter = tempFolder(place, s.Roles[TempRole]), tempFolder(otherPlace, other.Roles[TempRole])
	if outer == "" || otherOuter == "" {
		return "", ""
	}
	return outer, otherOuter
}
