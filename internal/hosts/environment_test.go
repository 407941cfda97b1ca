package hosts

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func variablesOf(e *Entry) string {
	var pairs []string
	for _, n := range e.env().Children() {
		pairs = append(pairs, n.Key+"="+filepath.ToSlash(strings.Replace(n.Text(), e.machine.Home, "~", 1)))
	}
	return strings.Join(append(pairs, e.node().Get(codexPassed).Texts()...), " ")
}

func TestARemoteEntryCarriesWhatItNeeds(t *testing.T) {
	m := testMachine(t, "linux", "XDG_CONFIG_HOME=~/x", "https_proxy=http://proxy:3128", "HTTP_PROXY=http://u:hush@proxy", "SSL_CERT_FILE=ca.pem")
	const all = "XDG_CONFIG_HOME=~/x SSL_CERT_FILE=~/project/ca.pem https_proxy=http://proxy:3128"
	for _, c := range []struct{ file, members, want, remark string }{
		{".cursor/mcp.json", `"url":"https://h"`, all, "HTTP_PROXY holds a password"},
		{".cursor/mcp.json", `"url":"https://h","env":{}`, all, "sets XDG_CONFIG_HOME, SSL_CERT_FILE, https_proxy"},
		{".cursor/mcp.json", `"url":"https://h?k","headers":{"A":"1"}`, "MCPREEL_HEADER_A=1 MCPREEL_URL=https://h?k " + all, ""},
		{".cursor/mcp.json", `"url":"https://h","env":{"https_proxy":"own"}`, "https_proxy=own XDG_CONFIG_HOME=~/x SSL_CERT_FILE=~/project/ca.pem", ""},
		{".cursor/mcp.json", `"command":"x"`, "", ""},
		{".mcp.json", `"url":"https://h"`, "XDG_CONFIG_HOME=~/x", ""},
		{"opencode.json", `"type":"remote","url":"https://h"`, "XDG_CONFIG_HOME=~/x", ""},
		{codexFile, "url='https://h'\n", "XDG_CONFIG_HOME=~/x " + strings.Join(networkVariables, " "), ""},
	} {
		plain := entryWith(t, m, c.file, c.members)
		wrapped, remarks, err := plain.Wrap(Wrapping{Binary: testBinary})
		if err != nil {
			t.Fatal(err)
		}
		if got := variablesOf(wrapped); got != c.want || !strings.Contains(strings.Join(remarks, "\n"), c.remark) {
			t.Errorf("%s in %s\ngot  %s\nwant %s\n%q", c.members, c.file, got, c.want, remarks)
		}
		checkModes(t, plain, mustWrap(t, plain, false))
	}
}

func TestWrappingAgainTakesTheVariablesOfNow(t *testing.T) {
	m := testMachine(t, "linux", "HTTPS_PROXY=http://old")
	plain := entryWith(t, m, ".cursor/mcp.json", `"url":"https://h"`)
	wrapped := mustWrap(t, plain, false)
	wrapped.machine.LookupEnv = testMachine(t, "linux", "HTTPS_PROXY=http://new", "NO_PROXY=h").LookupEnv
	again := mustWrap(t, wrapped, false)
	if got := variablesOf(again); got != "HTTPS_PROXY=http://new NO_PROXY=h" || mustUnwrap(t, again) != plain.file.Text() {
		t.Errorf("%s\n%s", got, mustUnwrap(t, again))
	}
}

func TestActiveArgs(t *testing.T) {
	for _, name := range caVariables {
		t.Setenv(name, "")
	}
	t.Setenv("MCPREEL_HEADER_E", "")
	t.Setenv("SET", "1")
	for given, want := range map[string]string{
		"replay c --strict --wrapped --timing -- npx x":                               "replay c --strict",
		"record c --wrapped=no-args --timing -- x":                                    "record c --timing -- x",
		"record c -- x --wrapped":                                                     "record c -- x --wrapped",
		"record c --wrapped --url env:MCPREEL_URL":                                    "record c --url ${MCPREEL_URL}",
		"record c --wrapped --header-env A=UNSET --header-env E=MCPREEL_HEADER_E":     "record c --header-env A=UNSET --header E:",
		"record c --wrapped=optional-headers --header-env A=UNSET --header-env B=SET": "record c --header-env B=SET",
		"show --wrapped": "show --wrapped",
		"":               "",
	} {
		if got := strings.Join(ActiveArgs(strings.Fields(given)), " "); got != want {
			t.Errorf("ActiveArgs(%s) = %s, want %s", given, got, want)
		}
	}
}

func TestTheBridgeTrustsWhatTheHostDoes(t *testing.T) {
	ca, other := filepath.Join(t.TempDir(), "ca.pem"), filepath.Join(t.TempDir(), "other")
	put(t, ca, "-----BEGIN CERTIFICATE-----")
	put(t, other, "no certificate")
	t.Setenv("CODEX_CA_CERTIFICATE", other)
	t.Setenv("NODE_EXTRA_CA_CERTS", ca)
	for given, want := range map[string][]string{
		"record c --wrapped --url u":               {"record", "c", "--url", "u", "--ca-file", ca},
		"record c --wrapped --ca-file own --url u": {"record", "c", "--ca-file", "own", "--url", "u"},
	} {
		if got := ActiveArgs(strings.Fields(given)); !slices.Equal(got, want) {
			t.Errorf("ActiveArgs(%s) = %q", given, got)
		}
	}
}
