package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/report"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
	"github.com/mcpreel/mcpreel/internal/transport/provider"
	"github.com/mcpreel/mcpreel/internal/transport/target"
)

// MaxRuns is how often one test may run on one model.
const MaxRuns = 100

// providers holds those that a suite may use, by name.
type providers map[string]provider.Provider

// usage is what a test needs of models.
type usage struct {
	// candidates are those for its agent steps, until it is made one test for each.
	candidates []string
	model      string
	judges     []string
	runs       int
	passRate   float64
}

func (u usage) asksModel() bool { return u.model != "" || u.judges != nil }

// readModels reads the keys of a suite that name models. given stand for every "models".
func (l *loader) readModels(fields map[string]*yamlfile.Node, given []string) error {
	l.providers, l.given, l.models = providers{}, given, fields["models"]
	for _, p := range provider.Known() {
		l.providers[p.Name] = p
	}
	for _, e := range fields["providers"].Entries() {
		l.providers[e.Key] = l.provider(e)
	}
	l.Judges = matcher.Judges{Jury: fields["judges"], Embedder: fields["embedding-model"], Model: func(n *yamlfile.Node, forEmbeddings bool) string {
		name := l.model(n)
		if model, _ := l.providers.find(name); forEmbeddings && model.Provider.API == provider.Anthropic {
			n.Fail("%s: Anthropic's API has no embeddings; take another provider's model", name)
		}
		l.judges = append(l.judges, name)
		return name
	}}
	for _, key := range []string{"models", "judges", "embedding-model"} {
		l.modelList(fields[key]) // for their faults, even if they are not used
	}
	for _, name := range given {
		if _, err := l.providers.find(name); err != nil {
			return fmt.Errorf("--models: %w", err)
		}
	}
	return nil
}

// provider reads a declaration. What one of a known name leaves out is as usual for it.
func (l *loader) provider(e yamlfile.Entry) provider.Provider {
	fields, p := e.Value.Fields("api", "url", "key-env"), l.providers[e.Key]
	l.Template(e.Value)
	p.Name, p.URL = e.Key, cmp.Or(l.Vars.Text(fields["url"].Text()), p.URL)
	p.API = cmp.Or(fields["api"].OneOf("api", provider.APIs...), p.API, provider.OpenAI)
	if n := fields["key-env"]; n != nil {
		if p.KeyEnv = []string{n.Text()}; n.Text() == "" || strings.ContainsAny(n.Text(), "$- ") {
			n.Fail(`"key-env" takes the name of the variable that holds the key, such as LOCAL_KEY`)
		}
	}
	if _, err := target.ParseURL(p.URL); err != nil || strings.Contains(e.Key, "/") {
		e.Value.Fail(`a provider needs a name with no "/", and a "url" such as http://127.0.0.1:8080/v1`)
	}
	return p
}

func (all providers) find(name string) (provider.Model, error) {
	own, model, _ := strings.Cut(name, "/")
	p, known := all[own]
	names := slices.Sorted(maps.Keys(all))
	switch {
	case model == "":
		return provider.Model{}, fmt.Errorf("%q names no model; write PROVIDER/MODEL, where the provider is one of %s", name, strings.Join(names, ", "))
	case !known:
		return provider.Model{}, fmt.Errorf(`there is no provider %q%s; declare it under "providers"`, own, suggest.Hint(own, names))
	}
	return provider.Model{Provider: p, Name: model}, nil
}

func (l *loader) model(n *yamlfile.Node) string {
	l.Template(n)
	name := l.Vars.Text(n.Text())
	if _, err := l.providers.find(name); err != nil {
		n.Fail("%v", err)
	}
	return name
}

func (l *loader) modelList(n *yamlfile.Node) (names []string) {
	for _, item := range n.OneOrMore() {
		names = append(names, l.model(item))
	}
	return names
}

// usage reads that of a test whose steps have just been read.
func (l *loader) usage(n *yamlfile.Node, fields map[string]*yamlfile.Node, steps []*step) usage {
	u := usage{judges: l.judges, runs: 1, passRate: 1}
	l.judges = nil
	if slices.ContainsFunc(steps, func(s *step) bool { return s.action == actAgent }) {
		if u.candidates = l.modelList(cmp.Or(fields["models"], l.models)); l.given != nil {
			u.candidates = l.given
		}
		if u.candidates == nil {
			n.Fail(`an agent step needs a model; add "models: [PROVIDER/MODEL]" to the test or the suite, or give --models`)
		}
	} else if fields["models"] != nil {
		fields["models"].Fail(`"models" are those of agent steps, and this test has none`)
	}
	if runs := fields["runs"]; runs != nil {
		if u.runs = int(runs.Int()); u.runs < 1 || u.runs > MaxRuns || u.candidates == nil && u.judges == nil {
			runs.Fail(`"runs" takes a number from 1 to %d, in a test that asks a model`, MaxRuns)
		}
	}
	if rate := fields["pass-rate"]; rate != nil {
		if u.passRate = rate.Float(); u.passRate <= 0 || u.passRate > 1 || fields["runs"] == nil {
			rate.Fail(`"pass-rate" goes with "runs", and is above 0 and at most 1, such as 0.8`)
		}
	}
	return u
}

// perModel returns the tests, with one for each model in the place of any that has agent steps.
func perModel(tests []*test) (all []*test) {
	for _, t := range tests {
		if t.candidates == nil {
			all = append(all, t)
		}
		for i, model := range t.candidates {
			if one := *t; slices.Index(t.candidates, model) == i {
				one.model, one.name = model, report.OnModel(t.name, model)
				all = append(all, &one)
			}
		}
	}
	return all
}

// Models returns those that the test at an index of Names asks.
func (s *Suite) Models(i int) (models []provider.Model) {
	for _, name := range append([]string{s.tests[i].model}, s.tests[i].judges...) {
		if model, err := s.providers.find(name); err == nil {
			models = append(models, model)
		}
	}
	return models
}

// AsksModel reports whether any test does.
func (s *Suite) AsksModel() bool { return slices.ContainsFunc(s.tests, (*test).asksModel) }
