package oauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
	"github.com/mcpreel/mcpreel/internal/file/textfile"
)

// EnvTokenFile is the variable that names the store.
const EnvTokenFile = "MCPREEL_TOKEN_FILE"

const (
	storeVersion = 1
	// lockTimeout outlasts the token request of another process that holds the lock.
	lockTimeout = 3 * RequestTimeout
)

// login is one server's tokens, with all that it takes to renew them.
type login struct {
	Resource      string    `json:"resource"`
	Issuer        string    `json:"issuer"`
	TokenEndpoint string    `json:"tokenEndpoint"`
	Grant         string    `json:"grant"`
	ClientID      string    `json:"clientId"`
	ClientSecret  string    `json:"clientSecret,omitempty"`
	AuthMethod    string    `json:"authMethod"`
	Scopes        []string  `json:"scopes,omitempty"`
	AccessToken   string    `json:"accessToken"`
	RefreshToken  string    `json:"refreshToken,omitempty"`
	Expiry        time.Time `json:"expiry,omitzero"`
	// IdP is the login at the identity provider, in the enterprise flow. Only it
	// has an IDToken; it has no Resource, and its AccessToken is the last ID-JAG.
	IdP     *login `json:"idp,omitempty"`
	IDToken string `json:"idToken,omitempty"`
	// Flags are those of the login command that would be needed again.
	Flags []string `json:"flags,omitempty"`
}

// secrets returns the credentials that l holds. Some may be empty.
func (l *login) secrets() []string {
	if l == nil {
		return nil
	}
	return append(l.IdP.secrets(), l.AccessToken, l.RefreshToken, l.IDToken, l.ClientSecret)
}

// logins are keyed by the canonical address of the server that was logged in to.
type logins map[string]login

// find returns the login made at server, else the one for the nearest resource
// that covers it.
func (all logins) find(server address) (key string, ok bool) {
	if _, ok := all[server.String()]; ok {
		return server.String(), true
	}
	longest := -1
	for other, l := range all {
		resource, err := parseAddress(l.Resource)
		if n := len(resource.path); err == nil && resource.covers(server) && (n > longest || n == longest && other < key) {
			key, longest = other, n
		}
	}
	return key, longest >= 0
}

type storeFile struct {
	Version int    `json:"mcpreelTokens"`
	Logins  logins `json:"logins"`
}

// store is the path of the token file.
type store string

func userStore() (store, error) {
	if path := os.Getenv(EnvTokenFile); path != "" {
		return store(path), nil
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no folder for tokens: %w; name a file in %s", err, EnvTokenFile)
	}
	return store(filepath.Join(dir, "mcpreel", "tokens.json")), nil
}

// read returns the logins. A missing or empty file has none. No error quotes the
// file's content.
func (s store) read() (logins, error) {
	data, err := os.ReadFile(string(s))
	if err == nil && len(data) > 0 {
		data, err = textfile.Decode(string(s), data)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), err == nil && len(bytes.TrimSpace(data)) == 0:
		return logins{}, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read the token store: %w", err)
	}
	file := storeFile{Logins: logins{}}
	err = json.Unmarshal(data, &file)
	syntax, damaged := errors.AsType[*json.SyntaxError](err)
	switch {
	case damaged:
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: the token store is not valid JSON; restore it, or delete it and log in again", s, line)
	case file.Version > storeVersion:
		return nil, fmt.Errorf("%s: the token store has format %d; upgrade mcpreel", s, file.Version)
	case err != nil, file.Version != storeVersion, file.Logins == nil:
		return nil, fmt.Errorf("%s: not a token store of mcpreel; move it away, or name another file in %s", s, EnvTokenFile)
	}
	return file.Logins, nil
}

// update reads, edits and rewrites the store under a lock that processes share.
// If edit fails, the file stays as it was.
func (s store) update(ctx context.Context, edit func(logins) error) error {
	path := atomicfile.Resolve(string(s))
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return s.unwritable(errors.New("it is not a regular file"))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return s.unwritable(err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return s.unwritable(err)
	}
	defer lock.Unlock()

	all, err := s.read()
	if err != nil {
		return err
	}
	// A refresh spends the old token, so know first that the new one can be kept.
	if err := s.write(all); err != nil {
		return err
	}
	if err := edit(all); err != nil {
		return err
	}
	return s.write(all)
}

func (s store) write(all logins) error {
	if len(all) == 0 {
		return nil // a login that fails leaves no file
	}
	data, err := json.MarshalIndent(storeFile{storeVersion, all}, "", "  ")
	if err == nil {
		// The new file takes the old one's mode, which a CI step may have left open.
		if err = os.Chmod(string(s), 0o600); err == nil || errors.Is(err, fs.ErrNotExist) {
			err = atomicfile.Write(string(s), append(data, '\n'), 0o600)
		}
	}
	if err != nil {
		return s.unwritable(err)
	}
	return nil
}

func (s store) unwritable(cause error) error {
	return fmt.Errorf("cannot write the token store %s: %w; name a file in a writable folder in %s", s, cause, EnvTokenFile)
}
