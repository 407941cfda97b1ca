//go:build !linux || race

package pipe

import "io"

// The race detector sees the order that a pipe gives only through package os.

func newReader(r io.Reader) io.Reader { return r }

func newWriter(w io.Writer) io.Writer { return w }
