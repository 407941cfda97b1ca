package matcher

import (
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Command reads a program and its arguments.
func (l *Loader) Command(n *yamlfile.Node) Template {
	if n.Kind() != ljson.Array || len(n.Items()) == 0 {
		n.Fail(`a command is a list of words, such as [sh, reset.sh]; no shell reads it`)
	}
	return l.templateOf(n, ljson.NewStrings(n.Texts()))
}

// Words returns a command with its variables filled in. Each stays one word.
func (t Template) Words(vars Variables) (words []string) {
	for _, word := range t.JSON.Elements() {
		words = append(words, vars.Text(word.Str()))
	}
	return words
}

// Ending is how a program ended.
type Ending struct {
	Status int
	// Output is what it wrote, with no secret in it.
	Output string
}

// Said returns the output as the end of a message.
func (e Ending) Said() string {
	const maxSaid = 1000
	if text := strings.TrimSpace(e.Output); text != "" {
		return ": " + term.Clip(text, maxSaid)
	}
	return ""
}

// ask has a program judge a value. As with grep and test, a status past 1 is no answer.
func (e *Evaluator) ask(command Template, value ljson.Value) verdict {
	words := command.Words(e.Vars)
	switch ending, err := e.Run(words, TextOf(value)); {
	case err != nil:
		return undecided("cannot be judged: %v", err)
	case ending.Status > 1 || ending.Status < 0:
		return undecided("cannot be judged: %s exited with status %d%s", words[0], ending.Status, ending.Said())
	default:
		return unless(ending.Status == 0, "is refused by %s%s", words[0], ending.Said())
	}
}
