package verb

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/normalize"
)

// Settings say which mcpreel.yaml applies, and what is added to it.
type Settings struct {
	// File is the settings file; "" means the nearest to the cassette.
	File  string
	Rules normalize.Rules
	// NotExact turns off the file's "exact".
	NotExact bool
	// NotPersonal turns off its "redact-personal".
	NotPersonal bool
}

// Loaded are the settings of one cassette.
type Loaded struct {
	File *config.Config
	Vars map[string]string
	// Normalizer knows the secrets in our environment.
	Normalizer *normalize.Normalizer
}

// Load reads the settings for a cassette, or with "" for the working directory.
func (s Settings) Load(cassettePath string) (Loaded, error) {
	file, err := config.For(s.File, cassettePath)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; check the name of the settings file", err)
	}
	if err != nil {
		return Loaded{}, err
	}
	rules, err := file.Rules(s.Rules)
	if err != nil {
		return Loaded{}, err
	}
	rules.Exact = rules.Exact && !s.NotExact
	rules.RedactPersonal = rules.RedactPersonal && !s.NotPersonal
	n, err := normalize.New(rules)
	if err != nil {
		return Loaded{}, err
	}
	n.LearnEnv(os.Environ())
	n.LearnPlaces(surroundings(cassettePath))
	return Loaded{file, rules.Vars, n}, nil
}
