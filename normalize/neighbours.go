package normalize

import (
	"bytes"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/normalize/internal/detect"
)

// This file finds the values of JSON that a neighbour gives away, and not their
// own key: {"name": "API_KEY", "value": X}, {"element": "Password", "text": X},
// ["Authorization", X].

// member is a string or a number of an object, with its key.
type member struct {
	key []byte
	v   JSON
}

// neighbours is what the members of one object say of each other.
type neighbours struct {
	name    JSON // of a pair, a header or a cookie
	field   JSON // the label of a form's field, or a selector for it
	kind    JSON
	digest  JSON
	control bool // it has a reference to an element of a page
	cookie  bool // it has an attribute that only cookies have
	webKey  bool
}

// note takes in a member, and reports whether what it is depends on the others,
// some of which may come after it.
func (o *neighbours) note(key []byte, v JSON) (depends bool) {
	switch string(key) {
	case "name", "key", "Name", "Key", "header":
		o.name = v
	case "element", "selector", "label", "locator", "field", "placeholder", "xpath":
		if !o.field.Exists() || detect.NamesPassword(v) {
			o.field = v
		}
	case "type", "inputType":
		o.kind = v
	case "ref", "uid", "target":
		o.control = true
	case "httpOnly", "sameSite":
		o.cookie = true
	case "kty":
		o.webKey = true
	case "digest", "sha256", "hash", "checksum":
		o.digest = v
		return true
	case "size":
		return true
	case "value", "Value", "text", "keys":
		return v.Kind() == ljson.String
	default:
		return v.Kind() == ljson.String && detect.IsPrivateMember(key)
	}
	return false
}

// locationOf returns the location of a member of the object at p.
func (o *neighbours) locationOf(m member, p location) location {
	inner := p.enter(m.key, m.v)
	if m.v.Kind() != ljson.String {
		return inner
	}
	name, isValue := leafText(o.name), bytes.EqualFold(m.key, []byte("value"))
	switch {
	case detect.IsPrivateMember(m.key):
		if o.webKey {
			inner.key, inner.grade = []byte("private-key"), detect.Certain
		}
	case isValue && (o.cookie || detect.IsCookieName(p.key)) && o.name.Exists():
		if detect.IsSecretCookie(name, decodeString(m.v)) {
			inner.key, inner.grade = []byte("Cookie"), detect.Certain
		}
	case isValue && detect.GradeOf(name) > detect.Faint:
		inner.key = name
		if madeOf(name, upperCase|digit|underscore) {
			inner.grade = detect.GradeOfSetting(string(name))
		}
	case !isValue && string(m.key) != "text" && string(m.key) != "keys":
	case o.field.Exists() && (p.sent || isValue) && detect.NamesPassword(o.field), o.kind.Is("password") && (isValue || p.sent),
		(o.control || o.kind.Is("textbox")) && detect.NamesPassword(name):
		inner.key, inner.grade = []byte("password"), detect.Certain
	case isValue && detect.GradeOf(p.key) > detect.Faint: // {"password": {"value": "..."}}
		inner.key, inner.grade = p.key, detect.Possible
	}
	return inner
}

// isCookieField reports whether a key is that of a part of a cookie, and not a
// cookie's own name.
func isCookieField(key []byte) bool {
	return oneOf(string(key), "name", "key", "domain", "path", "expires", "url", "sameSite", "comment", "description", "version", "resolved", "integrity")
}

// following returns the location of the string v, which is element i of the array at
// p and comes after the string previous.
func (p location) following(previous, v JSON, i int) location {
	name := bytes.TrimLeft(previous[1:len(previous)-1], "-")
	grade := detect.GradeOf(name)
	switch {
	case grade == detect.Innocent || !madeOf(name, wordChar) || hasAt(v, 0, `"--`):
	case hasAt(previous, 0, `"--`):
		p.key, p.grade = name, detect.GradeOfSetting(string(name))
	case i%2 == 0:
	case bytes.Contains(bytes.ToLower(p.key), []byte("header")), detect.IsCookieName(name) && bytes.IndexByte(v, '=') > 0, detect.AfterScheme(v[1:]) > 0:
		p.key = name
	case grade > detect.Faint: // it may be the next item of a list of names
		p.key, p.grade = name, detect.Possible
	}
	return p
}
