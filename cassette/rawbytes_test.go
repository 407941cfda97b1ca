package cassette

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

func TestAnyBytesAreStoredAsUTF8AndComeBack(t *testing.T) {
	pieces := []string{"\xd6", "\xd0\xce", "\xff", "é", "\xe4\xb8", "\uFFFD", "[bytes:", "[bytes:d6]", "[bytes:5b]", "d6]", "[", "]", `\\`, `\"`, `\udcd6`, " "}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := ""
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		message := JSON(`{"method":"m","params":{"` + text + `":"` + text + `","last":1}}`)
		stored := (&Cassette{Sessions: []*Session{{Before: []Event{{Notify: message}}, Exchanges: []*Exchange{{Request: message}}}}}).Bytes()
		c, err := Parse("c.json", stored)
		if err != nil || !utf8.Valid(stored) || !json.Valid(stored) {
			t.Fatalf("%q was stored as %q: %v", text, stored, err)
		}
		s := c.Sessions[0]
		if got := s.Exchanges[0].Request; got.String() != string(message) || s.Before[0].Notify.String() != string(message) || !bytes.Equal(c.Bytes(), stored) {
			t.Fatalf("%q came back as %q", message, got)
		}
		want := 1 + bytes.Count(stored[:bytes.LastIndex(stored, []byte(`"last"`))], []byte("\n"))
		if got := c.Line(s.Exchanges[0].Params().Get("last")); got != want {
			t.Fatalf("line %d, want %d, in %s", got, want, stored)
		}
	}
}

func TestACassetteThatHoldsTheBytesThemselvesStillOpens(t *testing.T) {
	const result = "\"\xd6\xd0 [bytes:d6]\""
	c, err := Parse("c.json", []byte(`{"mcpreel":1,"sessions":[{"exchanges":[{"request":{"method":"m"},"response":{"result":`+result+`}}]}]}`))
	if err != nil || string(c.Sessions[0].Exchanges[0].Result()) != result || !utf8.Valid(c.Bytes()) {
		t.Errorf("got %v", err)
	}
}
