package detect

import (
	"bytes"
	"strings"

	"github.com/mcpreel/mcpreel/normalize/internal/chars"
)

// This file finds the secrets in addresses and in cookies.

// address finds the password, or the token in the user's place, in the authority
// that starts at start.
func (r *Reader) address(start int) {
	const longest = 8 << 10
	text := r.Text
	if host := chars.Forward(text, start, chars.Word|chars.Dot); !anyAt(text, host, ":@%+") && chars.IsAt(text, host, chars.PlusOrSlash|chars.Blank|chars.Quote) {
		return // as most have no user
	}
	colon, at := userInfo(text[:min(len(text), start+longest)], start)
	if at < 0 || chars.HasAt(text, at, "@sha256:") {
		return
	}
	if user := runEnd(text, start, chars.Word); !r.ShapesOnly && user-start >= LeastToken && chars.EndsIn(text[:start], "https://") &&
		prefixAt(text, user, "@", ":@", ":x-oauth-basic@") > 0 { // as git and Sentry take it
		if _, shaped := shapeAt(text, start); shaped != user && Generated(text[start:user]) {
			r.take(Find{Start: start, End: user, Name: "token"})
		}
		return
	}
	if colon < 0 || at <= colon+1 {
		return
	}
	user, password := text[start:colon], r.Memory.Unescape('%', text[colon+1:at])
	example := r.ShapesOnly && !MayBeGenerated(password) || isExample(user, password)
	port := chars.IsAt(password, 0, chars.Digit) && anyAt(password, chars.Forward(password, 0, chars.Digit), ",;')") && !Generated(password[chars.Forward(password, 0, chars.Digit)+1:]) // host:80,me@example.com
	if !IsStandIn(password) && !isTemplate(text[colon+1:at]) && !port && (!example || r.Memory.Knows(password)) {
		r.take(Find{Start: colon + 1, End: at, Name: "password", Value: password, User: user, Sent: !chars.MadeOf(password, chars.Letter)})
		r.taken = at
	}
}

// isExample is true of user:password, as documents write it.
func isExample(user, password []byte) bool {
	return oneOf(lower(password), "password", "pass", "passwd", "pwd", "pw") && oneOf(lower(user), "user", "username", "login", "name", "") ||
		string(user) == "foo" && string(password) == "bar"
}

// userInfo returns the offsets of the ":" and the "@" around a URL's password, or
// -1. People leave a / ? or # in a password unescaped, so those end the authority
// only where what came before could be a host and port.
func userInfo(text []byte, start int) (colon, at int) {
	colon, at = -1, -1
	for i := start; i < len(text) && text[i] > ' ' && !anyAt(text, i, "\"`\\"); i++ {
		switch text[i] {
		case ':':
			if colon < 0 && at < 0 {
				colon = i
			} else if chars.HasAt(text, i, "://") {
				return colon, at
			}
		case '@':
			if chars.IsAt(text, i+1, chars.Alnum|chars.Underscore) || anyAt(text, i+1, "[/$<{%") {
				at = i
			}
		case '<', '>', '[', '/', '?', '#':
			host := at >= 0 && at+1 < i && chars.MadeOf(bytes.ReplaceAll(text[at+1:i], []byte(":"), nil), chars.Word|chars.Dot) && (text[i] == '/' || oddness(text[at+1:i]) <= 0)
			if colon < 0 || host || chars.HasAt(text, i, "</") || chars.HasAt(text, i, "<redacted:") || at < 0 && isPort(text[colon+1:i]) || text[i-1] == ':' && text[i] == '/' {
				return colon, at
			}
		}
	}
	return colon, at
}

// isPort is true of 8080, and of what stands for it: PORT, ${port}, 1,b:2.
func isPort(text []byte) bool {
	return len(text) > 1 && (chars.MadeOf(text, chars.Digit) || string(text) == "port" || string(text) == "PORT" || IsStandIn(text) || isTemplate(text) ||
		chars.IsAt(text, 0, chars.Digit) && bytes.ContainsAny(text, ",") && chars.IsAt(text, len(text)-1, chars.Digit))
}

// driverAddress finds the password in user:password@tcp(host), which Go's MySQL
// driver takes. The "@" is at i.
func (r *Reader) driverAddress(at int) {
	if prefixAt(r.Text, at, "@tcp(", "@unix(") == 0 {
		return
	}
	lead := r.before(at)
	start := bytes.LastIndexAny(lead, " \t") + 1
	quote := r.openQuote(at)
	for i := len(lead) - 1; quote != 0 && i >= start; i-- {
		if lead[i] == quote && !chars.HasAt(lead, i-1, `\`) {
			start = i + 1
		}
	}
	if name := chars.Forward(lead, start, chars.Word|chars.Dot); chars.HasAt(lead, name, "=") || chars.HasAt(lead, name, "://") {
		start = name + prefixAt(lead, name, "=", "://")
	}
	colon := chars.Forward(lead, start, chars.Word|chars.Dot)
	if password := lead[min(len(lead), colon+1):]; chars.HasAt(lead, colon, ":") && !IsStandIn(password) && !isTemplate(password) && !isExample(lead[start:colon], password) {
		r.take(Find{Start: at - len(password), End: at, Name: "password", User: lead[start:colon], Sent: !chars.MadeOf(password, chars.Letter)})
	}
}

// passwordFile finds the password in a line of PostgreSQL's .pgpass, which is
// host:5432:database:user:password. The first colon is at i.
func (r *Reader) passwordFile(i int) {
	fields := bytes.SplitN(r.after(i), []byte(":"), 5)
	if lead := r.before(i); len(fields) == 5 && chars.MadeOf(fields[1], chars.Digit) && len(lead) > 0 && chars.MadeOf(bytes.Trim(lead, "*"), chars.Word|chars.Dot) &&
		chars.MadeOf(bytes.Trim(fields[2], "*"), chars.Word) && chars.MadeOf(bytes.Trim(fields[3], "*"), chars.Word|chars.Dot) && !chars.IsAt(fields[3], 0, chars.Digit) && !IsStandIn(fields[4]) {
		r.take(Find{Start: r.lineEnd(i) - len(fields[4]), End: r.lineEnd(i), Name: "password"})
	}
}

// parameter reads NAME=x in the query or the fragment of an address.
func (r *Reader) parameter(n name) bool {
	text, start := r.Text, n.end+1
	if !chars.HasAt(text, n.end, "=") || chars.HasAt(text, start, "=") {
		return false
	}
	lead := r.before(n.start)
	if !chars.EndsIn(lead, "?", "&", "#", "&amp;") || chars.EndsIn(lead, "&&", " &", " ?") ||
		chars.EndsIn(lead, "#") && !chars.IsAt(lead, len(lead)-2, chars.Alnum|chars.PlusOrSlash) {
		return false
	}
	end := start
	for end < len(text) && text[end] > ' ' && !anyAt(text, end, "&\"'`<>\\") {
		end++
	}
	r.named = max(r.named, end-reach)
	if bytes.ContainsAny(lead, "([") { // a link of Markdown
		for anyAt(text, end-1, ")].,") {
			end--
		}
	}
	if chars.HasAt(text, end, "<") && holdsMark(r.after(end)) {
		return true
	} else if !chars.HasAt(text, end, "&") {
		end = max(start, chars.Backward(text, end, chars.Dot))
	}
	value := r.Memory.Unescape('%', text[start:end])
	if n.grade < Possible && r.grantsAccess(n, value) {
		n.grade = Likely
	}
	if IsSecret(n.grade, n.word, value) && !isExpression(value) || r.knows(n, value) {
		r.take(Find{Start: start, End: end, Name: string(n.word), Value: value})
	}
	return true
}

// grantsAccess reports whether a parameter with an everyday name lets anyone use
// an address. A signature with no expiry near it is more often a public one, as of
// a payment, and a code with no sign of OAuth is a country's or a product's.
func (r *Reader) grantsAccess(n name, value []byte) bool {
	const around = 1 << 10
	near := r.Text[max(0, n.start-around):min(len(r.Text), n.end+around)]
	switch word := lower(n.word); word {
	case "key":
		return r.Setting
	case "sig", "signature":
		return r.Setting || containsAny(near, "?se=", "&se=", ";se=", "xpires=")
	case "code":
		return LooksLikeKey(value) || containsAny(r.before(n.start), "callback", "auth", "grant_type=", "state=", "redirect") || containsAny(r.after(n.end), "state=", "redirect_uri=")
	case "samlresponse", "assertion":
		return Generated(value)
	default:
		return strings.HasPrefix(word, "x-") && strings.HasSuffix(word, "-signature")
	}
}

// IsCookieName is true of Cookie, Set-Cookie and cookies.
func IsCookieName(word []byte) bool {
	return len(word) >= len("cookie") && (word[len(word)-3]|0x20 == 'k' || word[len(word)-4]|0x20 == 'k') && strings.HasSuffix(strings.TrimSuffix(lower(word), "s"), "cookie")
}

// Cookies returns the secret values in a Cookie or Set-Cookie header of that name.
// ok is false if the name is another, or the header holds no cookie.
func Cookies(name, header []byte) (finds []Find, ok bool) {
	if !IsCookieName(name) || !chars.IsAt(header, 0, chars.Word) || !chars.HasAt(header, chars.Forward(header, 0, chars.Word|chars.Dot), "=") {
		return nil, false
	}
	start := 0
	for _, pair := range bytes.Split(header, []byte(";")) {
		cookie, value, _ := bytes.Cut(pair, []byte("="))
		from := start + len(pair) - len(bytes.TrimLeft(value, `" `))
		start += len(pair) + 1
		value = bytes.Trim(value, `" `)
		if !oneOf(lower(bytes.TrimSpace(cookie)), "path", "domain", "expires", "max-age", "samesite", "comment", "version", "priority") && IsSecretCookie(cookie, value) {
			finds = append(finds, Find{Start: from, End: from + len(value), Name: "Cookie", Value: value})
		}
	}
	return finds, true
}

// IsSecretCookie reports whether a cookie may be a credential, as theme=dark is
// not.
func IsSecretCookie(name, value []byte) bool {
	if IsStandIn(value) || isTemplate(value) || holdsMark(value) || len(name) > maxName || chars.HasAt(value, 0, "'") {
		return false
	}
	return Generated(value) || len(value) >= 12 && isUnwordy(value) || len(value) >= 6 && containsAny([]byte(lower(name)), "sess", "sid", "auth", "token")
}

// cookies reads the cookies that follow Cookie:, --cookie and the like.
func (r *Reader) cookies(n name) bool {
	text := r.Text
	start := chars.Forward(text, n.end+prefixAt(text, n.end, `"`, "'"), chars.Blank)
	start = chars.Forward(text, start+prefixAt(text, start, "=>", ":", "=", ","), chars.Blank)
	start += prefixAt(text, start, "[")
	if start == n.end {
		return false
	}
	v, ok := r.quoted(start)
	if !ok {
		if !bytes.ContainsAny(text[n.end:start], ":=") && text[n.from] != '-' {
			return false
		}
		v.span = span{start, r.stringEnd(n, start)}
	}
	return r.takeCookies(n.word, v.span)
}

func (r *Reader) takeCookies(name []byte, header span) bool {
	finds, ok := Cookies(name, r.Text[header.start:header.end])
	for _, f := range finds {
		f.Start, f.End = f.Start+header.start, f.End+header.start
		r.take(f)
	}
	if ok {
		r.named = max(r.named, header.end)
	}
	return ok
}

// cookieFile finds the value in a line of the file that curl and wget keep cookies
// in: a domain, TRUE, a path, FALSE, a time, a name and a value, with tabs between.
func (r *Reader) cookieFile(i int) {
	if fields := bytes.SplitN(r.after(i+1), []byte("\t"), 6); len(fields) == 6 && chars.HasAt(fields[1], 0, "/") && chars.MadeOf(fields[3], chars.Digit) {
		if start, end := i+1+len(r.after(i+1))-len(fields[5]), r.lineEnd(i); IsSecretCookie(fields[4], r.Text[start:end]) {
			r.take(Find{Start: start, End: end, Name: "Cookie"})
		}
	}
}
