package normalize

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize/internal/places"
)

// Surroundings say where a server runs, and how it is started. Each field may be empty.
type Surroundings struct {
	// Project is the top folder of the project, Dir the server's working folder, Home
	// the user's, and Temp the one that holds temporary folders.
	Project, Dir, Home, Temp string
	// Args are the server's arguments or its URL, and Env its NAME=VALUE pairs.
	Args, Env []string
}

// here holds the places of this run, by role.
type here struct {
	sync.Mutex
	roles map[string]string
}

// LearnPlaces takes the folders and loopback ports in s for this run's own. A
// recording then knows them for places, and a replay puts them where the recorded run
// had its own.
func (n *Normalizer) LearnPlaces(s Surroundings) {
	roles := map[string]string{}
	add := func(role, value string) bool {
		place := places.In(value)
		if place != "" {
			roles[role] = place
		}
		return place != ""
	}
	for role, folder := range map[string]string{"project": s.Project, "cwd": s.Dir, "home": s.Home, places.TempRole: s.Temp} {
		if folder = strings.TrimRight(folder, `/\`); folder != "" {
			add(role, folder+"/a.txt") // the folder of a file, so that a dot in its name means nothing
		}
	}
	count := 1
	for _, arg := range s.Args {
		if _, value, ok := strings.Cut(arg, "="); ok && !places.IsAbsolute(arg) && !strings.Contains(arg[:len(arg)-len(value)], "://") {
			arg = value
		}
		if add(fmt.Sprint("argument ", count), arg) {
			count++
		}
	}
	for _, pair := range s.Env {
		name, value, _ := strings.Cut(pair, "=")
		if name == "PORT" || strings.HasSuffix(name, "_PORT") {
			value = "localhost:" + value
		}
		if !slices.Contains([]string{"_", "PWD", "OLDPWD", "SHELL", "PATH", "HOME", "USERPROFILE", "TMPDIR", "TMP", "TEMP"}, strings.ToUpper(name)) {
			add("$"+name, value)
		}
	}
	n.here.Lock()
	defer n.here.Unlock()
	if n.here.roles == nil {
		n.here.roles = map[string]string{}
	}
	maps.Copy(n.here.roles, roles)
}

// Places returns this run's places by role, less any that holds a secret or a variable.
// With Exact there are none.
func (n *Normalizer) Places() map[string]string {
	n.here.Lock()
	roles := maps.Clone(n.here.roles)
	n.here.Unlock()
	maps.DeleteFunc(roles, func(_, place string) bool { return n.exact || n.hides(place) })
	return roles
}

// hides reports whether scrubbing would change a text for a value that it knows.
func (n *Normalizer) hides(text string) bool {
	n.vault.Lock()
	defer n.vault.Unlock()
	for value, s := range n.vault.byValue {
		if !s.plain && strings.Contains(text, value) {
			return true
		}
	}
	return slices.ContainsFunc(n.vars, func(v variable) bool { return strings.Contains(text, v.value) })
}

// PlacesIn returns those of a run's places that its messages hold, or that lie in a
// temporary folder which they hold, each under the role that says most about it.
func PlacesIn(roles map[string]string, messages iter.Seq[JSON]) map[string]string {
	set, held := places.NewSet(roles), map[string]bool{}
	temp := roles[places.TempRole]
	for message := range messages {
		if len(roles) == 0 {
			break
		}
		texts(message, func(text string) {
			for _, span := range set.Find(text) {
				held[span.Value] = true
				held[temp] = held[temp] || strings.HasPrefix(span.Value, temp)
			}
		})
	}
	var kept map[string]string
	for _, role := range set.RolesInOrder() {
		if place := roles[role]; held[place] {
			put(&kept, role, place)
			held[place] = false
		}
	}
	for _, role := range set.RolesInOrder() {
		if outer, _ := set.Around(roles[role], set, roles[role]); held[outer] {
			put(&kept, role, roles[role])
			held[outer] = false
		}
	}
	return kept
}

// texts visits the strings and keys of a message that can hold a place.
func texts(message JSON, visit func(text string)) {
	if !message.Exists() {
		return
	}
	tokens, depth := ljson.Tokens{Text: message}, 0
	for more := true; more; more = depth > 0 {
		switch v := tokens.Next(); {
		case v.Kind() >= ljson.Array:
			depth++
		case !v.Exists():
			depth--
		case v.Kind() == ljson.String && mayHoldPlace(v):
			if text := v.Str(); ljson.Embedded(text).Exists() {
				texts(ljson.Embedded(text), visit)
			} else {
				visit(text)
			}
		}
	}
}

// mayHoldPlace is false for text with no path and no port, and for an image or the like.
func mayHoldPlace(text []byte) bool {
	const blob = 4 << 10
	if len(text) > blob && madeOf(text[1:blob], base64Char) {
		return false
	}
	return slices.Contains(text, '/') || slices.Contains(text, ':')
}
