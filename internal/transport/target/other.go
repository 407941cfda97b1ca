package target

import (
	"fmt"
	"sync"
)

// AsOther returns the server at a URL as a second identity reaches it: with the bearer
// token in a variable, and with no cookie of the first. flag is for errors.
func (t *Target) AsOther(variable, flag string) (*Target, error) {
	if t.URL == nil {
		return nil, fmt.Errorf("%s is for a server at a URL, and this one is a command; leave it out", flag)
	}
	token, err := lookupEnv(variable, flag)
	if err != nil {
		return nil, err
	}
	other := &Target{URL: t.URL, Warn: t.Warn, normalizer: t.normalizer, header: t.header.Clone(), plain: t.plain}
	other.header.Del("Cookie")
	other.header.Set("Authorization", bearer(token))
	if other.header.Get("Authorization") == t.header.Get("Authorization") {
		return nil, fmt.Errorf("%s gives the token that the first identity has; give that of another user", flag)
	}
	t.normalizer.LearnHeader("Authorization", bearer(token))
	other.authorized = sync.OnceValues(other.authorize)
	return other, checkHeader(other.header)
}
