package detect

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// command is a program that takes a credential after a flag whose name does not
// say so. The flags that do, such as --password, are read as any other name is.
type command struct {
	program string
	// After one of these flags comes a password, user:password, or cookies. The flag
	// "" stands for the program's name.
	password, account, cookies []string
	// With one of these flags, it reads the password from a pipe.
	piped []string
	// parting stands between the user and the password of an account, if ":" does not.
	parting string
	// joined: the password follows its flag with no blank.
	joined bool
}

var commands = []command{
	{program: "curl", account: []string{"-u", "--user", "-U", "--proxy-user"}, cookies: []string{"-b"}},
	{program: "mysql", password: []string{"-p"}, joined: true},
	{program: "mariadb", password: []string{"-p"}, joined: true},
	{program: "mongo", password: []string{"-p"}},
	{program: "sshpass", password: []string{"-p"}},
	{program: "login", password: []string{"-p"}, piped: []string{"--password-stdin"}}, // of docker, podman, helm, az and oc
	{program: "sqlcmd", password: []string{"-P"}},
	{program: "redis-cli", password: []string{"-a"}},
	{program: "ConvertTo-SecureString", password: []string{"", "-String"}},
	{program: "ldap", password: []string{"-w"}},
	{program: "smbclient", account: []string{"-U", "--user"}, parting: "%"},
	{program: "sqlplus", account: []string{"", "-S", "-s", "-L"}, parting: "/"},
	{program: "expdp", account: []string{""}, parting: "/"},
	{program: "impdp", account: []string{""}, parting: "/"},
	{program: "sudo", piped: []string{"-S"}},
	{program: "chpasswd", piped: []string{""}, parting: ":"},
}

// command reads the words of the command line whose program starts at i.
func (r *Reader) command(i int) {
	const longest = 4 << 10
	text := r.Text
	if i < r.commanded || chars.IsAt(text, i-1, chars.Word) {
		return
	}
	for _, c := range commands {
		start := chars.Forward(text, i, chars.Word)
		if !chars.HasAt(text, i, c.program) {
			continue
		}
		if len(c.piped) > 0 {
			r.echoed(c, i)
		}
		if !chars.IsAt(text, start, chars.Blank) || len(c.password)+len(c.account) == 0 {
			continue
		}
		flag, around := "", r.openQuote(i)
		for start < i+longest {
			if start = chars.Forward(text, start, chars.Blank); prefixAt(text, start, "\\\n", "\\\r\n") > 0 {
				start = r.nextLine(start)
				continue
			}
			joined := c.joined && chars.HasAt(text, start, c.password[0])
			if joined {
				flag, start = c.password[0], start+len(c.password[0])
			}
			v, quoted := r.quoted(start)
			if !quoted {
				v = literal{span: span{start, r.wordEnd(start)}, after: r.wordEnd(start)}
				if end := bytes.IndexByte(text[start:v.end], around); around != 0 && end >= 0 {
					v.end, v.after = start+end, start
				}
			}
			if v.end > v.start && (quoted || !anyAt(text, start, "-|&") || Generated(text[v.start:v.end])) {
				r.argument(c, flag, v)
			}
			if v.after == start && !joined || oneOf(string(text[v.start:v.end]), "|", "&&", "ssh", "scp") {
				break
			}
			flag, start = string(text[v.start:min(v.end, v.start+maxName)]), max(v.after, v.end)
		}
		r.commanded = start
	}
}

// argument takes the word that follows a flag, if that gives a credential.
func (r *Reader) argument(c command, flag string, v literal) {
	word := r.Text[v.start:v.end]
	switch {
	case oneOf(flag, c.cookies...):
		r.takeCookies([]byte("cookie"), v.span)
		return
	case oneOf(flag, c.account...):
		if host := bytes.LastIndexByte(word, '@'); c.parting == "/" && host >= 0 { // scott/x@db
			word, v.end = word[:host], v.start+host
		}
		user, password, _ := bytes.Cut(word, []byte(cmp.Or(c.parting, ":")))
		if len(user) == 0 && c.parting != "" { // sqlplus /nolog
			return
		}
		if len(password) == 0 && LooksLikeKey(user) { // a key in the user's place
			r.take(Find{Start: v.start, End: v.start + len(user), Name: "token"})
		}
		if v.start = v.end - len(password); isExample(user, password) {
			return
		}
	case !oneOf(flag, c.password...), chars.MadeOf(bytes.ReplaceAll(word, []byte(":"), nil), chars.Digit), isVariable(word) && !Generated(word): // a port, or a stand-in
		return
	}
	r.takeAhead(name{word: []byte("password"), grade: Certain}, v)
}

// echoed reads the word that echo pipes into the program at i, if that takes it for
// a password: echo 'root:x' | chpasswd.
func (r *Reader) echoed(c command, i int) {
	lead := r.before(i)
	pipe := bytes.LastIndexByte(lead, '|')
	echo := bytes.LastIndex(lead[:max(0, pipe)], []byte("echo "))
	if echo < 0 || !slices.ContainsFunc(c.piped, func(flag string) bool { return flag == "" || containsAny(r.after(i), " "+flag) }) {
		return
	}
	start, pipe := i-len(lead)+echo+len("echo "), i-len(lead)+pipe
	start += prefixAt(r.Text, start, "-n ")
	v, quoted := r.quoted(start)
	if !quoted {
		end := max(start, min(r.wordEnd(start), pipe))
		v = literal{span: span{start, end}, after: end}
	}
	if chars.Forward(r.Text, v.after, chars.Blank) != pipe {
		return
	}
	if c.parting != "" {
		_, password, _ := bytes.Cut(r.Text[v.start:v.end], []byte(c.parting))
		v.start = v.end - len(password)
	}
	r.takeAhead(name{word: []byte("password"), grade: Certain}, v)
}
