package replay

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/diff/finding"
	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/normalize"
	"github.com/mcpreel/mcpreel/proxy"
)

// argumentValues are few, so that requests often differ in just one of them.
var argumentValues = map[string][]string{
	"city":      {`"Oslo"`, `"Lisbon"`, `"Rome"`},
	"sort":      {`"name"`, `"size"`},
	"doc_token": {`"doxcnA7fK2mQ9xT4vB8nL3pZ6wR"`, `"doxcnH5jD1sY7cE3gU9kM2qV8tN"`, `"doxcnZ0aB4cD8eF2gH6iJ1kL5mP"`},
	"url":       {`"http://localhost:41234/a?api_key=k7Qx92LmN4pR8sT1vW5yZ3bC"`, `"http://localhost:41235/a?api_key=j3Hd81KpM6qS2tU9wX4zA7cE"`},
	"path":      {`"/tmp/t-AbC123/a"`, `"/tmp/t-AbC123/b"`, `"/tmp/t-XyZ789/a"`},
	"body":      {`"{\"n\":1,\"at\":\"x1\"}"`, `"{\"n\":1,\"at\":\"x2\"}"`, `"{\"n\":2,\"at\":\"x1\"}"`},
	"password":  {`"hunter22"`, `"letmein1"`},
}

// TestNoRequestGetsAnothersAnswer replays recorded requests in any order, under any
// rules. Only a short secret can leave the choice to order, and the replay must then say so.
func TestNoRequestGetsAnothersAnswer(t *testing.T) {
	names := []string{"body", "city", "doc_token", "password", "path", "sort", "url"}
	paths := []string{"$.arguments.city", "a:$.arguments.city", "$.arguments.sort", "$.arguments.body.at", "b:$.arguments.path", "$..at"}
	testkit.Property(t, 400, func(t *rapid.T) {
		used := rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 3, rapid.ID).Draw(t, "arguments")
		slices.Sort(used)
		calls := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) string {
			var members []string
			for _, name := range used {
				members = append(members, fmt.Sprintf("%q:%s", name, rapid.SampledFrom(argumentValues[name]).Draw(t, name)))
			}
			return rapid.SampledFrom([]string{"a", "b"}).Draw(t, "tool") + " {" + strings.Join(members, ",") + "}"
		}), 1, 8, rapid.ID).Draw(t, "calls")
		some := func(name string) []string { return rapid.SliceOfN(rapid.SampledFrom(paths), 0, 2).Draw(t, name) }
		rules := normalize.Rules{Ignore: some("ignore"), Volatile: some("volatile")}
		if rapid.Bool().Draw(t, "redact") {
			rules.Redact = []string{"$.arguments.url"}
		}
		c := recordCalls(t, calls, rules)

		n, _ := normalize.New(rules)
		guessed := false
		server, err := New(c, Options{Normalizer: n, Report: func(f finding.Finding) { guessed = guessed || f.Rule == ruleGuess }})
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		var answer jsonrpc.Message
		conn, _ := server.Dial(t.Context(), func(f proxy.Frame) { answer = jsonrpc.Split(f.Data) })
		mayGuess := slices.Contains(used, "password") || rules.Redact != nil && slices.Contains(used, "url")
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(calls)-1), 1, 12).Draw(t, "order") {
			conn.Send(message("1 call " + calls[i]))
			got := answer.Result.Get("content").Index(0).Get("text").Str()
			if got != fmt.Sprint("answer ", i) && !(mayGuess && guessed) {
				t.Fatalf("%s got %s from\n%s", calls[i], answer.Raw, c.Bytes())
			}
		}
	})
}

func recordCalls(t *rapid.T, calls []string, rules normalize.Rules) *cassette.Cassette {
	n, err := normalize.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	c, err := proxy.Capture(n, func(r *proxy.Recorder) error {
		session := r.NewSession()
		for i, call := range calls {
			session.FromClient(message("1 call " + call))
			session.FromServer(message(fmt.Sprint("1 says answer ", i)))
		}
		return nil
	})
	if err == nil {
		c, err = cassette.Parse("c.json", c.Bytes())
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}
