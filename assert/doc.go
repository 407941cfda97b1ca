// Package assert judges one MCP server. Start with [Lint] for a recording or
// [LintLive] for a live server, and show what they find with [Print].
//
// Lint needs no input but the server: it checks it against the specification,
// against what hosts and models need, and for signs of hostility, and scores it out
// of 100. [RunSuite] and [RunSuiteLive] check what a suite's author knows must be
// true. [Verify] checks that a recording is still true of its server.
//
// docs/go.md is the guide.
package assert
