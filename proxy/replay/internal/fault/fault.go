// Package fault reads the --fault flag, and decides which requests each fault
// strikes. What a fault then does is up to the layer that it belongs to.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/text/suggest"
)

// Kind is what goes wrong.
type Kind string

// The faults of the Message layer.
const (
	Delay      Kind = "delay"      // the answer comes late
	Hang       Kind = "hang"       // no answer comes
	Error      Kind = "error"      // a JSON-RPC error
	ToolError  Kind = "tool-error" // a result with isError
	Malformed  Kind = "malformed"  // an answer that is not JSON
	Disconnect Kind = "disconnect" // the server goes away
)

// The faults of the HTTP layer.
const (
	Unauthorized    Kind = "401"
	Forbidden       Kind = "403"
	TooManyRequests Kind = "429"
	Unavailable     Kind = "503"
	CutStream       Kind = "cut-stream"
	ExpireSession   Kind = "expire-session"
)

// Layer says who carries a fault out.
type Layer int

// The layers.
const (
	Message Layer = iota
	HTTP
)

// Fault is one --fault flag.
type Fault struct {
	Kind  Kind
	Layer Layer
	// Wait is the length of a Delay, or the Retry-After of an HTTP status.
	Wait time.Duration
	// Code is the code of an Error.
	Code int64
	// Text is the text of a ToolError, or the scope that Forbidden asks for.
	Text string

	tool, method string
	nth          int
	rate         float64
}

// kind is a fault's defaults, and how to read the value in KIND=VALUE.
type kind struct {
	Fault
	value func(*Fault, string) error
}

var kinds = []kind{
	{Fault{Kind: Delay, Wait: time.Second}, setWait},
	{Fault{Kind: Hang}, nil},
	{Fault{Kind: Error, Code: jsonrpc.CodeInternalError}, setCode},
	{Fault{Kind: ToolError, Text: "mcpreel: injected tool error"}, setText},
	{Fault{Kind: Malformed}, nil},
	{Fault{Kind: Disconnect}, nil},
	{Fault{Kind: Unauthorized, Layer: HTTP}, nil},
	{Fault{Kind: Forbidden, Layer: HTTP, Text: "mcpreel:extra"}, setScope},
	{Fault{Kind: TooManyRequests, Layer: HTTP, Wait: time.Second}, setWait},
	{Fault{Kind: Unavailable, Layer: HTTP, Wait: time.Second}, setWait},
	{Fault{Kind: CutStream, Layer: HTTP}, nil},
	{Fault{Kind: ExpireSession, Layer: HTTP}, nil},
}

// Kinds returns the name of every kind.
func Kinds() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = string(k.Kind)
	}
	return names
}

// Parse reads KIND[=VALUE][,tool=NAME][,method=METHOD][,nth=N][,rate=P].
func Parse(spec string) (Fault, error) {
	parts := strings.Split(spec, ",")
	f, err := parseKind(parts[0])
	var seen []string
	for _, option := range parts[1:] {
		key, value, _ := strings.Cut(strings.TrimSpace(option), "=")
		if slices.Contains(seen, key) {
			err = cmp.Or(err, fmt.Errorf("%s is given twice; use one --fault for each", key))
		}
		err, seen = cmp.Or(err, f.set(key, value)), append(seen, key)
	}
	if err != nil {
		return Fault{}, fmt.Errorf("--fault %s: %w", spec, err)
	}
	return f, nil
}

func parseKind(text string) (Fault, error) {
	name, value, hasValue := strings.Cut(strings.TrimSpace(text), "=")
	i := slices.Index(Kinds(), name)
	if i < 0 {
		return Fault{}, fmt.Errorf("unknown kind %q%s The kinds are %s", name, suggest.Hint(name, Kinds()), strings.Join(Kinds(), ", "))
	}
	f := kinds[i].Fault
	f.rate = 1
	switch {
	case !hasValue:
		return f, nil
	case kinds[i].value == nil:
		return f, fmt.Errorf("%s takes no value; remove %q", name, "="+value)
	}
	err := kinds[i].value(&f, value)
	return f, err
}

func (f *Fault) set(key, value string) (err error) {
	switch key {
	case "tool":
		f.tool = value
	case "method":
		f.method = value
	case "nth":
		if f.nth, err = strconv.Atoi(value); err != nil || f.nth < 1 {
			return errors.New("nth must be a whole number from 1, such as nth=2")
		}
	case "rate":
		if f.rate, err = strconv.ParseFloat(value, 64); err != nil || !(f.rate >= 0 && f.rate <= 1) {
			return errors.New("rate must be a probability from 0 to 1, such as rate=0.25")
		}
	default:
		return fmt.Errorf("unknown option %q; the options are tool, method, nth and rate, and a value follows its kind, as in delay=250ms", key)
	}
	if value == "" {
		return fmt.Errorf("%s needs a value, as in %s=NAME", key, key)
	}
	return nil
}

// Tool returns the one tool that the fault strikes, or "".
func (f Fault) Tool() string { return f.tool }

func setWait(f *Fault, value string) (err error) {
	if f.Wait, err = time.ParseDuration(value); err != nil || f.Wait < 0 {
		return fmt.Errorf("%q is no duration; write it as in %s=250ms or %[2]s=2s", value, f.Kind)
	}
	return nil
}

func setCode(f *Fault, value string) (err error) {
	if f.Code, err = strconv.ParseInt(value, 10, 32); err != nil {
		return fmt.Errorf("%q is no error code; write it as in error=-32603", value)
	}
	return nil
}

// setScope takes the characters of RFC 6749, section 3.3.
func setScope(f *Fault, value string) error {
	if strings.TrimSpace(value) == "" || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return fmt.Errorf("%q is no scope; write it as in 403=files:write", value)
	}
	return setText(f, value)
}

func setText(f *Fault, value string) error {
	f.Text = value
	return nil
}
