package normalize_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
)

// The fake tokens are joined here, so that no scanner finds one in this file.
const (
	planted     = `Zq7"p\ss/w+rd &é~?>9`
	filler      = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	githubToken = "gh" + "p_" + filler
	jwt         = "ey" + "JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + filler
	privateKey  = "-----BEGIN RSA PRIV" + "ATE KEY-----\nMIIE" + filler + "\n" + filler + "==\n-----END RSA PRIV" + "ATE KEY-----"
)

func mustNew(t interface{ Fatal(...any) }, rules normalize.Rules, environ ...string) *normalize.Normalizer {
	n, err := normalize.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	n.LearnEnv(environ)
	return n
}

func quote(s string) string { return string(ljson.NewString(s)) }

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func textResult(text string) normalize.JSON {
	return normalize.JSON(`{"result":{"content":[{"type":"text","text":` + quote(text) + `}]}}`)
}

func textOf(result normalize.JSON) string {
	return result.Get("result", "content").Index(0).Get("text").Str()
}

func toolCall(arguments string) normalize.JSON {
	return normalize.JSON(`{"method":"tools/call","params":{"name":"t","arguments":` + arguments + `}}`)
}

func scrubbed(n *normalize.Normalizer, message normalize.JSON) normalize.JSON {
	out, _ := n.Scrub(message)
	return out
}

func wrap(text string, width int) string {
	if len(text) <= width {
		return text
	}
	return text[:width] + "\r\n" + wrap(text[width:], width)
}

func TestAKnownSecretGoesInEverySpelling(t *testing.T) {
	const mark = "<redacted:DB_PASSWORD>"
	same := func(s string) string { return s }
	spellings := map[string]func(string) string{
		"plain":             func(s string) string { return "failed with " + s + "." },
		"JSON":              func(s string) string { return `{"a": ` + quote(s) + `}` },
		"JSON in JSON":      func(s string) string { return `{"a": ` + quote(`[`+quote(s)+`]`) + `}` },
		"base64 of JSON":    func(s string) string { return b64(`{"value":` + quote(s) + `}`) },
		"base64 in JSON":    func(s string) string { return `{"a":"` + b64("user:"+s) + `"}` },
		"base64 of base64":  func(s string) string { return b64("the key is " + b64(s)) },
		"base64 of binary":  func(s string) string { return b64("\x89PNG\x00\x01" + s + "\xff\xfe") },
		"wrapped base64":    func(s string) string { return wrap(b64(strings.Repeat("-", 50)+s+strings.Repeat("-", 90)), 76) },
		"base64 after text": func(s string) string { return "my-id_" + b64("\xfb\xff\xfe"+s+"!") + " ok" },
		"only":              same,
	}
	for offset := range 3 {
		spellings[fmt.Sprint("base64 at ", offset)] = func(s string) string { return "data: " + b64("xyz"[:offset]+s+"tail!") }
		spellings[fmt.Sprint("base64url at ", offset)] = func(s string) string {
			return base64.RawURLEncoding.EncodeToString([]byte("\xff\xff\xff" + "xyz"[:offset] + s))
		}
	}
	for name, spell := range spellings {
		n := mustNew(t, normalize.Rules{}, "DB_PASSWORD="+planted)
		if got := textOf(scrubbed(n, textResult(spell(planted)))); got != spell(mark) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, spell(mark))
		}
	}
	for _, spelled := range []string{
		url.QueryEscape(planted), url.PathEscape(planted), url.QueryEscape(url.QueryEscape(planted)),
		strings.ReplaceAll(url.QueryEscape(planted), "%2F", "%2f"),
		`Zq7\u0022p\\ss\/w+rd \u0026\u00e9~?\u003e9`,
	} {
		n := mustNew(t, normalize.Rules{}, "DB_PASSWORD="+planted)
		if got := n.ScrubText("a%20b " + spelled + "&c"); got != "a%20b "+mark+"&c" {
			t.Errorf("%s became %s", spelled, got)
		}
	}
}

func TestUntouchedBytesStay(t *testing.T) {
	n := mustNew(t, normalize.Rules{}, "API_KEY=k3y-0123456789")
	const around = "{ \"id\" : 1.0,\r\n \"result\": {\"n\": 1e2, \"s\": \"\\u00e9\\ud800\\/ %s \\ud83d\\ude00\", \"%[1]s\": [ ] } }"
	got, places := n.Scrub(normalize.JSON(fmt.Sprintf(around, `k3y\u002d0123456789`)))
	if want := fmt.Sprintf(around, "<redacted:API_KEY>"); string(got) != want {
		t.Errorf("got %s\nwant %s", []byte(got), want)
	}
	if want := []string{"/result/s", "/result/<redacted:API_KEY>"}; !slices.Equal(places, want) {
		t.Errorf("places %q, want %q", places, want)
	}
}

func TestSecretsInText(t *testing.T) {
	for _, c := range [][2]string{
		{"use " + githubToken + ".", "use <redacted:github-token>."},
		{"a\\n" + githubToken, "a\\n<redacted:github-token>"},
		{"AK" + "IAIOSFODNN7EXAMPLE", "<redacted:aws-access-key>"},
		{"xo" + "xb-123456789012-" + filler, "<redacted:slack-token>"},
		{"sk" + "-ant-api03-" + filler, "<redacted:anthropic-key>"},
		{"sk" + "-" + filler, "<redacted:api-key>"},
		{"sk" + "_live_" + filler, "<redacted:stripe-key>"},
		{"AI" + "za" + filler[:35], "<redacted:google-api-key>"},
		{"S" + "G." + filler[:22] + "." + filler + "abcdefg", "<redacted:sendgrid-key>"},
		{"(" + jwt + ")", "(<redacted:jwt>)"},
		{"key:\n" + privateKey + "\ndone", "key:\n<redacted:private-key>\ndone"},
		{`{"pem":` + quote(privateKey) + `}`, `{"pem":"<redacted:private-key>"}`},
		{privateKey[:60] + " [cut]", "<redacted:private-key> [cut]"},
		{b64("token is " + githubToken), b64("token is <redacted:github-token>")},
		{"postgres://app:s3cr%40t@db:5432/x and s3cr@t", "postgres://app:<redacted:password>@db:5432/x and <redacted:password>"},
		{"redis://:p@ss/w0rd#1", "redis://:<redacted:password>@ss/w0rd#1"},
		{"amqp://me:pa/ss#w0rd@host/", "amqp://me:<redacted:password>@host/"},
		{`Result: {"user": "me", "password": "a \"b\" c"}`, `Result: {"user": "me", "password": "<redacted:password>"}`},
		{"A=1\nSTRIPE_KEY=" + filler + "\nDB_PASSWORD='x y'\n", "A=1\nSTRIPE_KEY=<redacted:STRIPE_KEY>\nDB_PASSWORD='<redacted:DB_PASSWORD>'\n"},
		{"GET /x?access_token=abcdef&page=2", "GET /x?access_token=<redacted:access_token>&page=2"},
		{"https://b.example/a?X-Amz-Expires=60&X-Amz-Signature=" + filler, "https://b.example/a?X-Amz-Expires=60&X-Amz-Signature=<redacted:X-Amz-Signature>"},
		{"https://b.example/a?sp=r&se=2030-01-01&sig=" + filler + "%2B%3D", "https://b.example/a?sp=r&se=2030-01-01&sig=<redacted:sig>"},
		{"https://b.example/a?Expires=1&amp;Signature=" + filler + "&amp;v=1", "https://b.example/a?Expires=1&amp;Signature=<redacted:Signature>&amp;v=1"},
		{`{"password_hash": "$2b$12$` + filler + `"}`, `{"password_hash": "<redacted:password_hash>"}`},
		{"Server=db;Password=opensesame;", "Server=db;Password=<redacted:Password>;"},
		{"Authorization: Bearer " + filler, "Authorization: Bearer <redacted:Authorization>"},
		{"sent Bearer " + filler + ".", "sent Bearer <redacted:bearer>."},
		{"sent Bearer " + jwt, "sent Bearer <redacted:jwt>"},
		{"failed: db --password hunter2x --user u1234567", "failed: db --password <redacted:password> --user u1234567"},
		{"<db><password>hunter2x</password></db>", "<db><password><redacted:password></password></db>"},
		{"https://" + filler + "@git.example/a.git", "https://<redacted:token>@git.example/a.git"},
		{"https://hooks.sl" + "ack.com/services/T01/B02/" + filler, "https://<redacted:webhook>"},
		{"Uid=sa;Pwd=opensesame;", "Uid=sa;Pwd=<redacted:Pwd>;"},
		{`[{"name": "DB_PASSWORD", "value": "x y"}, {"name": "HOME", "value": "x"}]`, `[{"name": "DB_PASSWORD", "value": "<redacted:DB_PASSWORD>"}, {"name": "HOME", "value": "x"}]`},
		{"- name: API_KEY\n  value: " + filler, "- name: API_KEY\n  value: <redacted:API_KEY>"},
		{"{\"X-Api-Key\": [\n \"one\",\n \"two\"\n], \"a\": \"b\"}", "{\"X-Api-Key\": [\n \"<redacted:X-Api-Key>\",\n \"<redacted:X-Api-Key.2>\"\n], \"a\": \"b\"}"},
		{"api_key: " + filler + "\n", "api_key: <redacted:api_key>\n"},
	} {
		if got := textOf(scrubbed(mustNew(t, normalize.Rules{}), textResult(c[0]))); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestSecretsByPlace(t *testing.T) {
	for _, c := range [][2]string{
		{`{"password":"a","o":{"password":"b"},"again":{"password":"a"}}`, `{"password":"<redacted:password>","o":{"password":"<redacted:password.2>"},"again":{"password":"<redacted:password>"}}`},
		{`{"note":"it is Rw8kLtzQ92","apiKey":"Rw8kLtzQ92"}`, `{"note":"it is <redacted:apiKey>","apiKey":"<redacted:apiKey>"}`},
		{`{"X-API-Key":["k"],"client_secret":"s","token":"Rw8kLtzQ92","APIKey":"u"}`, `{"X-API-Key":["<redacted:X-API-Key>"],"client_secret":"<redacted:client_secret>","token":"<redacted:token>","APIKey":"<redacted:APIKey>"}`},
		{`{"Authorization":"Basic ` + b64("me:s3cr3t!") + `","e":"s3cr3t!"}`, `{"Authorization":"Basic <redacted:Authorization>","e":"<redacted:password>"}`},
		{`{"env":[{"name":"DB_PASSWORD","value":"x"},{"name":"HOME","value":"x"}]}`, `{"env":[{"name":"DB_PASSWORD","value":"<redacted:DB_PASSWORD>"},{"name":"HOME","value":"x"}]}`},
		{`{"pwd":"hunter2x","Name":"dbPassword","Value":"x"}`, `{"pwd":"<redacted:pwd>","Name":"dbPassword","Value":"<redacted:dbPassword>"}`},
		{`{"credentials":{"type":"key","value":"` + filler + `"}}`, `{"credentials":{"type":"key","value":"<redacted:credentials>"}}`},
		{`{"SecretString":"` + filler + `"}`, `{"SecretString":"<redacted:SecretString>"}`},
		{`{"passwordHash":"$argon2id$v=19$` + filler + `"}`, `{"passwordHash":"<redacted:passwordHash>"}`},
		{`{"argv":["--password","x","--user","x"]}`, `{"argv":["--password","<redacted:password>","--user","x"]}`},
		{`{"auth":"oauth2","pass":"` + filler + `"}`, `{"auth":"oauth2","pass":"<redacted:pass>"}`},
	} {
		for _, frame := range []string{string(toolCall("%s")), `{"result":{"structuredContent":%s}}`, `{"result":{"action":"accept","content":%s}}`, `{"error":{"code":1,"data":%s}}`} {
			got := scrubbed(mustNew(t, normalize.Rules{}), normalize.JSON(fmt.Sprintf(frame, c[0])))
			if want := fmt.Sprintf(frame, c[1]); string(got) != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		}
	}
}

func TestLearning(t *testing.T) {
	const value = "v4lue-0f-it"
	env := func(pair string) func(*normalize.Normalizer) {
		return func(n *normalize.Normalizer) { n.LearnEnv([]string{pair}) }
	}
	args := func(words ...string) func(*normalize.Normalizer) {
		return func(n *normalize.Normalizer) { n.LearnArgs(append([]string{"server"}, words...)) }
	}
	header := func(name, value string) func(*normalize.Normalizer) {
		return func(n *normalize.Normalizer) { n.LearnHeader(name, value) }
	}
	for i, c := range []struct {
		learn func(*normalize.Normalizer)
		name  string
	}{
		{env("PGPASSWORD=" + value), "PGPASSWORD"},
		{env("MYSQL_PWD=" + value), "MYSQL_PWD"},
		{env("GITHUB_PAT=" + value), "GITHUB_PAT"},
		{env("STRIPE_KEY=" + value), "STRIPE_KEY"},
		{env("API_KEY_STAGING=" + value), "API_KEY_STAGING"},
		{env("DATABASE_URL=postgres://me:" + value + "@db/x"), "DATABASE_URL"},
		{env(`HEADERS={"Authorization": "Bearer ` + value + `"}`), "HEADERS"},
		{env("ODD=" + value), "ODD"},
		{env("DB_PW=" + value), "DB_PW"},
		{env("STRIPE_SK=" + value), "STRIPE_SK"},
		{env("DSN=me:" + value + "@tcp(db:3306)/x"), "DSN"},
		{env("MAPS=https://example.com/?v=1&key=" + value), "MAPS"},
		{env("BLOBS=https://example.com/?sig=" + value), "BLOBS"},
		{args("--auth", "me:"+value), "auth.2"},
		{args("server --token " + value), "token"},
		{env("OTHER=" + value), ""},
		{env("TOKEN_FILE=" + value), ""},
		{env("PUBLIC_KEY=" + value), ""},
		{args("--password", value), "password"},
		{args("--api-key=" + value), "api-key"},
		{args("-token", value), "token"},
		{args("-e", "SLACK_BOT_TOKEN="+value), "SLACK_BOT_TOKEN"},
		{args("--env=ODD=" + value), "ODD"},
		{args("--header", "Authorization: Bearer "+value), "Authorization"},
		{args("mysql://me:" + value + "@db"), "password"},
		{args("-u", "me:"+value), "password"},
		{args("-c", "exec server --token '"+value+"'"), "token"},
		{args("--port", value), ""},
		{args("--password-file", value), ""},
		{header("Authorization", "Bearer "+value), "Authorization"},
		{header("Proxy-Authorization", "Basic "+b64("me:"+value)), "password"},
		{header("X-Api-Key", value), "X-Api-Key"},
		{header("Cookie", "theme=dark; sid="+value), "Cookie"},
		{header("Set-Cookie", "sid="+value+"; Path=/"), "Cookie"},
		{header("Mcp-Session-Id", value), ""},
		{header("Mcp-Param-Key", value), ""},
		{args("--no-password", value), ""},
		{func(n *normalize.Normalizer) { n.LearnURL("https://me:" + value + "@example.com/mcp") }, "password"},
		{func(n *normalize.Normalizer) { n.LearnURL("https://example.com/mcp?key=" + value) }, "key"},
	} {
		n := mustNew(t, normalize.Rules{SecretEnv: []string{"ODD"}})
		c.learn(n)
		want := "dark " + value
		if c.name != "" {
			want = "dark <redacted:" + c.name + ">"
		}
		if got := n.ScrubText("dark " + value); got != want || (n.Known() > 0) != (c.name != "") {
			t.Errorf("case %d: got %s, want %s; Known is %d", i, got, want, n.Known())
		}
	}
}

func TestACommonPasswordGoesOnlyWhereItIsOne(t *testing.T) {
	for _, word := range []string{"postgres", "test", "inventory"} {
		n := mustNew(t, normalize.Rules{}, "DB_PASSWORD="+word, "DB_USER=inventory")
		for _, text := range []string{
			"W://W:P@W:5432/W", "DB_PASSWORD=P DB_USER=W", `{"user": "W", "password": "P"}`, "run --password P --db W",
			"invalid password P", `the password is "P"`, "password: P", `password authentication failed for user "W"`,
			"the password W passed", "wrong password, W again", "W", "a W of Wing",
		} {
			got := n.ScrubText(strings.NewReplacer("DB_PASSWORD", "DB_PASSWORD", "W", word, "P", word).Replace(text))
			if want := strings.NewReplacer("DB_PASSWORD", "DB_PASSWORD", "W", word, "P", "<redacted:DB_PASSWORD>").Replace(text); got != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		}
	}
	if got := mustNew(t, normalize.Rules{}, "DB_PASSWORD=letmein").ScrubText("refused letmein"); got != "refused <redacted:DB_PASSWORD>" {
		t.Errorf("an uncommon word stayed: %s", got)
	}
}

func TestAKnownTokenGoesThoughItLooksLikeATicker(t *testing.T) {
	n := mustNew(t, normalize.Rules{}, "API_TOKEN=QWERT")
	for _, message := range []normalize.JSON{toolCall(`{"token":"QWERT"}`), textResult(`sent {"token": "QWERT"}`)} {
		if got := scrubbed(n, message); strings.Contains(string(got), "QWERT") {
			t.Errorf("it stayed in %s", got)
		}
	}
}

func TestAnExampleTokenDoesNotSpreadThroughCode(t *testing.T) {
	n := mustNew(t, normalize.Rules{})
	n.ScrubText(`{"authorization": "Bearer token"}`)
	const code = "verifyAccessToken(token); send({access_token: token}) // a bearer token"
	if got := n.ScrubText(code); got != code {
		t.Errorf("it became %s", got)
	}
}

func TestAKeyInAPathOrInAHeaderOfAnyName(t *testing.T) {
	const rest = " weather-server-2024-v2 0f8fad5b-d9cb-469f-a165-70867728950e da39a3ee5e6b4b0d3255 client/1.20.3-beta4"
	for _, c := range []struct {
		want  string
		learn func(*normalize.Normalizer, string)
	}{
		{"<redacted:url-key>", func(n *normalize.Normalizer, s string) { n.LearnURL("https://example.com/s/" + s) }},
		{"<redacted:url-key>", func(n *normalize.Normalizer, s string) { n.LearnArgs([]string{"https://example.com/" + s + "/mcp"}) }},
		{"<redacted:X-K>", func(n *normalize.Normalizer, s string) { n.LearnArgs([]string{"--header", "X-K: " + s}) }},
	} {
		n := mustNew(t, normalize.Rules{})
		for _, s := range []string{filler, "weather-server-2024-v2", "0f8fad5b-d9cb-469f-a165-70867728950e", "client/1.20.3-beta4"} {
			c.learn(n, s)
		}
		n.LearnArgs([]string{"https://example.com/commit/da39a3ee5e6b4b0d3255", "--header", "X-Team-Id: da39a3ee5e6b4b0d3255"})
		if got := n.ScrubText(filler + rest); got != c.want+rest {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestNoFalseAlarms(t *testing.T) {
	environ := []string{
		"PWD=/home/me/project1", "OLDPWD=/home/me", "MAX_TOKENS=4096", "TOKENIZERS_PARALLELISM=false", "SSH_AUTH_SOCK=/tmp/agent.12345",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/me/key1.json", "USE_TOKEN=true", "API_KEY=", "GIT_AUTHOR_NAME=Someone1234", "KEYBOARD=qwerty123",
	}
	messages := []normalize.JSON{
		toolCall(`{"maxTokens":"4096","max_tokens":4096,"nextPageToken":"` + jwt + `","pageToken":"` + filler + `","key":"user:12345678","tokens":["the"],"pwd":"/x"}`),
		toolCall(`{"password":"","secret":true,"token":null,"apiKey":"${API_KEY}","passwordHint":"my dog","hasPassword":"yes","sortKey":"a1b2c3d4e5"}`),
		normalize.JSON(`{"method":"tools/list","params":{"cursor":"` + jwt + `","_meta":{"progressToken":"` + filler + `"}}}`),
		normalize.JSON(`{"result":{"nextCursor":"` + b64(`{"token":"abcdefgh1"}`) + `","requestState":"` + jwt + `"}}`),
		normalize.JSON(`{"result":{"tools":[{"name":"login","description":"Like postgres://user:password@host, with API_KEY=abc","inputSchema":{"properties":{"password":{"type":"string","default":"x","examples":["` + githubToken + `"]}},"dependentRequired":{"password":["user"]}}}]}}`),
		normalize.JSON(`{"method":"elicitation/create","params":{"requestedSchema":{"properties":{"password":{"type":"string","title":"password: abcd1234"}}}}}`),
		toolCall(`{"a":{"token":"USDC"},"b":{"token":"0x` + strings.Repeat("a0B8", 10) + `"},"c":{"token":{"type":"word","value":"while"}},"commitHash":"` + filler + `"}`),
		textResult(`{"token": "ETH", "pageTokenValue": "` + filler + `"} https://scan.example/tx?signature=` + filler),
		textResult(strings.Join(environ, "\n")),
		textResult(`{"nextPageToken": "` + jwt + `", "properties": {"password": {"type": "string"}}, "PWD": "/home/me/project1"}`),
		textResult("password = getPassword(user1)\nif token == expected1234 {}\ntoken: string;\nlogin(password=password)\nsecret = config.oauth2.secret\nTOKEN=$TOKEN"),
		textResult("Unexpected token: foo. See http://localhost:3000/@me, https://a.io:80,me@b.io, ssh://git@host:22/x and oci://nginx:latest@sha256:abc"),
		textResult("task-" + filler + " risk-" + filler + " ASIAPACIFIC " + "gh" + "p_" + strings.Repeat("x", 36) + " eyJhIjoxfQ.not.jwt 100%25"),
		textResult(`{"dependencies": {"cookie": "^0.7.1", "pbkdf2-password": "1.2.1"}} {authToken: onLastEventIdUpdate}`),
		textResult("Bearer authentication; --token TOKEN; --token --verbose2x; <token>word</token>; https://someone1@host/?key=PROJ-1234; PWD=/Work1/Site2"),
		textResult(`{"required": {"password": [], "tokens": ["a"]}, "kind": "password", "value": "on", "pwd": "C:\\Work1\\Site2"}`),
		textResult("It starts with -----BEGIN PRIV" + "ATE KEY----- and goes on."),
		textResult("0f8fad5b-d9cb-469f-a165-70867728950e da39a3ee5e6b4b0d3255bfef95601890afd80709"),
	}
	n := mustNew(t, normalize.Rules{}, environ...)
	for _, message := range messages {
		if got, places := n.Scrub(message); string(got) != string(message) || places != nil {
			t.Errorf("%s\nbecame %s", message, got)
		}
	}
	if n.Known() != 0 || n.Summary() != "" {
		t.Errorf("it knows %d secrets: %s", n.Known(), n.Summary())
	}
}

func TestProtocolFieldsChangeOnlyForASureSecret(t *testing.T) {
	n := mustNew(t, normalize.Rules{}, "API_KEY="+filler, "DB_PASSWORD=assistant")
	n.Scrub(toolCall(`{"token":"ethereum-mainnet","password":"hunter22"}`))
	const message = `{"result":{"role":"assistant","nextCursor":"ethereum-mainnet","requestState":"%s","tools":[{"inputSchema":{"enum":["ethereum-mainnet"],"default":"%s"}}]}}`
	got := scrubbed(n, normalize.JSON(fmt.Sprintf(message, b64("pw is hunter22."), filler)))
	if want := fmt.Sprintf(message, b64("pw is <redacted:password>."), "<redacted:API_KEY>"); string(got) != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestRealCatalogsPassThrough(t *testing.T) {
	files, _ := filepath.Glob(testkit.Shared(t, "drift", "*", "*.json"))
	if len(files) == 0 {
		t.Fatal("no catalogs")
	}
	n := mustNew(t, normalize.Rules{}, "PASSWORD=postgres", "TOKEN=test", "MAX_TOKENS=4096")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if _, places := n.Scrub(normalize.JSON(`{"result":` + string(data) + `}`)); places != nil {
			t.Errorf("%s changed at %q", file, places)
		}
	}
}

func TestRedactAndKeep(t *testing.T) {
	for _, prefix := range []string{"$.params.arguments", "$.arguments", "$."} {
		n := mustNew(t, normalize.Rules{Redact: []string{prefix + ".pin", prefix + ".card"}, Keep: []string{prefix + ".token", prefix + ".card.kind"}})
		got := scrubbed(n, toolCall(`{"pin":1234,"n":1234,"card":{"no":"4111 1111","kind":"visa","ok":true},"token":"`+githubToken+`"}`))
		want := toolCall(`{"pin":"<redacted:pin>","n":1234,"card":{"no":"<redacted:no>","kind":"visa","ok":true},"token":"` + githubToken + `"}`)
		if string(got) != string(want) {
			t.Errorf("%s:\n got %s\nwant %s", prefix, got, want)
		}
		if got := textOf(scrubbed(n, textResult(`{"pin": 1234, "n": 1234} 4111 1111`))); got != `{"pin": "<redacted:pin>", "n": 1234} <redacted:no>` {
			t.Errorf("%s: the echo is %s", prefix, got)
		}
	}
	n := mustNew(t, normalize.Rules{Redact: []string{"$..ssn", "$..id"}, Keep: []string{"$..token"}})
	if got := textOf(scrubbed(n, textResult(`[{"ssn": 7, "token": "ether"}]`))); got != `[{"ssn": "<redacted:ssn>", "token": "ether"}]` {
		t.Errorf("JSON in a text block became %s", got)
	}
	if got := scrubbed(n, normalize.JSON(`{"id":"a","result":{"id":"b"}}`)); string(got) != `{"id":"a","result":{"id":"<redacted:id>"}}` {
		t.Errorf("the envelope changed: %s", got)
	}
}

func TestARuleForStructuredContentCoversItsTextBlock(t *testing.T) {
	n := mustNew(t, normalize.Rules{Redact: []string{"$.result.structuredContent.n"}, Keep: []string{"$.structuredContent.token"}})
	if got := textOf(scrubbed(n, textResult(` {"n": 7, "token": "ether"}`))); got != ` {"n": "<redacted:n>", "token": "ether"}` {
		t.Errorf("it became %s", got)
	}
}

func TestVariables(t *testing.T) {
	const answer = `{"result":{"a":"%s/a.txt","b":"/home/my work2","uri":"file://%s/a","q":"?p=%s","text":%s,"blob":"%s"}}`
	spell := func(plain, path, query string) normalize.JSON {
		return normalize.JSON(fmt.Sprintf(answer, strings.Trim(quote(plain), `"`), path, query, quote(`{"dir":`+quote(plain)+`}`), b64("the folder is "+plain+".")))
	}
	stored, places := mustNew(t, normalize.Rules{Vars: map[string]string{"DIR": "/home/my work", "HOME": "/nowhere"}}).
		Scrub(spell("/home/my work", "/home/my%20work", "%2Fhome%2Fmy%20work"))
	if want := spell("<var:DIR>", "<var:DIR:path>", "<var:DIR:query>"); string(stored) != string(want) || places != nil {
		t.Fatalf("\n got %s at %q\nwant %s", stored, places, want)
	}
	got := mustNew(t, normalize.Rules{Vars: map[string]string{"DIR": `C:\ci 1`}}).Expand(stored, normalize.Bindings{})
	if want := spell(`C:\ci 1`, "C:%5Cci%201", "C%3A%5Cci%201"); string(got) != string(want) {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestAValueThatShowsItselfLater(t *testing.T) {
	n := mustNew(t, normalize.Rules{})
	first, before := scrubbed(n, textResult("you said hunter22")), n.Known()
	n.Scrub(toolCall(`{"password":"hunter22"}`))
	if got := textOf(scrubbed(n, first)); n.Known() <= before || got != "you said <redacted:password>" {
		t.Errorf("Known went from %d to %d, and the text is %s", before, n.Known(), got)
	}
	if got := n.Summary(); got != "redacted 2 values: password (2)" {
		t.Errorf("the summary is %q", got)
	}
}

func TestManySecretsFromManyGoroutines(t *testing.T) {
	n := mustNew(t, normalize.Rules{})
	var group sync.WaitGroup
	for g := range 4 {
		group.Go(func() {
			for i := range 2600 { // past the number that is remembered
				if got := scrubbed(n, toolCall(fmt.Sprintf(`{"password":"value-%d-%05d"}`, g, i))); strings.Contains(string(got), "value-") {
					t.Errorf("a secret stayed: %s", got)
					return
				}
			}
		})
	}
	group.Wait()
	if n.Known() != 10_000 {
		t.Errorf("it remembers %d secrets", n.Known())
	}
}

func TestBadRules(t *testing.T) {
	for want, rules := range map[string]normalize.Rules{
		"redact: \"arguments.pin\" is not a JSONPath": {Redact: []string{"arguments.pin"}},
		"volatile-pattern: error parsing":             {VolatilePatterns: []string{"("}},
		"matches empty text":                          {VolatilePatterns: []string{"a*"}},
		"is not a name":                               {Vars: map[string]string{"a b": "x"}},
		"DIR is empty":                                {Vars: map[string]string{"DIR": ""}},
		"with no value":                               {SecretEnv: []string{"A=b"}},
	} {
		if _, err := normalize.New(rules); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
