// Package show presents a cassette to a reader: as a timeline, a catalog or
// statistics, in text, JSON or one HTML page.
package show

// View says how to print. Its zero value is compact text.
type View struct {
	Format Format
	// Full adds whole messages and definitions to text. JSON always has them.
	Full bool
}

// Format is JSON, NDJSON, or anything else for text.
type Format string

// The formats for programs: one document, or a line for each item.
const (
	JSON   Format = "json"
	NDJSON Format = "ndjson"
)
