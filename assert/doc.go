// Package assert judges one MCP server, live or from a cassette.
//
// A suite states what its author knows must be true of the server. [Lint] needs
// no suite: it checks a recording against the specification, against what hosts
// and models need, and for signs of a hostile server, and scores it out of 100.
// Both report in the findings of package finding.
//
// docs/suites.md describes suites, and docs/lint.md the lint rules.
package assert
