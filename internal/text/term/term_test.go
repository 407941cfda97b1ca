package term

import "testing"

func TestText(t *testing.T) {
	for got, want := range map[string]string{
		Safe("a\x1b[2J\u202e\u009b\U000e0041é\n"): `a\u001b[2J\u202e\u009b\U000e0041é` + "\n",
		SafeLine("a\r\nb"):                        `a\u000d\nb`,
		Clip("ééééé", 4):                          "ééé…",
		Clip("éééé", 4):                           "éééé",
		Command("x", "a b", "", "it's", "-y"):     `x 'a b' '' 'it'\''s' -y`,
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
