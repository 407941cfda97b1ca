package diff

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/check/hostlimit"
	"github.com/mcpreel/mcpreel/internal/check/threat"
	"github.com/mcpreel/mcpreel/internal/schema"
)

// Rule is one kind of finding. A released ID keeps its meaning.
type Rule struct {
	ID       string
	Category finding.Category
	// Level is that of its findings, but for the exceptions in docs/rules.md.
	Level finding.Level
	// Direction is set for a rule about a schema.
	Direction finding.Direction
	// Summary is one sentence of Markdown.
	Summary string

	// topics are the harmful schema changes that it reports.
	topics []schema.Topic
}

// Rules returns all the rules of drift.
func Rules() []Rule { return slices.Clone(table()) }

var table = sync.OnceValue(func() []Rule {
	rules := slices.Concat(catalogRules(), inputRules(), outputRules(), modelRules(), extensionRules(), behaviourRules(), clientRules())
	for _, r := range hostlimit.Rules {
		level := finding.Warning
		if r.Fatal {
			level = finding.Error
		}
		rules = append(rules, Rule{ID: r.ID, Category: finding.Host, Level: level, Summary: r.Construct + ": " + r.Who + " ([report](" + r.Source + "))."})
	}
	for _, r := range threat.Rules {
		rules = append(rules, Rule{ID: r.ID, Category: finding.Security, Level: r.Level, Summary: r.Summary})
	}
	return append(rules, approvalRules()...)
})

var byID = sync.OnceValue(func() map[string]Rule {
	rules := map[string]Rule{}
	for _, r := range table() {
		rules[r.ID] = r
	}
	return rules
})

func ruleByID(id string) Rule {
	r, ok := byID()[id]
	if !ok {
		panic("diff: no rule " + id)
	}
	return r
}

// ruleFor returns the id of the rule for a harmful change.
func ruleFor(direction finding.Direction, topic schema.Topic) string {
	rules := table()
	return rules[slices.IndexFunc(rules, func(r Rule) bool { return r.Direction == direction && slices.Contains(r.topics, topic) })].ID
}

const (
	breaking = finding.Error
	warning  = finding.Warning
	info     = finding.Info
)

func rule(category finding.Category, id string, level finding.Level, summary string) Rule {
	return Rule{ID: id, Category: category, Level: level, Summary: summary}
}

// contract makes a rule of that category, whose id gives its direction.
func contract(id string, level finding.Level, summary string, topics ...schema.Topic) Rule {
	r := rule(finding.Contract, id, level, summary)
	if first, _, _ := strings.Cut(id, "-"); first == string(finding.Input) || first == string(finding.Output) {
		r.Direction, r.topics = finding.Direction(first), topics
	}
	return r
}

func catalogRules() []Rule {
	return []Rule{
		contract("tool-removed", breaking, "A tool is gone."),
		contract("tool-renamed", breaking, "A tool is gone, and a new one is much like it."),
		contract("tool-added", info, "There is a new tool."),
		contract("prompt-removed", breaking, "A prompt is gone."),
		contract("prompt-renamed", breaking, "A prompt is gone, and a new one is much like it."),
		contract("prompt-added", info, "There is a new prompt."),
		contract("resource-removed", breaking, "A resource is no longer listed."),
		contract("resource-added", info, "There is a new resource."),
		contract("template-removed", breaking, "A resource template is gone."),
		contract("template-added", info, "There is a new resource template."),
		contract("name-duplicated", warning, "Several entries share a name, so hosts may differ on which they use."),
		contract("argument-required", breaking, "A prompt has a newly required argument."),
		contract("argument-renamed", breaking, "A prompt's argument has another name. It is a warning if the new one is optional."),
		contract("argument-removed", warning, "A prompt no longer declares an argument."),
		contract("argument-optional", info, "A prompt has a new optional argument, or one is no longer required."),
		contract("annotation-weakened", warning, "A tool no longer says that it is read-only, harmless, idempotent or closed to the outside."),
		contract("annotation-changed", info, "A tool's hints changed in another way."),
		contract("task-support-narrowed", warning, "A tool must now, or can no longer, be called as a task."),
		contract("capability-removed", warning, "The server no longer announces a capability."),
		contract("capability-added", info, "The server announces a new capability."),
		contract("revision-removed", breaking, "The server no longer speaks a revision of the protocol, and offers no other of that era in its place."),
		contract("revision-replaced", warning, "The server answers with another revision than the one that it agreed to before."),
		contract("revision-added", info, "The server speaks a revision that the old side did not record."),
		contract("metadata-changed", info, "A field that no other rule covers changed, such as an icon, a MIME type or the server's version."),
	}
}

func inputRules() []Rule {
	return []Rule{
		contract("input-type-narrowed", breaking, "A parameter no longer takes some type.", schema.Type),
		contract("input-enum-narrowed", breaking, "A parameter lost a listed value, or is newly limited to a list.", schema.Values),
		contract("input-variant-removed", breaking, "An alternative of a union is gone.", schema.Variant),
		contract("input-required-added", breaking, "A parameter is newly required.", schema.Required),
		contract("input-required-defaulted", warning, "A parameter is newly required, and has a default that the server may fill in."),
		contract("input-property-removed", breaking, "A parameter is gone, and the schema rejects it.", schema.Property),
		contract("input-property-dropped", warning, "A parameter is gone from an open schema, so the server may ignore it."),
		contract("input-property-renamed", breaking, "A parameter has another name. It is a warning if the old calls stay valid.", schema.Renamed),
		contract("input-property-added", info, "There is a new optional parameter."),
		contract("input-closed", warning, "An object no longer takes undeclared properties.", schema.Closed),
		contract("input-entries-removed", breaking, "An object no longer takes the entries that it declared by a pattern or as a map.", schema.Entries),
		contract("input-range-narrowed", breaking, "A number's bound is tighter.", schema.Minimum, schema.Maximum),
		contract("input-safe-integer-added", warning, "A number gained a bound at or beyond ±9007199254740991.", schema.SafeInteger),
		contract("input-multiple-narrowed", breaking, "`multipleOf` excludes more numbers.", schema.MultipleOf),
		contract("input-length-narrowed", breaking, "A string's `minLength` or `maxLength` is tighter.", schema.MinLength, schema.MaxLength),
		contract("input-pattern-narrowed", breaking, "A `pattern` rejects a string that was valid.", schema.Pattern),
		contract("input-format-narrowed", warning, "A parameter has a new `format`, which only some servers check.", schema.Format),
		contract("input-array-narrowed", breaking, "`minItems`, `maxItems`, `uniqueItems` or `contains` is tighter.", schema.MinItems, schema.MaxItems, schema.Unique, schema.Contains),
		contract("input-object-narrowed", breaking, "`minProperties`, `maxProperties` or `propertyNames` is tighter.", schema.MinProperties, schema.MaxProperties, schema.Names),
		contract("input-dependency-added", breaking, "One parameter asks more of the others.", schema.Dependency),
		contract("input-condition-narrowed", breaking, "`not`, `if`, a union or an unevaluated keyword rejects arguments that were valid.", schema.Condition),
		contract("input-undeclared-narrowed", warning, "The only arguments that break have an undeclared property, or a value outside its `format`."),
		contract("input-undecided", warning, "A change was neither proven safe nor witnessed.", schema.Budget),
		contract("input-widened", info, "The schema accepts more."),
		contract("input-default-changed", info, "A `default` changed."),
		contract("input-schema-changed", info, "Something changed that has no bearing on what is valid."),
		contract("input-schema-collapsed", warning, "A schema that declared parameters now declares nothing."),
		contract("input-schema-invalid", warning, "A new or changed schema is invalid, or has a `$ref` that cannot be followed."),
		contract("input-recorded-call-broken", breaking, "A recorded call was valid and no longer is, for a reason that no other finding gives."),
	}
}

func outputRules() []Rule {
	return []Rule{
		contract("output-type-widened", breaking, "A field may have a new type.", schema.Type),
		contract("output-enum-widened", breaking, "A field gained a listed value, or is no longer limited to a list.", schema.Values),
		contract("output-variant-added", breaking, "A union has a new alternative.", schema.Variant),
		contract("output-required-removed", breaking, "A field that was always there may be missing.", schema.Required),
		contract("output-property-unexpected", warning, "There is a new field where the old schema was closed.", schema.Property),
		contract("output-property-removed", breaking, "An optional field is gone from an open schema, so it may hold what the old schema rejects."),
		contract("output-property-dropped", warning, "An optional field is gone from an open schema, but it had no type, or an alternative of a union has it."),
		contract("output-property-renamed", breaking, "A field has another name. It is a warning if no output shows the break.", schema.Renamed),
		contract("output-property-added", info, "There is a new field."),
		contract("output-opened", warning, "An object may now have undeclared fields.", schema.Closed),
		contract("output-entries-added", warning, "An object that was closed declares entries by a pattern or as a map.", schema.Entries),
		contract("output-range-widened", breaking, "A number's bound is looser.", schema.Minimum, schema.Maximum),
		contract("output-safe-integer-removed", warning, "A number lost a bound at or beyond ±9007199254740991.", schema.SafeInteger),
		contract("output-multiple-widened", breaking, "`multipleOf` allows more numbers.", schema.MultipleOf),
		contract("output-length-widened", breaking, "A string's `minLength` or `maxLength` is looser.", schema.MinLength, schema.MaxLength),
		contract("output-pattern-widened", breaking, "A string may be outside its old `pattern`.", schema.Pattern),
		contract("output-format-widened", warning, "A field lost its `format`, which only some clients check.", schema.Format),
		contract("output-array-widened", breaking, "`minItems`, `maxItems`, `uniqueItems` or `contains` is looser.", schema.MinItems, schema.MaxItems, schema.Unique, schema.Contains),
		contract("output-object-widened", breaking, "`minProperties`, `maxProperties` or `propertyNames` is looser.", schema.MinProperties, schema.MaxProperties, schema.Names),
		contract("output-dependency-removed", breaking, "One field promises less about the others.", schema.Dependency),
		contract("output-condition-widened", breaking, "`not`, `if`, a union or an unevaluated keyword allows an output that was invalid.", schema.Condition),
		contract("output-undeclared-widened", warning, "The only outputs that break have an undeclared field, or a value outside its `format`."),
		contract("output-undecided", warning, "A change was neither proven safe nor witnessed.", schema.Budget),
		contract("output-narrowed", info, "The schema promises more."),
		contract("output-default-changed", info, "A `default` changed."),
		contract("output-schema-changed", info, "Something changed that has no bearing on what is valid."),
		contract("output-schema-collapsed", warning, "A schema that declared fields now declares nothing."),
		contract("output-schema-invalid", warning, "A new or changed schema is invalid, or has a `$ref` that cannot be followed."),
		contract("output-schema-added", warning, "A tool gained an `outputSchema`, which clients will hold its results to."),
		contract("output-schema-removed", warning, "A tool lost its `outputSchema`."),
	}
}

func modelRules() []Rule {
	return []Rule{
		rule(finding.Model, "description-changed", info, "The description of an entry, a parameter, a field or an argument changed."),
		rule(finding.Model, "title-changed", info, "A title changed."),
		rule(finding.Model, "instructions-changed", info, "The server's instructions changed."),
	}
}

func behaviourRules() []Rule {
	return []Rule{
		rule(finding.Behaviour, "answer-became-error", breaking, "A request that succeeded now fails."),
		rule(finding.Behaviour, "answer-field-lost", breaking, "An answer lacks a field or a kind of content that it had."),
		rule(finding.Behaviour, "answer-field-retyped", breaking, "A field of an answer has another type."),
		rule(finding.Behaviour, "answer-unstructured", breaking, "A tool has an `outputSchema`, and its result lacks `structuredContent`; the TypeScript and Python SDKs fail the call."),
		rule(finding.Behaviour, "answer-missing", warning, "A request that was answered got no answer."),
		rule(finding.Behaviour, "answer-asks-input", warning, "A request that was answered at once now asks the client for input."),
		rule(finding.Behaviour, "answer-became-success", warning, "A request that failed now succeeds."),
		rule(finding.Behaviour, answerUnfiltered, warning, "Every item of a list fitted an argument of the request, such as a filter or a limit, and now some don't."),
		rule(finding.Behaviour, answerEmptied, warning, "A list, or the whole text of an answer, is now empty."),
		rule(finding.Behaviour, answerState, warning, "A boolean or a value of an enum in an answer changed."),
		rule(finding.Behaviour, answerChanged, info, "Another value in an answer changed, or a field was added."),
	}
}
