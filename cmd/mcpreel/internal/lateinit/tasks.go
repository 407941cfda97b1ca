//go:build gc && !go1.27

package lateinit

import (
	"os"
	"unsafe"
)

// task is initTask of runtime/proc.go, which the compiler makes for each package.
// The addresses of its functions follow it: first one that sets the package's
// variables, if it needs one, and then each func init. Before you raise the Go release
// in the build constraint, compare this file with initTask and doInit1 there.
type task struct {
	state     uint32
	functions uint32
}

// The states of a task.
const (
	waiting = 0
	done    = 2
)

//go:linkname validator github.com/santhosh-tekuri/jsonschema/v6..inittask
var validator task

//go:linkname goproxy github.com/elazarl/goproxy..inittask
var goproxy task

func init() {
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case "record", "replay", "run":
		validator.putOffLast()
		goproxy.putOffLast()
	}
}

// putOffLast moves the task's last function to pending. The package's variables are
// still set as usual.
func (t *task) putOffLast() {
	if t.state != waiting || t.functions == 0 {
		return
	}
	addresses := unsafe.Slice((*uintptr)(unsafe.Add(unsafe.Pointer(t), unsafe.Sizeof(*t))), t.functions)
	last := &addresses[t.functions-1] // a func value is a pointer to the address of its code
	pending = append(pending, *(*func())(unsafe.Pointer(&last)))
	if t.functions--; t.functions == 0 {
		t.state = done // the runtime refuses a task with nothing to do
	}
}
