// Package lateinit puts off the initialization of two libraries when mcpreel stands
// in for a server. The schema validator compiles its metaschemas and goproxy parses
// its built-in key before main begins, which takes as long as all the rest of a
// replay's start, and neither library has a switch for it.
//
// Go has none either, so this package edits the runtime's list of what is to be
// initialized. That list is private, and is edited only under a Go release in which
// it was checked. Under any other, and for the other verbs, all runs as usual.
//
// Go initializes packages in the order of their paths, each once its imports are
// done. So that this one comes before the libraries, it imports next to nothing.
package lateinit

import "sync"

// pending holds the init functions that were put off.
var pending []func()

// Finish runs what was put off. It must be called before a schema is compiled, or
// goproxy's built-in certificate is used.
var Finish = sync.OnceFunc(func() {
	for _, run := range pending {
		run()
	}
})
