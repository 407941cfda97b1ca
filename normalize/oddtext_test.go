package normalize_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
)

// grammar has the pieces that the rules look for, to be joined in any order.
var grammar = append(strings.Split(`password|DB_PASSWORD|token|key|auth|Cookie|Authorization|secret|pwd|--password|-Dpassword|value|name|IDENTIFIED|BY|WITH|ENV|machine|login|`+
	`curl|mysql|-p|-u|-b|textbox|.fill(|set|Bearer|Digest|://|@tcp(|:5432:|"kty"|"d"|code|?|&|;|=|==|:|:=|=>|"|'|"""|\|\"|(|)|[|]|{|}|${|<|>|</|<![CDATA[|,|.|+|#|*|@|%|%41|-|`+
	`login(|INTO t (|) VALUES (|echo |chpasswd|sqlplus|/|<value>|x|hunter22|" {|default|<redacted:x>|Server=|is|Private-Lines: 1|<RSAKeyValue>|MIIEvgIBADANBgkqhkiG|-----BEGIN PRIV`+`ATE KEY-----|a@b.org|+1 415|4111|é`, "|"),
	" ", " ", " ", "\n", "\r\n", "\t", "\tTRUE\t/", "|", "`", madeUp)

// Tools cut files off anywhere, and a panic in a recorder would end its session.
func TestAnyTextCanBeScrubbed(t *testing.T) {
	testkit.Slow(t)
	var texts []string
	for i, s := range corpus(t, formFiles...) {
		for cut := 0; i%(perKind*len(kinds)) == perKind && cut < len(s.text()); cut++ {
			texts = append(texts, s.text()[:cut], s.text()[cut:])
		}
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		var text strings.Builder
		for range 1 + r.IntN(12) {
			text.WriteString(grammar[r.IntN(len(grammar))])
		}
		texts = append(texts, text.String())
	}
	var n *normalize.Normalizer
	for i, text := range texts {
		if i%20 == 0 {
			n = mustNew(t, normalize.Rules{RedactPersonal: i%40 == 0})
		}
		func() {
			defer func() {
				if p := recover(); p != nil {
					t.Fatalf("%q: %v", text, p)
				}
			}()
			stored := scrubbed(n, textResult(text))
			n.Suspects(stored)
			if _, err := ljson.Parse(stored); err != nil || string(scrubbed(n, stored)) != string(stored) {
				t.Fatalf("%q\nonce:  %s\ntwice: %s", text, []byte(stored), []byte(scrubbed(n, stored)))
			}
		}()
	}
}

// BenchmarkRepeats has texts on which a rule that looked too far would take
// quadratic time.
func BenchmarkRepeats(b *testing.B) {
	for _, piece := range []string{"password=", "password: ", `password="`, `password='a'+`, "token", "a.key.", "--password ", "<password>", `"kty"`, "Cookie: a=", "?token=",
		"://a:", "curl ", "password: |\n ", `password="""`, "\\n", "%41\n", "1 ", "a@", "<RSAKeyValue>", "MIIE", "Authorization: Digest ", "password=${", "ENV password ", "password=[\"a\",",
		"login(", "login(a,'", "password,", "INTO t (password) VALUES (", "INTO t (password,", "echo a|sudo -S "} {
		message := textResult(strings.Repeat(piece, 1<<19/len(piece)))
		b.Run(piece, func(b *testing.B) {
			b.SetBytes(int64(len(message)))
			for b.Loop() {
				mustNew(b, normalize.Rules{RedactPersonal: true}).Scrub(message)
			}
		})
	}
}
