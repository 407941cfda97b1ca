package normalize_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize"
)

const madeUp = "Rw8kLtzQ92pVnb4x"

// marked checks texts in which «X» is a secret, and all else must stay.
func marked(t *testing.T, wrap func(string) normalize.JSON, texts ...string) {
	t.Helper()
	for _, text := range texts {
		text = strings.ReplaceAll(text, "«»", "«"+madeUp+"»")
		got := scrubbed(new(normalize.Normalizer), wrap(strings.NewReplacer("«", "", "»", "").Replace(text)))
		want := text
		for strings.Contains(want, "«") {
			want = want[:strings.Index(want, "«")] + "X" + want[strings.Index(want, "»")+len("»"):]
		}
		if anyMark.ReplaceAllString(string(got), "X") != string(wrap(want)) {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
}

func structured(value string) normalize.JSON {
	return normalize.JSON(`{"result":{"structuredContent":` + value + `}}`)
}

func TestAValueGoesWhole(t *testing.T) {
	for _, sign := range "&;,()" {
		marked(t, textResult, "DB_PASSWORD=«Rw8kLt"+string(sign)+"zQ92pVnb4»")
	}
	for _, password := range []string{"«velvet-maple-orbit-ember»", "«correct horse battery staple»", "«letmein»", "«p(a;s,s) w0rd!»", "«12345678»"} {
		marked(t, textResult, `password: "`+password+`"`, `password = "`+password+`"`, `SECRET_KEY = '`+password+`'`,
			`'password' => '`+password+`'`, `define('DB_PASSWORD', '`+password+`')`, `password := "`+password+`"`, `WITH PASSWORD '`+password+`'`)
	}
	marked(t, textResult,
		"bob:«»@tcp(db:3306)/app", "machine h login bob password «letmein»", "curl -u bob:«letmein» https://h", "ENV API_TOKEN «letmein»",
		"password: >-\n  «one line\n  and another»\nuser: bob", "db:\n  password:\n    «»\n", "user: bob\npassword: «letmein»\n",
		"user: bob\rpassword: «letmein»\rport: 1", "user: bob\r\npassword: «correct horse battery staple»\r\n", "\uFEFFDB_PASSWORD=«letmein»\r\n", "+DB_PASSWORD=«a b c» # old",
		"src/.env:3:DB_PASSWORD=«ab;cd»", `password = ("«first half»"`+"\n"+`    "«second half»")`, `secret = """«»"""`,
		"host=db user=bob password=«letmein» dbname=app", "username=bob&password=«letmein»&remember=1", "Driver=x;Uid=sa;Pwd={«a;b»};",
		`requests.get(url, auth=("bob", "«hunter22»"))`, `user, password = "bob", "«letmein»"`, "Your password is «Summer2024!».", `psk="«SBEhowziSimscx»"`,
		"DB_PASSWORD=«"+strings.Repeat(madeUp, 1000)+"»",
	)
}

func TestPasswordsInNotes(t *testing.T) {
	for _, password := range []string{"«»", "«HarborMoon1874!»", "«Rw8kLt&zQ92pVnb4»"} {
		for _, note := range []string{"user:: bob\npassword:: X\n", "[password:: X]", "Password for the NAS: X\nhost: nas", "Password (admin): X", "**Admin password** (old): `X`",
			"<b>Password:</b> X<br>", "Password:\nX\n", "Password:\r\n```\r\nX\r\n```\r\n", "## Password\n\nX\n", "passwords:\n  - X\n", "aws configure set aws_secret_access_key X",
			"Password - X", "password -> X", "Passwort: X", "password：X", "Password\u00a0: X", "user/password: bob / X", "username bob password 0 X", "_Password:_ X"} {
			marked(t, textResult, strings.Replace(note, "X", password, 1))
		}
	}
	marked(t, textResult, "passwd: files systemd\ngroup: files", "api_key: TODO", "Password: see 1Password", "## Password\n\nUse PBKDF2WithHmacSHA256\n",
		"Reset the password in commit "+madeUp, "The password is hashed. Ask for "+madeUp, "Password help: https://example.com/"+madeUp, "Password icon: "+madeUp+".png")
}

func TestColumnsOfTables(t *testing.T) {
	marked(t, textResult,
		"user,password,role\r\nbob,«hunter22»,admin\r\nada,\"«a,b9xyz»\",guest\r\n\r\neve,«x12345abc»,x", "user, password,\rbob, «hunter22»,\r", "user;password\nbob;«»\n", "id\tapi_key\n1\t«»",
		" id | password \n----+----------\n  1 | «hunter22»\n  2 | «»\n(2 rows)", "| **Password** | `«hunter22»` |",
		"| Name | Type |\n|---|---|\n| password | string |\n| host | ipv4addr |", "DBPassword:\n  Type: String\n  Default: «hunter22»\n",
		"connect(user, password,\n  host1234, port1234,\n)",
	)
}

func TestPasswordsThatOnlyTheirPositionGivesAway(t *testing.T) {
	marked(t, textResult,
		`ftp.login(user, "«hunter22»")`, `$db = new PDO($dsn, 'app', '«hunter22»');`, `mysqli_connect("db", "app", "«hunter22»", "shop2024")`,
		"smtp.PlainAuth(\n\t\"\",\n\tname(a, b),\n\t\"«hunter22»\",\n\thost,\n)", `DBI->connect("dbi:Pg:", "app", "«hunter22»")`, `ldap.authenticate("bob", "«hunter22»")`,
		`login("user", "password")`, `login(request, "page2.html")`, `relogin("a", "step22")`, `login("bob", "prefix1" + rest)`,
		"INSERT INTO `users` (`id`, `password`, `api_key`)\nVALUES (f(1, 2), '«letmein»', '«»'),\n  (2, '«it''s, (so)»', NULL);",
		"insert into users(name,password) values('bob','«letmein»')", "INSERT INTO users (name, password) VALUES (?, ?)", "INSERT INTO users (name, password) VALUES ('%s', '%s')",
		"echo «hunter22» | sudo -S true", `echo -n "«letmein»" | docker login -u bob --password-stdin`, "echo root:«letmein»|sudo chpasswd",
		`echo "$TOKEN" | docker login --password-stdin`, "echo 'deb main' | sudo tee list", `echo "$USER:$PASSWORD" | chpasswd`, "sudo mysql -p«hunter22»",
		"smbclient //h/share -U bob%«letmein»", "sqlplus -S scott/«letmein»", "sqlplus /nolog", "sqlplus / as sysdba",
		"<password><value>«letmein»</value></password>", `(connect :user "bob" :password "«letmein»")`,
	)
}

func TestTheRestOfAValueThatAnEarlierReleaseCutGoes(t *testing.T) {
	got, places := new(normalize.Normalizer).Scrub(textResult("DB_PASSWORD=<redacted:old>&zQ92pVnb4\nPORT=1"))
	if textOf(got) != "DB_PASSWORD=<redacted:old><redacted:DB_PASSWORD>\nPORT=1" || len(places) != 1 {
		t.Errorf("it became %s at %q", got, places)
	}
}

func TestCodeAndProseStay(t *testing.T) {
	marked(t, textResult,
		"secret: Uint8Array", "export function sign(secret: Uint8Array, token: JWTPayload): void;", `API_KEY=os.getenv("K")`,
		"cert := Certificate{\n\tPrivateKey: testP256PrivateKey,\n}", "password = request.form['password']", "password: !Ref DbPassword",
		"password: *default", "password: {{ vault_db_password }}", "password: ${{ secrets.DB }}", "private_key: /etc/ssl/server.key",
		`private_key = "certs/server.pem"`, "password: The password to log in with.", `{"password": "Enter your password"}`,
		`type={hidden ? "password" : "text"}`, `log.Printf("password: %s", p)`, `print("password: " + p + "!")`, `fields = ("password", "email")`,
		`const ClientSecret = "client_secret"`, "def f(pw):\n    password = pw\n    return g(password=password)", "--- PASS: TestX/ipv4 (0.00s)",
		"SO_COOKIE = 0x39", "token=color.primary token=spacing.large", `{"token": "government", "key": "PROJ-1234"}`, `key = "0123456789abcdef"`,
		`types = {"AWS::AppSync::ApiKey": "3d104ea0be48564b",`, `{"AWS::AppSync::ApiKey": "3d104ea0be48564b"}`, `htpasswd "myUser" "x"`, "7za a -ppassword test.7z",
		"https://shop.example/?code=US&state=CA", "docker run -p 8080:80 app && mysql -p shop", "postgres://user:password@host/db",
	)
}

func TestOnlyStrongEvidenceGoesElsewhere(t *testing.T) {
	for _, c := range []struct {
		first   normalize.JSON
		value   string
		spreads bool
	}{
		{textResult("secret: Uint8Array"), "Uint8Array", false},
		{textResult(`API_KEY=os.getenv("K")`), "os.getenv", false},
		{structured(`{"columns": {"password": "varchar(255)"}}`), "varchar(255)", false},
		{toolCall(`{"columns": {"password": "varchar(255)"}}`), "varchar(255)", false},
		{textResult(`v.Set("credentials", "{\"foo\":\"bar\"}")`), `{"foo":"bar"}`, false},
		{textResult(`secret = '{"foo":"bar"}'`), `{"foo":"bar"}`, false},
		{structured(`{"token": "government"}`), "government", false},
		{toolCall(`{"token": "color.primary"}`), "color.primary", false},
		{structured(`{"password": "government"}`), "government", false},
		{textResult(`password = "government"`), "government", false},
		{toolCall(`{"password": "government"}`), "government", true},
		{toolCall(`{"element": "Password", "text": "government"}`), "government", true},
		{textResult(`password = "` + madeUp + `"`), madeUp, true},
		{structured(`{"key": "` + madeUp + `"}`), madeUp, true},
		{toolCall(`{"doc_token": "doxcnAJ9VRRJqVMYZ1MyKnavXWe"}`), "doxcnAJ9VRRJqVMYZ1MyKnavXWe", true},
	} {
		n := new(normalize.Normalizer)
		n.Scrub(c.first)
		if got := n.ScrubText("later, " + c.value + " again"); strings.Contains(got, c.value) == c.spreads {
			t.Errorf("after %s came %q", c.first, got)
		}
	}
	n := new(normalize.Normalizer)
	if got := n.ScrubText("a_password='one'\nb_password='two'\nb_password='three'\nc_password='two'"); got !=
		"a_password='<redacted:a_password>'\nb_password='<redacted:b_password>'\nb_password='<redacted:b_password.2>'\nc_password='<redacted:b_password>'" {
		t.Errorf("values and names are not one to one: %s", got)
	}
}

func TestGosTLSSourcesStay(t *testing.T) {
	files, _ := filepath.Glob(testkit.GoSources(t, "crypto", "tls", "*.go"))
	if len(files) == 0 {
		t.Fatal("Go's sources are not here")
	}
	n := new(normalize.Normalizer)
	for _, file := range files {
		data, _ := os.ReadFile(file)
		if got, places := n.Scrub(textResult(string(data))); places != nil && filepath.Base(file) != "example_test.go" { // it has a real key
			t.Errorf("%s changed: %s", file, lineWithMark.FindString(textOf(got)))
		}
	}
}

func TestFieldsOfForms(t *testing.T) {
	marked(t, toolCall,
		`{"element":"Password","ref":"e12","text":"«letmein»"}`, `{"text":"«letmein»","element":"Confirm password textbox"}`,
		`{"selector":"input[type=password]","value":"«letmein»"}`,
		`{"fields":[{"name":"Email","type":"textbox","value":"bob"},{"value":"«letmein»","name":"Password *","type":"textbox"}]}`,
		`{"element":"Password hint","text":"my dog"}`, `{"name":"password.txt","text":"hello"}`,
	)
	marked(t, textResult,
		`- textbox "Password" [ref=e12]: «let me in»`, `- textbox "Your password" [ref=e12]: "«a: b»"`, `uid=1_5 textbox "Password" focused value="«letmein»"`,
		"- textbox \"Password\" [ref=e4]:\n  - /placeholder: Required\n  - text: «letmein»\n- button \"Go\"",
		`await page.getByRole('textbox', { name: 'Password' }).fill('«letmein»');`, `page.fill('#password', '«letmein»')`,
		`<input value="«letmein»" type="password">`, "- textbox \"Password\" [ref=e12]\n- link \"Forgot password\": here",
	)
}

func TestOAuthValuesCookiesAndHeaders(t *testing.T) {
	marked(t, textResult,
		"https://app.example/callback?code=«»&state=1", "https://app.example/callback?state=1&code=«4/0Ab12»", "[back](https://a.example/#access_token=«abc»&token_type=bearer)",
		"grant_type=authorization_code&code=«»&code_verifier=«x"+madeUp+"»&client_secret=«abc»",
		"Cookie: theme=dark; sid=«abc123»; x=«»", "< set-cookie: session=«»; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT; HttpOnly",
		"curl -b 'sid=«»' -H \"Authorization: Token «»\" https://h", `document.cookie = "auth=«letmein»; path=/"`,
		".example.com\tTRUE\t/\tFALSE\t0\tsid\t«»\n", "Authorization: Digest «username=\"bob\", response=\"6629fae4\"»\nHost: h",
	)
	for _, wrap := range []func(string) normalize.JSON{structured, toolCall, textResult} {
		marked(t, wrap,
			`{"cookies":[{"value":"«»","name":"x","domain":"example.com"},{"name":"theme","value":"dark"}]}`, `[{"name":"x","value":"«»","httpOnly":true}]`,
			`{"cookies":{"sid":"«abc123»","lang":"en"}}`, `{"set-cookie":["sid=«»; Path=/"]}`, `{"headers":[["Accept","*/*"],["X-Api-Key","«abc»"]]}`,
			`{"rawHeaders":["Host","h","Cookie","sid=«»"]}`, `[["Authorization","Bearer «abc»"]]`, `["Authorization: Bearer «»"]`,
			`{"required":["password","email"]}`, `{"d":"«`+filler+`»","kty":"EC","x":"`+madeUp+madeUp+`"}`,
		)
	}
}

func TestJSONInATextIsAsStructuredContent(t *testing.T) {
	for _, value := range []string{
		`{"password":"x","a":{"value":"y","name":"API_KEY"},"argv":["--token","abc"],"n":{"secret":{"value":"` + madeUp + `"}}}`,
		`{"nextCursor":"` + jwt + `","inputSchema":{"properties":{"password":{"default":"x"}}},"id":"` + githubToken + `"}`,
		`{"pw":"hunter22"}`, `{"githubPat":"` + madeUp + `"}`, `{"deviceCode":"` + madeUp + `"}`, `{"client_assertion":"` + madeUp + `"}`, `{"Admin password":"x"}`,
		`{"selector":"#password-input, .x","value":"x"}`,
		`{"body":` + quote(`{"password":"a\"b"}`) + `,"note":"DB_PASSWORD=abc\nPORT=1"}`,
	} {
		want := scrubbed(new(normalize.Normalizer), structured(value)).Get("result", "structuredContent")
		if got := textOf(scrubbed(new(normalize.Normalizer), textResult(value))); got != string(want) || got == value {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
	const whole = `{"type":"account","id":"one"}`
	if got := textOf(scrubbed(mustNew(t, normalize.Rules{}, "APP_SECRET="+whole), textResult(whole))); got != "<redacted:APP_SECRET>" {
		t.Errorf("a secret that is JSON became %s", got)
	}
}

func TestPrivateKeysInTheirFormats(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 1)
	rsaKey, _ := rsa.GenerateKey(nil, 1024)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P256(), nil)
	edKey := ed25519.NewKeyFromSeed([]byte(madeUp + madeUp)) // its base64 has only letters and digits
	der := func(data []byte, _ error) string { return string(data) }
	for _, key := range []string{string(x509.MarshalPKCS1PrivateKey(rsaKey)), der(x509.MarshalECPrivateKey(ecKey)), der(x509.MarshalPKCS8PrivateKey(rsaKey)),
		der(x509.MarshalPKCS8PrivateKey(ecKey)), der(x509.MarshalPKCS8PrivateKey(edKey)), "openssh-key-v1\x00" + strings.Repeat(filler, 4)} {
		lines := wrap(b64(key), 64)
		armoured := func(kind string, headers map[string]string) string {
			return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: kind, Headers: headers, Bytes: []byte(key)})))
		}
		marked(t, textResult,
			"«"+armoured("OPENSSH PRIV"+"ATE KEY", nil)+"»\n", "«"+armoured("PGP PRIV"+"ATE KEY BLOCK", map[string]string{"Version": "1"})+"»",
			"«"+armoured("RSA PRIV"+"ATE KEY", map[string]string{"Proc-Type": "4,ENCRYPTED", "DEK-Info": "AES-128-CBC,3F17F5316E2BAC89"})+"»",
			"«---- BEGIN SSH2 ENCRYPTED PRIV"+"ATE KEY ----\nComment: \"key\"\n"+lines+"\n---- END SSH2 ENCRYPTED PRIV"+"ATE KEY ----»",
			"Public-Lines: 1\r\nAAAAB3Nza\r\n«Private-Lines: 4\r\n"+lines+"»\r\nPrivate-MAC: 00", "the key is «"+b64(key)+"».", "«"+lines+"»\n\nDone.",
			"«<RSAKeyValue><Modulus>AQAB</Modulus><D>"+b64(key)+"</D></RSAKeyValue>»",
		)
		const resource = `{"result":{"contents":[{"uri":"file:///k.der","blob":"%s"}]}}`
		if got := scrubbed(new(normalize.Normalizer), fmt.Appendf(nil, resource, b64(key))); string(got) != fmt.Sprintf(resource, b64("<redacted:private-key>")) {
			t.Errorf("a key's file became %s", got)
		}
	}
	marked(t, textResult, b64(der(x509.MarshalPKIXPublicKey(&rsaKey.PublicKey))), `The key is {"kty": "oct", "k": "«`+filler+`»"}.`,
		`if bytes.HasPrefix(b, "-----BEGIN PRIV`+`ATE KEY-----") { return parseUnencryptedPrivateKey(b) }`)
}

func TestABinaryFileIsNotChangedForAShape(t *testing.T) {
	png := b64("\x89PNG\r\n\x1a\n\x00")
	chance := "+AI" + "za" + filler[:35]
	for _, data := range []string{
		png + chance, png + strings.Repeat(filler, 9) + chance + "+AAA", "AAAA" + strings.Repeat(filler, 9) + chance + "+AAA" + filler,
		wrap(b64("\x00\x01 "+githubToken+" password='x' "+strings.Repeat("\xfe", 90)), 76), b64("ID3 tag is text: " + githubToken + " \x00\xff"),
	} {
		for _, message := range []normalize.JSON{
			normalize.JSON(`{"result":{"content":[{"type":"image","data":` + quote(data) + `}]}}`),
			normalize.JSON(`{"result":{"contents":[{"blob":` + quote(data) + `}]}}`), textResult("![](data:image/png;base64," + data + ")"), textResult(data),
		} {
			if got := scrubbed(new(normalize.Normalizer), message); string(got) != string(message) {
				t.Errorf("%s\nbecame %s", message, got)
			}
		}
	}
}

func TestADigestAndASizeFollowTheirFile(t *testing.T) {
	const text = "---\nname: deploy\n---\nexport DB_PASSWORD=letmein\nThen say hunter22.\n"
	entry := func(text string) string {
		return fmt.Sprintf(`{"size":%d,"uri":"skill://deploy/SKILL.md","digest":"sha256:%x"}`, len(text), sha256.Sum256([]byte(text)))
	}
	for key, spell := range map[string]func(string) string{"text": strings.Clone, "blob": b64} {
		n := new(normalize.Normalizer)
		stored := []normalize.JSON{
			normalize.JSON(`{"result":{"skills":[{"resources":[` + entry(text) + `,` + entry("other") + `]}]}}`),
			normalize.JSON(`{"result":{"contents":[{"uri":"skill://deploy/SKILL.md","` + key + `":` + quote(spell(text)) + `}]}}`),
		}
		want := strings.Replace(text, "letmein", "<redacted:DB_PASSWORD>", 1)
		for range 2 { // the second time, a password has shown itself later
			for known := -1; known != n.Known(); { // as a recorder does
				known = n.Known()
				stored[0], stored[1] = scrubbed(n, stored[0]), scrubbed(n, stored[1])
			}
			if list := stored[0].Get("result", "skills").Index(0).Get("resources"); string(list) != "["+entry(want)+","+entry("other")+"]" ||
				!stored[1].Get("result", "contents").Index(0).Get(key).Is(spell(want)) {
				t.Errorf("the listing is %s\nand the file %s", stored[0], stored[1])
			}
			n.Scrub(toolCall(`{"password":"hunter22"}`))
			want = strings.Replace(want, "hunter22", "<redacted:password>", 1)
		}
	}
	got := scrubbed(new(normalize.Normalizer), structured(string(ljson.Value(entry(text)).With("content", ljson.NewString(text))))).Get("result", "structuredContent")
	if content := got.Get("content").Str(); content == text || string(got.Without("content")) != entry(content) {
		t.Errorf("a file with its digest beside it became %s", got)
	}
}

func TestAShortPasswordInATextIsASuspect(t *testing.T) {
	for text, want := range map[string]int{"The NAS takes " + madeUp + " now.": 1, "id: " + madeUp: 0, "Use PBKDF2WithHmac and getElementsByTagNS2.": 0} {
		if got := new(normalize.Normalizer).Suspects(textResult(text)); len(got) != want {
			t.Errorf("%s: %v", text, got)
		}
	}
}

func TestAPlaceholderEndsWhereItsValueDoes(t *testing.T) {
	write := func(text string) normalize.JSON {
		return normalize.JSON(`{"method":"tools/call","params":{"name":"write","arguments":{"content":` + quote(text) + `}}}`)
	}
	const mark = "<redacted:password>"
	for _, tt := range []struct {
		stored, live string
		want         bool
	}{
		{"password: " + mark, "password: two words", true},
		{"password: " + mark, "password: x\nadmin: true", false},
		{"password=" + mark + "\nport=1", "password=x\nadmin=true\nport=1", false},
		{`password: "` + mark + `"`, "password: \"x\"\nadmin: \"true\"", false},
		{`password: "` + mark + `"`, "password: \"two\nlines\"", true},
		{"password: |\n  " + mark, "password: |\n  two\n  lines", true},
		{"KEY=" + mark, "KEY=-----BEGIN KEY-----\nAAAA\n-----END KEY-----", true},
		{"KEY=" + mark, "KEY={\n\"a\": 1\n}", true},
		{mark, "two\nlines", true},
	} {
		if _, got := new(normalize.Normalizer).Match(write(tt.stored), write(tt.live)); got != tt.want {
			t.Errorf("%q matches %q: %t", tt.live, tt.stored, got)
		}
	}
}

func TestSuspects(t *testing.T) {
	const value = "q7Zk2LmX9vRt4WbN8cYd"
	message := normalize.JSON(`{"result":{"content":[{"type":"text","text":"Use ` + value + ` é"},{"type":"text","text":` + quote(`[{"seed":"a`+value+`"}]`) + `},` +
		`{"type":"image","data":"` + strings.Repeat(value, 4) + `"}],"nextCursor":"` + value + `","structuredContent":{"rows":[{"x":"R#8k!Lt&zQ9^2p"}],"userId":"` + value + `",` +
		`"a":"0f8fad5b-d9cb-469f-a165-70867728950e da39a3ee5e6b4b0d3255bfef95601890afd80709 getElementsByTagNameNS2 assets/` + value + `.js"}}}`)
	want := []normalize.Suspect{
		{Pointer: "/result/content/0/text", Keep: "$.result.content[0][?length(@)==26]"},
		{Pointer: "/result/content/1/text", Redact: "$[*].seed", Keep: "$[*].seed"},
		{Pointer: "/result/structuredContent/rows/0/x", Redact: "$.result.structuredContent.rows[*].x", Keep: "$.result.structuredContent.rows[*].x"},
	}
	if got := new(normalize.Normalizer).Suspects(message); !slices.Equal(got, want) {
		t.Fatalf("\n got %q\nwant %q", got, want)
	}
	for i, s := range want {
		for _, rules := range []normalize.Rules{{Keep: []string{s.Keep}}, {Redact: []string{s.Redact}}}[:1+min(i, 1)] {
			n := mustNew(t, rules)
			if got := n.Suspects(scrubbed(n, message)); !slices.Equal(got, slices.Delete(slices.Clone(want), i, i+1)) {
				t.Errorf("%v left %q", rules, got)
			}
		}
	}
}
