package normalize_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
)

const envSecret = "env-S3cret/+ value"

func busyNormalizer(t interface{ Fatal(...any) }) *normalize.Normalizer {
	return mustNew(t, normalize.Rules{Redact: []string{"$..pin"}, Vars: map[string]string{"DIR": "/home/me"}}, "API_KEY="+envSecret, "PGPASSWORD=postgres")
}

// trickyText joins secrets, near misses and punctuation, under random encodings.
func trickyText(t *rapid.T, layers int) string {
	pieces := []string{
		envSecret, githubToken, jwt, privateKey, "postgres", "/home/me", "hunter22", "db://me:", "@host", "password", "TOKEN", "Bearer",
		"=", ":", ": ", " ", "\n", `"`, `\`, "%", "%41", "<", ">", "é", "x", "1234",
	}
	var text strings.Builder
	for range rapid.IntRange(0, 6).Draw(t, "pieces") {
		if layers == 0 || rapid.IntRange(0, 3).Draw(t, "nest") > 0 {
			text.WriteString(rapid.SampledFrom(pieces).Draw(t, "piece"))
			continue
		}
		encode := []func(string) string{quote, b64, url.PathEscape}[rapid.IntRange(0, 2).Draw(t, "encoding")]
		text.WriteString(" " + encode(trickyText(t, layers-1)) + " ")
	}
	return text.String()
}

func trickyJSON(t *rapid.T, depth int) ljson.Value {
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case kind == 0:
		return ljson.NewInt(rapid.Int64Range(0, 99999).Draw(t, "number"))
	case kind < 3 || depth == 0:
		return ljson.NewString(trickyText(t, 2))
	case kind == 3:
		return ljson.NewArray(trickyJSON(t, depth-1), trickyJSON(t, depth-1))
	}
	object := ljson.Value("{}")
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		key := rapid.SampledFrom([]string{"a", "b", "password", "token", "pin", "cursor", "inputSchema", "name", "value", githubToken}).Draw(t, "key")
		object = object.With(key, trickyJSON(t, depth-1))
	}
	return object
}

func TestScrubProperties(t *testing.T) {
	testkit.Slow(t)
	testkit.Property(t, 1000, func(t *rapid.T) {
		request := toolCall(`{"x":` + string(trickyJSON(t, 3)) + `}`)
		n := busyNormalizer(t)
		stored := scrubbed(n, request)
		if _, err := ljson.Parse(stored); err != nil || strings.Contains(string(stored), envSecret) {
			t.Fatalf("%s\nbecame %s (%v)", request, []byte(stored), err)
		}
		for _, again := range []*normalize.Normalizer{n, busyNormalizer(t)} {
			if twice, places := again.Scrub(stored); string(twice) != string(stored) || places != nil {
				t.Fatalf("%s\nonce:  %s\ntwice: %s", request, stored, twice)
			}
		}
		for _, replaying := range []*normalize.Normalizer{n, mustNew(t, normalize.Rules{})} {
			index := replaying.NewIndex()
			index.Add(stored)
			if _, ok := replaying.Match(stored, request); !ok || index.Find(request) == nil {
				t.Fatalf("%s\ndoes not match its stored form\n%s", request, stored)
			}
		}
	})
}

func TestAnyJSONIsScrubbedAlikeInAText(t *testing.T) {
	testkit.Property(t, 500, func(t *rapid.T) {
		value := `{"x":` + string(trickyJSON(t, 2)) + `}`
		want := scrubbed(mustNew(t, normalize.Rules{}, "API_KEY="+envSecret), structured(value)).Get("result", "structuredContent")
		if got := textOf(scrubbed(mustNew(t, normalize.Rules{}, "API_KEY="+envSecret), textResult(value))); got != string(want) {
			t.Fatalf("\n got %s\nwant %s", got, want)
		}
	})
}

func FuzzScrub(f *testing.F) {
	for _, seed := range []string{envSecret, b64("x" + envSecret), url.QueryEscape(envSecret), quote(privateKey), jwt, `{"pin": 1234, "password": "a\u00e9"}`, "a://b:c@d <var:DIR> /home/me"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n := busyNormalizer(t)
		message := textResult(text)
		if parsed, err := ljson.Parse([]byte(text)); err == nil {
			message = toolCall(string(parsed))
		}
		stored := scrubbed(n, message)
		if _, err := ljson.Parse(stored); err != nil {
			t.Fatalf("%s is not JSON: %v", []byte(stored), err)
		}
		if twice := scrubbed(n, stored); string(twice) != string(stored) {
			t.Fatalf("once:  %s\ntwice: %s", stored, twice)
		}
		bindings, _ := n.Match(stored, message)
		if _, err := ljson.Parse(n.Expand(stored, bindings)); err != nil {
			t.Fatalf("%s expands to no JSON: %v", stored, err)
		}
	})
}

// sources returns the code of one of Go's own packages, less its tests.
func sources(b *testing.B, folder ...string) string {
	files, _ := filepath.Glob(testkit.GoSources(b, append(folder, "*.go")...))
	var all []byte
	for _, file := range files {
		if data, _ := os.ReadFile(file); !strings.HasSuffix(file, "_test.go") {
			all = append(all, data...)
		}
	}
	if len(all) == 0 {
		b.Fatal("Go's sources are not here")
	}
	return string(all)
}

func BenchmarkScrub(b *testing.B) {
	const prose = "The quick brown fox, as seen on https://example.com/foxes?page=2, jumps over 12 lazy dogs. Note: it does so twice a day.\n"
	const row = "  {\n    \"id\": 1234,\n    \"title\": \"Fix the flaky test\",\n    \"state\": \"open\"\n  },\n"
	for _, c := range []struct {
		name    string
		message normalize.JSON
	}{
		{"small", normalize.JSON(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"echo","arguments":{"message":"hello, world"}}}`)},
		{"prose", textResult(strings.Repeat(prose, 8000))},
		{"json", textResult(strings.Repeat(row, 12000))},
		{"records", textResult("[\n" + strings.Repeat(row, 12000) + "  {}\n]")},
		{"code", textResult(sources(b, "net", "http"))},
		{"image", textResult(b64(strings.Repeat("\x89PNG\x00\x13\xfe\x07\xc3\x91\x55", 70000)))},
	} {
		for _, secrets := range []int{1, 1000} {
			var environ []string
			for i := range secrets {
				environ = append(environ, fmt.Sprintf("TOKEN_%d=%x%s", i, i*2654435761, filler))
			}
			n := mustNew(b, normalize.Rules{}, environ...)
			b.Run(fmt.Sprintf("%s/secrets=%d", c.name, secrets), func(b *testing.B) {
				b.SetBytes(int64(len(c.message)))
				b.ReportAllocs()
				for b.Loop() {
					n.Scrub(c.message)
				}
			})
		}
	}
}
