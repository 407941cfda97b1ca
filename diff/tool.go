package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

func (c catalogs) compareTool(e entry) {
	except := []string{"inputSchema", "outputSchema", "annotations"}
	if c.compareTaskSupport(e) {
		except = append(except, "execution")
	}
	c.compareFields(e, except...)
	c.compareAnnotations(e)
	c.compareSchemas(e, finding.Input)
	switch before, after := hasOutputSchema(e.before), hasOutputSchema(e.after); {
	case before && after:
		c.compareSchemas(e, finding.Output)
	case before:
		c.add(e, e.finding("output-schema-removed", "/outputSchema", "the tool no longer has an outputSchema, so its results may lack structuredContent"))
	case after:
		c.add(e, e.finding("output-schema-added", "/outputSchema", "the tool now has an outputSchema, so clients will reject a result that does not fit it"))
	}
}

func hasOutputSchema(tool ljson.Value) bool { return tool.Get("outputSchema").Kind() > ljson.Null }

// compareTaskSupport reports whether it has said all there is to say of "execution".
func (c catalogs) compareTaskSupport(e entry) bool {
	if c.before.Protocol != c.after.Protocol && !e.before.Get("execution").Exists() && !e.after.Get("execution", "taskSupport").Is("required") {
		return true // a field that the other revision does not have
	}
	support := func(tool ljson.Value) string { return cmp.Or(tool.Get("execution", "taskSupport").Str(), "forbidden") }
	before, after := support(e.before), support(e.after)
	if before != after && after != "optional" && c.before.Modern() == c.after.Modern() {
		c.add(e, e.finding("task-support-narrowed", "/execution/taskSupport", "calling the tool as a task was %s, and is now %s", before, after), after)
	} else if before != after {
		return false
	}
	return len(changedKeys(e.before.Get("execution").Without("taskSupport"), e.after.Get("execution").Without("taskSupport"))) == 0
}

// hint is a tool annotation, with the value that makes a promise. The default is
// always the other one.
type hint struct {
	key     string
	safe    bool
	promise string
	// writes says that it means something only for a tool that is not read-only.
	writes bool
}

var hints = [...]hint{
	{"readOnlyHint", true, "read-only", false},
	{"destructiveHint", false, "non-destructive", true},
	{"idempotentHint", true, "idempotent", true},
	{"openWorldHint", false, "closed to the outside world", false},
}

func (h hint) promised(annotations ljson.Value) bool {
	v := annotations.Get(h.key)
	return v.Kind() == ljson.Bool && v.True() == h.safe
}

func (c catalogs) compareAnnotations(e entry) {
	before, after := e.before.Get("annotations"), e.after.Get("annotations")
	keys := changedKeys(before, after)
	if i := slices.Index(keys, "title"); i >= 0 {
		c.compareText(e, "title-changed", "/annotations/title", "the title", before.Get("title").Str(), after.Get("title").Str())
		keys = slices.Delete(keys, i, i+1)
	}
	if len(keys) == 0 {
		return
	}
	var lost []string
	for _, h := range hints {
		// A hint that is dropped from a read-only tool says nothing new.
		moot := h.writes && after.Get("readOnlyHint").True() && !after.Get(h.key).Exists()
		if h.promised(before) && !h.promised(after) && !moot {
			lost = append(lost, h.promise)
		}
	}
	f := e.finding("annotation-changed", "/annotations", "the annotations changed")
	if lost != nil {
		f = e.finding("annotation-weakened", "/annotations", "the tool no longer says that it is %s", strings.Join(lost, " or "))
	}
	slices.Sort(keys)
	f.Change = &finding.Change{Old: spellMembers(before, keys), New: spellMembers(after, keys)}
	c.add(e, f, f.Change.New)
}

func spellMembers(object ljson.Value, keys []string) string {
	var parts []string
	for _, key := range keys {
		if v := object.Get(key); v.Exists() {
			parts = append(parts, key+": "+v.String())
		}
	}
	return strings.Join(parts, ", ")
}
