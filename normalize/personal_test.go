package normalize_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/normalize"
)

func hiding(t *testing.T) *normalize.Normalizer {
	return mustNew(t, normalize.Rules{RedactPersonal: true, Keep: []string{"$..support"}})
}

func TestPersonalValuesKeepTheirFormat(t *testing.T) {
	const mail = `person-[0-9a-f]{8}@example\.com`
	for text, want := range map[string]string{
		"Ada <ada.l+x@mail.lovelace.org>.":          `Ada <` + mail + `>\.`,
		"mailto:o'neil@example.com, josé@correo.es": `mailto:` + mail + `, ` + mail,
		"/users?mail=ada%40lovelace.org&n=1":        `/users\?mail=` + mail + `&n=1`,
		`log: "to:\nada@lovelace.org"`:              `log: "to:\\n` + mail + `"`,
		"call +1 (415) 867-5309 24 hours a day":     `call \+1 \(555\) 0\d\d-\d{4} 24 hours a day`,
		"+44 20 7946 0958, +4915123456789.":         `\+44 55 50\d\d \d{4}, \+4555000\d{6}\.`,
		"(415) 867-5309 or 415.867.5310":            `\(555\) 0\d\d-\d{4} or 555\.0\d\d\.\d{4}`,
		"Phone: 020 7946 0958":                      `Phone: 555 00\d\d \d{4}`,
		"5425 2334 3010 9903 12/29":                 `4000 0000 000\d \d{4} 12/29`,
		"card 4111111111111111, 3782-822463-10005":  `card 40000000000\d{5}, 4000-000000-\d{5}`,
		`{"mobile": 4158675309, "n": 4158675310}`:   `\{"mobile": 5550\d{6}, "n": 4158675310\}`,
		"postgres://me:pw4me@db.example.com/x":      `postgres://me:<redacted:password>@db\.example\.com/x`,
	} {
		n := hiding(t)
		stored := scrubbed(n, textResult(text))
		if got := textOf(stored); !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("%s\nbecame %s", text, got)
		}
		if again := scrubbed(hiding(t), stored); string(again) != string(stored) {
			t.Errorf("%s\nbecame %s", stored, again)
		}
		if plain := textOf(scrubbed(mustNew(t, normalize.Rules{}), textResult(text))); plain != text && !strings.Contains(text, "postgres") {
			t.Errorf("with no rule, %s became %s", text, plain)
		}
	}
}

func TestWhatIsNotPersonalStays(t *testing.T) {
	for _, message := range []normalize.JSON{
		textResult("git@github.com:a/b.git ssh://me@host.example/x react@18.2.0 icon@2x.png @scope/pkg a@b"),
		textResult("2024-01-15 10:30:00 +0100, 2024-01-15T10:30:00+01:00, 1705314600, 1705314600000, 192.168.100.200, +3.14159265358, 1,234,567"),
		textResult("4111111111111112 0f8fad5b-4111-1111-1111-111170867728 v4111111111111111 978-3-16-148410-0 order 1234567890"),
		toolCall(`{"support":"help@shop.example","phoneId":12345678,"inputSchema":{"default":"a@b.org"}}`),
	} {
		if got := scrubbed(hiding(t), message); string(got) != string(message) {
			t.Errorf("%s\nbecame %s", message, got)
		}
	}
}

func TestStandInsStayLinkedAndApart(t *testing.T) {
	n := hiding(t)
	got := strings.Split(n.ScrubText("Ada@Lovelace.org|ada@lovelace.org|+1 415-867-5309|(415) 867-5309|4158675309|4111-1111-1111-1111|4111111111111111"), "|")
	digits := strings.NewReplacer("+1", "", " ", "", "-", "", "(", "", ")", "").Replace
	if got[0] != got[1] || digits(got[2]) != digits(got[3]) || digits(got[3]) != got[4] || digits(got[5]) != got[6] || got[4] == "4158675309" {
		t.Errorf("the stand-ins are %q", got)
	}
	if other := hiding(t).ScrubText("bob@lovelace.org ada@lovelace.org"); !strings.HasSuffix(other, " "+got[0]) {
		t.Errorf("another run gave %s, and not %s", other, got[0])
	}
	seen := map[string]bool{}
	for i := range 3000 { // enough for some hashes to meet
		seen[n.ScrubText(fmt.Sprintf("415-867-%04d", i))] = true
	}
	if len(seen) != 3000 || !strings.Contains(n.Summary(), "mail-address (2)") {
		t.Errorf("3000 numbers got %d stand-ins; %s", len(seen), n.Summary())
	}
}
