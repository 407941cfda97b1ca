package matcher

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// This file has the matchers that ask a model.

// The kinds of criterion: a rubric of the suite's own, and the ready ones.
const (
	Rubric       = "rubric"
	Factuality   = "factuality"
	Relevance    = "relevance"
	Faithfulness = "faithfulness"
)

const (
	defaultSimilarity = 0.8
	maxReason         = 300
)

var kinds = []string{Rubric, Factuality, Relevance, Faithfulness}

// Judges says which models the checks of a suite may ask.
type Judges struct {
	// Model checks the name of a model that is going to be asked, and returns it.
	Model func(n *yamlfile.Node, forEmbeddings bool) string
	// Jury and Embedder name those for a check that names none.
	Jury, Embedder *yamlfile.Node
	// OfAgent is set while the checks of an agent step are read.
	OfAgent bool
}

// Models asks the models. After an error, the check is undecided.
type Models interface {
	// Judge gets a criterion's text, or "" if that is to come from the agent step.
	Judge(model, kind, criterion, text string) (Opinion, error)
	Similarity(model, a, b string) (float64, error)
}

// Opinion is a model's verdict on one criterion. If it could not be read, Reason is all it said.
type Opinion struct {
	Read, Pass bool
	Reason     string
}

// question is the operand of judge or similar.
type question struct {
	models    []string
	criteria  []criterion // for similar, one with the text to compare with
	threshold float64
	quorum    int
}

type criterion struct {
	kind, text string
	weight     float64
}

// question reads what the two matchers share. A plain text is short for {first: TEXT}.
func (l *Loader) question(e yamlfile.Entry, first string, others ...string) (q *question, fields map[string]*yamlfile.Node) {
	q, fields = &question{}, map[string]*yamlfile.Node{first: e.Value}
	if e.Value.Kind() == ljson.Object {
		fields = e.Value.Fields(append(others, first, "threshold")...)
	}
	if l.Judges.Model == nil {
		e.Value.Fail("%q asks a model, which only a suite can do", e.Key)
		return q, nil
	}
	if n := fields["threshold"]; n != nil {
		if q.threshold = n.Float(); q.threshold <= 0 || q.threshold > 1 {
			n.Fail(`"threshold" is above 0 and at most 1`)
		}
	}
	return q, fields
}

func (l *Loader) similar(e yamlfile.Entry) *question {
	q, fields := l.question(e, "to", "model")
	if model := cmp.Or(fields["model"], l.Judges.Embedder); model == nil || fields["to"].Text() == "" {
		e.Value.Fail(`"similar" needs a text and a model for embeddings; write {to: TEXT, model: PROVIDER/MODEL}, or give the suite an "embedding-model"`)
	} else {
		l.Template(fields["to"])
		q.models, q.criteria = []string{l.Judges.Model(model, true)}, []criterion{{text: fields["to"].Text()}}
	}
	q.threshold = cmp.Or(q.threshold, defaultSimilarity)
	return q
}

func (l *Loader) judge(e yamlfile.Entry) *question {
	q, fields := l.question(e, Rubric, Factuality, Relevance, Faithfulness, "criteria", "models", "quorum")
	q.criteria = l.criteria(fields)
	for _, item := range fields["criteria"].OneOrMore() {
		own := map[string]*yamlfile.Node{Rubric: item}
		if item.Kind() == ljson.Object {
			own = item.Fields(append([]string{"weight"}, kinds...)...)
		}
		one := l.criteria(own)
		if len(one) != 1 || one[0].weight <= 0 {
			item.Fail(`a criterion has one of %s, and may have a "weight" above 0`, strings.Join(kinds, ", "))
		}
		q.criteria = append(q.criteria, one...)
	}
	for _, n := range cmp.Or(fields["models"], l.Judges.Jury).OneOrMore() {
		q.models = append(q.models, l.Judges.Model(n, false))
	}
	if q.criteria == nil || q.models == nil {
		e.Value.Fail(`"judge" needs a rubric and a model; write {rubric: TEXT, models: [PROVIDER/MODEL]}, or give the suite "judges"`)
	}
	if q.threshold, q.quorum = cmp.Or(q.threshold, 1), len(q.models)/2+1; fields["quorum"] != nil {
		if q.quorum = int(fields["quorum"].Int()); q.quorum < 1 || q.quorum > len(q.models) {
			fields["quorum"].Fail(`"quorum" is from 1 to the number of models, which is %d`, len(q.models))
		}
	}
	return q
}

func (l *Loader) criteria(fields map[string]*yamlfile.Node) (list []criterion) {
	for _, kind := range kinds {
		n := fields[kind]
		if n == nil {
			continue
		}
		c := criterion{kind: kind, weight: 1}
		if fields["weight"] != nil {
			c.weight = fields["weight"].Float()
		}
		if ofStep := n.JSON().True() && l.Judges.OfAgent && (kind == Relevance || kind == Faithfulness); !ofStep {
			if c.text = n.Text(); c.text == "" || n.Kind() == ljson.Bool {
				n.Fail(`%q takes a text here; only relevance and faithfulness take true, and only in an agent step`, kind)
			}
			l.Template(n)
		}
		list = append(list, c)
	}
	return list
}

func (e *Evaluator) resembles(q *question, value ljson.Value) verdict {
	if strings.TrimSpace(TextOf(value)) == "" { // which has no embedding
		return unless(false, "is empty")
	}
	cosine, err := e.Models.Similarity(q.models[0], TextOf(value), e.Vars.Text(q.criteria[0].text))
	if err != nil {
		return undecided("cannot be judged: %v", err)
	}
	return unless(atLeast(cosine, q.threshold), "has a similarity of %.3f by %s, below %v", math.Floor(cosine*1000)/1000, q.models[0], q.threshold)
}

// atLeast allows for rounding, so that 0.1 + 0.7 reaches 0.8.
func atLeast(x, bound float64) bool { return x >= bound-1e-9 }

// poll has each model judge each criterion. The check is undecided if the verdicts that
// could not be read could turn it.
func (e *Evaluator) poll(q *question, value ljson.Value) verdict {
	var surely, possibly int
	var reasons []string
	for _, model := range q.models {
		var met, open, all float64
		for _, c := range q.criteria {
			o, err := e.Models.Judge(model, c.kind, e.Vars.Text(c.text), TextOf(value))
			switch all += c.weight; {
			case err != nil:
				return undecided("cannot be judged: %v", err)
			case o.Pass:
				met += c.weight
			case o.Read:
				reasons = append(reasons, fmt.Sprintf("%s says %q", model, term.Clip(o.Reason, maxReason)))
			default:
				open += c.weight
				reasons = append(reasons, fmt.Sprintf("%s gave no verdict, but %q", model, term.Clip(o.Reason, maxReason)))
			}
		}
		if atLeast(met/all, q.threshold) {
			surely++
		}
		if atLeast((met+open)/all, q.threshold) {
			possibly++
		}
	}
	if surely < q.quorum && possibly >= q.quorum {
		return undecided("cannot be judged: %s", strings.Join(reasons, "; "))
	}
	return unless(surely >= q.quorum, "is passed by %d of %s, and needs %d: %s", surely, term.Count(len(q.models), "judging model"), q.quorum, strings.Join(reasons, "; "))
}
