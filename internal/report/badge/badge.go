// Package badge draws a server's revision and score for a README.
package badge

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// Badge is a label and a coloured message.
type Badge struct {
	label, message, colour string
}

// hex holds the colours by their names at shields.io.
var hex = map[string]string{"brightgreen": "#4c1", "yellow": "#dfb317", "red": "#e05d44"}

// Failed is the badge of a run that could not judge the server.
var Failed = Badge{"MCP", "lint failed", "red"}

// New returns the badge of a score. It is red if the run failed, whatever the
// score.
func New(revision string, score int, failed bool) Badge {
	b := Badge{"MCP", fmt.Sprintf("%d/100", score), "red"}
	// The server names its revision, so only a date is shown.
	if _, err := time.Parse(time.DateOnly, revision); err == nil {
		b.label += " " + revision
	}
	switch {
	case failed || score < 50:
	case score < 90:
		b.colour = "yellow"
	default:
		b.colour = "brightgreen"
	}
	return b
}

// Refused returns the badge of a server whose tools a major host refuses, which is
// never green.
func (b Badge) Refused() Badge {
	if b.colour == "brightgreen" {
		b.colour, b.message = "yellow", b.message+", refused by a host"
	}
	return b
}

// WriteJSON writes the badge for the endpoint of shields.io.
func (b Badge) WriteJSON(w io.Writer) error {
	return json.NewEncoder(w).Encode(struct {
		SchemaVersion int    `json:"schemaVersion"`
		Label         string `json:"label"`
		Message       string `json:"message"`
		Color         string `json:"color"`
	}{1, b.label, b.message, b.colour})
}

// WriteSVG writes the badge as an image.
func (b Badge) WriteSVG(w io.Writer) error {
	const letter, margin = 7, 6
	label, message := letter*len(b.label), letter*len(b.message)
	left, right := label+2*margin, message+2*margin
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="%[2]s: %[3]s">
<title>%[2]s: %[3]s</title>
<clipPath id="round"><rect width="%[1]d" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)"><rect width="%[4]d" height="20" fill="#555"/><rect class="%[5]s" x="%[4]d" width="%[6]d" height="20" fill="%[7]s"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
<text x="%[8]d" y="14" textLength="%[9]d">%[2]s</text>
<text x="%[10]d" y="14" textLength="%[11]d">%[3]s</text>
</g>
</svg>
`, left+right, b.label, b.message, left, b.colour, right, hex[b.colour], margin, label, left+margin, message)
	return err
}
