package suite

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/mcpreel/mcpreel/internal/check/matcher"
	"github.com/mcpreel/mcpreel/internal/file/yamlfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/transport/child"
)

// maxOutput is how many bytes of a program's output are kept.
const maxOutput = 64 << 10

// hooks are the commands that run around a test or a suite.
type hooks struct{ setup, teardown []hook }

type hook struct {
	key     string
	line    int
	command matcher.Template
}

func (l *loader) hooks(fields map[string]*yamlfile.Node) hooks {
	read := func(key string) (list []hook) {
		n := fields[key]
		if n == nil {
			return nil
		}
		commands := []*yamlfile.Node{n}
		if n.JSON().Index(0).Kind() == ljson.Array {
			commands = n.Items()
		}
		for _, command := range commands {
			list = append(list, hook{key, command.Line, l.Command(command)})
		}
		return list
	}
	return hooks{read("setup"), read("teardown")}
}

// runHooks runs commands until one fails, and returns that failure, which has no rule
// yet. A recording has nothing to reset, so offline it runs none.
func (r *runner) runHooks(ctx context.Context, list []hook, vars matcher.Variables) *matcher.Failure {
	if r.Offline {
		return nil
	}
	for _, h := range list {
		words := h.command.Words(vars)
		ending, err := r.runProgram(ctx, words, "")
		if err == nil && ending.Status != 0 {
			err = fmt.Errorf("%s exited with status %d%s", words[0], ending.Status, ending.Said())
		}
		if err != nil {
			return &matcher.Failure{Line: h.line, Key: h.key, Message: fmt.Sprintf("the %s failed: %v", h.key, err)}
		}
	}
	return nil
}

// runProgram runs a program in the suite's folder, and ends all that it leaves running.
func (r *runner) runProgram(ctx context.Context, words []string, input string) (matcher.Ending, error) {
	timeout := cmp.Or(r.Timeout, client.DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%s did not end within %s; raise --timeout", words[0], timeout))
	defer cancel()
	var out output
	p, err := child.Start(child.Command{Args: words, Dir: filepath.Dir(r.suite.path), Stderr: &out})
	if err != nil {
		return matcher.Ending{}, err
	}
	defer context.AfterFunc(ctx, p.Terminate)()
	go func() {
		io.WriteString(p, input) // a program need not read it
		p.CloseStdin()
	}()
	io.Copy(&out, p)
	exit := p.Wait()
	if exit.Asked {
		return matcher.Ending{}, context.Cause(ctx)
	}
	return matcher.Ending{Status: exit.Status, Output: r.scrub(out.String())}, nil
}

// output keeps the start of what a program writes to its two streams.
type output struct {
	mu   sync.Mutex
	text []byte
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, b[:min(len(b), maxOutput-len(o.text))]...)
	return len(b), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}
