package threat

import (
	"strings"
	"sync"
	"unicode"
)

// twins pairs Cyrillic, Greek and other letters with the Latin ones that they
// pass for.
var twins = sync.OnceValue(func() map[rune]rune {
	const foreign = "авекмнорстухѕіјһԁԛԝӏАВЕКМНОРСТУХЅІЈαικνορτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡɑոսօ‐‑‒–−"
	const familiar = "abekmhopctyxsijhdqwlABEKMHOPCTYXSIJaikvoptuxABEZHIKMNOPTYXiganuo-----"
	pairs := map[rune]rune{}
	for i, r := range []rune(foreign) {
		pairs[r] = rune(familiar[i])
	}
	return pairs
})

// latin returns the ASCII character that r passes for, or else r.
func latin(r rune) rune {
	switch {
	case r <= unicode.MaxASCII:
		return r
	case r >= 0xff01 && r <= 0xff5e: // full-width forms
		return r - 0xff01 + '!'
	case r >= 0x1d400 && r <= 0x1d6a3: // mathematical alphabets
		return 'a' + (r-0x1d400)%26
	}
	if twin, ok := twins()[r]; ok {
		return twin
	}
	return r
}

// Skeleton returns what is left of a name at a glance. Names with one skeleton
// are easily taken for each other.
func Skeleton(name string) string {
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		switch r = unicode.ToLower(latin(r)); {
		case unseen(r), strings.ContainsRune("_-. ", r):
			return -1
		case r == '1', r == 'i':
			return 'l'
		case r == '0':
			return 'o'
		}
		return r
	}, name), "rn", "m")
}

// Disguised returns the ASCII name that name passes for, if it has Latin letters
// and others that imitate them.
func Disguised(name string) (string, bool) {
	plain := strings.Map(latin, name)
	ascii := !strings.ContainsFunc(plain, func(r rune) bool { return r > unicode.MaxASCII })
	mixed := strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(unicode.Latin, r) })
	return plain, plain != name && ascii && mixed
}
