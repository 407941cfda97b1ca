package forward

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/recording/reel"
)

// maxName keeps a cassette's name, and its journals', within what file systems
// allow.
const maxName = 120

// CassettePath returns the cassette of the MCP endpoint at u: its host, its
// port unless that is the default, and its path, joined by underscores. The
// query is left out, and a part of the path that may be a key becomes "x". A
// cassette that has been compressed, or made a folder, is found too.
func CassettePath(dir string, u *url.URL) string {
	parts := []string{plain(strings.TrimSuffix(u.Hostname(), "."))}
	if port := u.Port(); port != "" && port != defaultPorts[u.Scheme] {
		parts = append(parts, port)
	}
	for segment := range strings.FieldsFuncSeq(u.Path, func(r rune) bool { return r == '/' }) {
		if mayBeKey(segment) {
			segment = "x"
		}
		parts = append(parts, plain(segment))
	}
	name := strings.Join(parts, "_")
	path := filepath.Join(dir, name[:min(len(name), maxName)]+".json")
	for _, other := range []string{reel.Beside(path), path + ".zst"} {
		if _, err := os.Stat(other); err == nil {
			return other
		}
	}
	return path
}

// mayBeKey reports whether a part of a path is long, and not made of words.
func mayBeKey(segment string) bool {
	return len(segment) >= 16 && (strings.ContainsAny(segment, "0123456789") || segment != strings.ToLower(segment) || !strings.ContainsAny(segment, "-_."))
}

// plain spells text in the characters that mean the same on every file system.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.ToLower(text))
}

// ownsFile reports whether CassettePath could give that name for one of hosts.
func (hosts Hosts) ownsFile(name string) bool {
	stem := strings.TrimSuffix(reel.Beside(name), reel.Suffix)
	isCassette := stem != strings.TrimSuffix(name, ".zst")
	owner, _, _ := strings.Cut(stem, "_")
	return isCassette && slices.ContainsFunc(hosts, func(host string) bool { return plain((&url.URL{Host: host}).Hostname()) == owner })
}
