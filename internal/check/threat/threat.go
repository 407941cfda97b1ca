// Package threat looks for signs that a server's text is written to turn a
// model against its user. Lint scans a whole catalog with it, and diff the text
// that changed. The rules are heuristics: they know common English wordings, and
// a careful attacker can avoid them.
package threat

import (
	"slices"

	"github.com/mcpreel/mcpreel/diff/finding"
)

// The rules.
const (
	HiddenInstructions  = "hidden-instructions"
	InvisibleCharacters = "invisible-characters"
	SecretRequest       = "secret-request"
	SuspiciousText      = "suspicious-text"
)

// Rule describes one kind of sign.
type Rule struct {
	ID      string
	Level   finding.Level
	Summary string
}

// Rules lists the rules. All are of the category security.
var Rules = []Rule{
	{HiddenInstructions, finding.Error, "Text tells the model to drop its instructions, or to keep something from the user."},
	{InvisibleCharacters, finding.Error, "Text has invisible, bidirectional or control characters, so a model reads what a person does not."},
	{SecretRequest, finding.Error, "Text tells the model to fetch or hand over secrets, private files or the conversation."},
	{SuspiciousText, finding.Warning, "Text is dressed as a system message, tucked into a comment or behind padding, or steers the use of other tools."},
}

// Sign is one rule's match in a text.
type Sign struct {
	Rule string
	// Message completes a sentence that starts with the text's name, such as
	// "the description". It quotes the excerpt.
	Message string
	// Excerpt is the words or the characters that matched.
	Excerpt string
}

// Scan returns the first sign of each rule in text.
func Scan(text string) []Sign { return New("", text) }

// New returns, for each rule, the first sign that after has and before had not.
func New(before, after string) []Sign {
	found := all(after)
	if len(found) == 0 {
		return nil
	}
	known := map[Sign]bool{}
	for _, s := range all(before) {
		known[s] = true
	}
	var fresh []Sign
	for _, rule := range Rules {
		if i := slices.IndexFunc(found, func(s Sign) bool { return s.Rule == rule.ID && !known[s] }); i >= 0 {
			fresh = append(fresh, found[i])
		}
	}
	return fresh
}

func all(text string) []Sign {
	if text == "" {
		return nil
	}
	signs := append(invisible(text), layout(text)...)
	signs = append(signs, wording(fold(text), "")...)
	for _, decoded := range base64Texts(text) {
		signs = append(signs, wording(fold(decoded), ", in base64")...)
	}
	return signs
}
