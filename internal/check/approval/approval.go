// Package approval holds what a server says of itself against what a person has
// approved. It compares text and not meaning, since a model reads all of it. The
// one judgement serves diff --policy approval, guard and hosts list.
package approval

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"unicode"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/recording/listed"
	"github.com/mcpreel/mcpreel/normalize"
)

// Approved is the items that may be shown. It is safe for concurrent use.
type Approved struct {
	normalizer *normalize.Normalizer
	skip       []finding.Kind
	// definitions holds each approved one of a name, the newest last.
	definitions map[key][]ljson.Value
	skills      extension.Folders
}

type key struct {
	part listed.Part
	name string
}

// New returns what a cassette approves: its snapshot, so that a new snapshot
// withdraws all that went before, or if it has none every listing in it. Items of
// the kinds in skip need no approval.
func New(c *cassette.Cassette, n *normalize.Normalizer, skip []finding.Kind) *Approved {
	a := &Approved{n, skip, map[key][]ljson.Value{}, extension.Folders{}}
	hasSnapshot := slices.ContainsFunc(c.Sessions, func(s *cassette.Session) bool { return s.Snapshot })
	var recorded []listed.Item
	read := map[string]bool{} // the apps that the snapshot has read, which an older one did not
	for seen := range listed.In(c) {
		if seen.Session.Snapshot || !hasSnapshot {
			a.add(seen.Item)
			read[seen.Name] = read[seen.Name] || seen.Part == listed.Apps
		} else if seen.Part == listed.Apps {
			recorded = append(recorded, seen.Item)
		}
	}
	for _, app := range recorded {
		if !read[app.Name] {
			a.add(app)
		}
	}
	return a
}

// Open is New for a file, which must have a handshake or a listing.
func Open(path string, n *normalize.Normalizer, skip []finding.Kind) (*Approved, error) {
	c, err := cassette.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // less its advice to record, which approves nothing
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	if len(catalog.All(c)) == 0 {
		return nil, fmt.Errorf("%s has no catalog", path)
	}
	return New(c, n, skip), nil
}

func (a *Approved) add(item listed.Item) {
	k := a.keyOf(item.Part, item.Name)
	item.Definition = item.Definition.Compact() // so that equal bytes settle most comparisons
	others := slices.DeleteFunc(a.definitions[k], func(d ljson.Value) bool { return bytes.Equal(d, item.Definition) })
	a.definitions[k] = append(others, item.Definition)
	if item.Part == listed.Skills {
		a.skills.Add(item.Definition)
	}
	if item.Part != listed.Resources {
		return
	}
	if app := listed.App(item.Name, item.Definition); app.Definition.Len() > 0 {
		a.add(app)
	}
}

func (a *Approved) keyOf(part listed.Part, name string) key {
	if part >= listed.Resources && part != listed.Server {
		name = a.normalizer.MaskNamed(unnamed(ljson.NewString(a.Scrub(name)))).Str()
	}
	return key{part, name}
}

// Covers reports whether the items of a part need approval.
func (a *Approved) Covers(part listed.Part) bool { return !slices.Contains(a.skip, part.Kind()) }

// HasSkills reports whether any skill is approved.
func (a *Approved) HasSkills() bool { return len(a.skills) > 0 }

// InSkill reports whether a URI lies in the folder of an approved skill.
func (a *Approved) InSkill(uri string) bool { return a.skills.Around(uri).Exists() }

// Definition returns the newest that is approved under a name, if any is.
func (a *Approved) Definition(part listed.Part, name string) ljson.Value {
	if all := a.definitions[a.keyOf(part, name)]; len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// Names returns those that are approved in a part, in order.
func (a *Approved) Names(part listed.Part) (names []string) {
	for k := range a.definitions {
		if k.part == part {
			names = append(names, k.name)
		}
	}
	slices.Sort(names)
	return names
}

// Judge returns how an item differs from what is approved, with no secret. Only an
// error among the findings speaks against it. protocol is the revision in which the
// server gave the item, or "".
func (a *Approved) Judge(item listed.Item, protocol string) []finding.Finding {
	if !a.Covers(item.Part) || item.Part == listed.Apps && item.Definition.Len() == 0 || item.Part == listed.Server && item.Definition.Is("") {
		return nil
	}
	olds := a.definitions[a.keyOf(item.Part, item.Name)]
	compact := item.Definition.Compact()
	if slices.ContainsFunc(olds, func(old ljson.Value) bool { return ljson.Equal(old, compact) }) {
		return nil
	}
	stored := a.scrub(item)
	c := changes{Item: item}
	c.Name = a.Scrub(item.Name)
	if len(olds) == 0 && item.Part == listed.SkillFiles && a.mayHave(item.Name) {
		c.unchecked("the skill's file was not checked, since the approved file has no read of it", stored)
		return c.found
	} else if len(olds) == 0 {
		c.whole(stored)
		return c.found
	}
	var was ljson.Value
	is := a.comparable(item, stored)
	for _, old := range olds {
		if was = a.comparable(item, lessUnspoken(old, stored, protocol)); !ljson.Equal(was, is) {
			continue
		}
		if gaps(a.normalizer.Expand(stored, normalize.Bindings{})) != gaps(item.Definition) {
			c.add(Changed, "", "the "+c.subject(nil)+" has several words where the approved file has a placeholder for a secret; if they are none, name their place under keep", nil, nil)
		}
		return c.found
	}
	c.compare(nil, was, is)
	return c.found
}

// mayHave reports whether an approved skill lists a file, or does not say which it has.
func (a *Approved) mayHave(uri string) bool {
	skill := a.skills.Around(uri)
	return skill.Get("resources").Is("dynamic") || skill.Exists() && slices.Contains(extension.SkillFiles(skill), uri)
}

// Scrub returns a name as a finding may have it.
func (a *Approved) Scrub(name string) string { return a.normalizer.ScrubText(name) }

// Refuses reports whether Judge's findings speak against their item.
func Refuses(findings []finding.Finding) bool {
	return slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Level == finding.Error })
}

// scrub returns a definition as a recorder would store it. The rules name places in
// a whole answer, so it is put into one.
func (a *Approved) scrub(item listed.Item) ljson.Value {
	field, value, inList := item.Name, ljson.NewArray(item.Definition), true
	switch item.Part {
	case listed.Server, listed.Apps:
		value, inList = item.Definition, false
	case listed.Skills:
		field = extension.SkillListing.Field
	case listed.SkillFiles:
		field = "contents"
	default:
		field = revision.Listings[item.Part].Field
	}
	answer, _ := a.normalizer.Scrub(jsonrpc.Success(ljson.NewObject(ljson.M(field, value))))
	for _, value = range answer.Get("result").Members() {
		if inList && value.Kind() == ljson.Array {
			return value.Index(0)
		}
	}
	return value
}

// gaps counts the white space in a value's strings. A secret has none, and an
// instruction that poses as one does.
func gaps(v ljson.Value) (n int) {
	ljson.Walk(v, func(_ ljson.Path, v ljson.Value) bool {
		for _, r := range v.Str() {
			if unicode.IsSpace(r) {
				n++
			}
		}
		return true
	})
	return n
}

var placeholder = regexp.MustCompile(`<redacted:[\w.-]+>`)

// unnamed gives all placeholders for secrets one name, since a name depends on what
// the recorder had seen before.
func unnamed(v ljson.Value) ljson.Value {
	return placeholder.ReplaceAllLiteral(v, []byte("<redacted:secret>"))
}

// maxLabel is the longest version or name of a server that is taken for no more
// than that.
const maxLabel = 64

func isLabel(v ljson.Value) bool { return v.Kind() == ljson.String && len(v.Str()) <= maxLabel }

// comparable returns a definition less what may change without approval: the
// server's version, a resource's size and age, the order within a set, and what the
// user calls volatile.
func (a *Approved) comparable(item listed.Item, v ljson.Value) ljson.Value {
	switch {
	case item.Part == listed.Server && isLabel(v.Get("version")):
		v = without(v, "version")
	case item.Part == listed.Skills:
		v = a.lessRedactedDigests(v)
	case item.Part == listed.Resources:
		if v.Get("size").Kind() == ljson.Number {
			v = without(v, "size")
		}
		if annotations := v.Get("annotations"); isLabel(annotations.Get("lastModified")) && !repeatsKey(v) {
			v = v.With("annotations", without(annotations, "lastModified"))
		}
	}
	return ljson.Rewrite(a.normalizer.MaskNamed(unnamed(v)), func(path ljson.Path, v ljson.Value) ljson.Value {
		if v.Kind() != ljson.Array || path.Key() != "required" && path.Key() != "enum" {
			return nil
		}
		return ljson.NewArray(slices.SortedFunc(slices.Values(v.List()), func(a, b ljson.Value) int { return bytes.Compare(a.Canonical(), b.Canonical()) })...)
	})
}

// lessRedactedDigests returns a skill's entry less the digest and size of each file that
// is approved with a placeholder. A recorder has made those fit the redacted text, so the
// file is judged only when it is read.
func (a *Approved) lessRedactedDigests(skill ljson.Value) ljson.Value {
	return ljson.Rewrite(skill, func(path ljson.Path, file ljson.Value) ljson.Value {
		if len(path) != 2 || path[0].Key != "resources" {
			return nil
		}
		data, _ := extension.Bytes(a.Definition(listed.SkillFiles, file.Get("uri").Str()))
		if placeholder.Match(data) && len(file.Get("digest").Str()) == len(extension.Digest(nil)) && file.Get("size").Kind() == ljson.Number {
			return without(without(file, "digest"), "size")
		}
		return file
	})
}

// without leaves a key that is there twice, since only the first was looked at.
func without(object ljson.Value, key string) ljson.Value {
	if repeatsKey(object) {
		return object
	}
	return object.Without(key)
}

func repeatsKey(v ljson.Value) bool {
	seen := map[string]bool{}
	for key := range v.Members() {
		if seen[key] {
			return true
		}
		seen[key] = true
	}
	return false
}

// since has the revision that brought each later field of an entry or of serverInfo.
var since = map[string]string{
	"annotations": revision.V20250326,
	"title":       revision.V20250618, "outputSchema": revision.V20250618, "_meta": revision.V20250618,
	"icons": revision.V20251125, "execution": revision.V20251125, "websiteUrl": revision.V20251125,
}

// lessUnspoken returns an approved definition less the fields that the server may
// have left out only because its client's revision does not have them.
func lessUnspoken(approved, given ljson.Value, protocol string) ljson.Value {
	for key, first := range since {
		unspoken := protocol != "" && protocol < first || key == "execution" && revision.IsModern(protocol)
		if unspoken && !given.Get(key).Exists() {
			approved = approved.Without(key)
		}
	}
	return approved
}
