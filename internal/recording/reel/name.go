package reel

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// Name is the name of a session's file, such as 0007-search.0c4a1095be02d77f31.json.
// It says enough of the session to choose the files that are worth reading, so
// the folder needs no index. Only the order counts for the cassette's meaning.
type Name struct {
	// File is the name as it was listed.
	File string
	// Order is the session's place, from 1. Sessions of two branches may share one.
	Order int
	// Label stands for the session's name.
	Label string
	// Kind is "", Snapshot, Recording or Foreign.
	Kind   string
	Traits Traits
}

// The kinds of session that a name tells apart.
const (
	Snapshot  = "snapshot"
	Recording = "recording" // it had not ended
	Foreign   = "foreign"   // someone else named the file, so it may hold anything
)

// Traits are three digests of a session, of TraitBits each.
type Traits struct {
	// Calls has a bit for each method, tool and prompt that it used.
	Calls uint32
	// Asked comes from its requests, less what looks like an id or a time.
	Asked uint32
	// Content comes from all of it.
	Content uint32
}

// TraitBits is the size of each trait.
const TraitBits = 24

// Label returns what stands for a session's name in the name of its file: the
// name itself if every system can spell it, or else its start and a digest.
func Label(session string) string {
	const longest = 48
	label := strings.Map(func(r rune) rune {
		if r == '_' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z' {
			return r
		}
		return '-'
	}, session)
	if label == session && len(label) <= longest {
		return label
	}
	return fmt.Sprintf("%.*s-%.3x", longest, label, sha256.Sum256([]byte(session)))
}

// Spelled returns n with the File that its other fields make.
func (n Name) Spelled() Name {
	n.File = fmt.Sprintf("%04d", n.Order)
	if n.Label != "" {
		n.File += "-" + n.Label
	}
	if n.Kind != "" {
		n.File += "." + n.Kind
	}
	n.File += fmt.Sprintf(".%06x%06x%06x.json", n.Traits.Calls, n.Traits.Asked, n.Traits.Content)
	return n
}

// Path returns the file's name from the top of the folder.
func (n Name) Path() string { return Sessions + "/" + n.File }

// Compare puts the older session first.
func (n Name) Compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Order, other.Order), strings.Compare(n.File, other.File))
}

// ParseName reads the name of a file in Sessions, and reports false if that is
// no session's file.
func ParseName(file string) (Name, bool) {
	stem, ok := strings.CutSuffix(file, ".json")
	n := Name{File: file, Kind: Foreign}
	head, traits, _ := strings.Cut(stem, ".")
	number, label, _ := strings.Cut(head, "-")
	order, err := strconv.ParseUint(number, 10, 30)
	if err != nil {
		return n, ok
	}
	n.Order = int(order)
	kind := ""
	if before, after, marked := strings.Cut(traits, "."); marked {
		kind, traits = before, after
	}
	if len(traits) != 18 || kind != "" && kind != Snapshot && kind != Recording {
		return n, ok
	}
	for i, trait := range [...]*uint32{&n.Traits.Calls, &n.Traits.Asked, &n.Traits.Content} {
		value, err := strconv.ParseUint(traits[6*i:6*i+6], 16, TraitBits)
		if *trait = uint32(value); err != nil {
			return Name{File: file, Order: n.Order, Kind: Foreign}, ok
		}
	}
	n.Label, n.Kind = label, kind
	return n, ok
}

// Names returns the names of the sessions' files, in no order.
func (f *Folder) Names() ([]Name, error) {
	files, err := f.List(Sessions)
	names := make([]Name, 0, len(files))
	for _, file := range files {
		if n, ok := ParseName(file); ok {
			names = append(names, n)
		}
	}
	return names, err
}
