package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/normalize"
)

// settingsGroup says which settings a verb takes as flags, besides --config. The
// file's rules apply whichever they are.
type settingsGroup int

const (
	settingsSecrets  settingsGroup = 1 << iota // --secret-env, --redact, --redact-personal, --keep, --var
	settingsVolatile                           // --volatile, --volatile-pattern, --exact
	settingsMatching                           // --ignore
	// settingsRecord and settingsReplay add no flag. They let that section of the
	// file set the verb's own flags.
	settingsRecord
	settingsReplay

	settingsRules = settingsSecrets | settingsVolatile | settingsMatching
)

// settingsFlags are the flags that mcpreel.yaml can stand in for.
type settingsFlags struct {
	verb.Settings
	cmd    *cobra.Command
	groups settingsGroup
	vars   []string
}

// addSettingsFlags gives a verb --config and the flags of the groups.
func addSettingsFlags(cmd *cobra.Command, groups settingsGroup) *settingsFlags {
	s := &settingsFlags{cmd: cmd, groups: groups}
	flags := cmd.Flags()
	flags.StringVar(&s.File, "config", "", "read settings from `FILE` (default: the nearest mcpreel.yaml at or above the cassette)")
	if groups&settingsSecrets != 0 {
		flags.StringArrayVar(&s.Rules.SecretEnv, "secret-env", nil, "treat the value of the environment variable `NAME` as a secret (repeatable)")
		flags.StringArrayVar(&s.Rules.Redact, "redact", nil, "treat the values at `JSONPATH` as secrets (repeatable)")
		flags.BoolVar(&s.Rules.RedactPersonal, "redact-personal", false, "replace mail addresses, phone numbers and card numbers by stand-ins")
		flags.StringArrayVar(&s.Rules.Keep, "keep", nil, "never redact the values at `JSONPATH` (repeatable)")
		flags.StringArrayVar(&s.vars, "var", nil, "with `NAME=VALUE`, a cassette's <var:NAME> stands for VALUE (repeatable)")
	}
	if groups&settingsVolatile != 0 {
		flags.StringArrayVar(&s.Rules.Volatile, "volatile", nil, "the values at `JSONPATH` differ from run to run (repeatable)")
		flags.StringArrayVar(&s.Rules.VolatilePatterns, "volatile-pattern", nil, "text that matches `REGEXP` differs from run to run (repeatable)")
		flags.BoolVar(&s.Rules.Exact, "exact", false, "take ids and times as they come, with no renaming")
	}
	if groups&settingsMatching != 0 {
		flags.StringArrayVar(&s.Rules.Ignore, "ignore", nil, "leave `JSONPATH`, relative to params, out of matching (repeatable)")
	}
	beforeRun(cmd, s.read)
	return s
}

// load reads the settings for a cassette, or with "" for the working directory.
// It sets the verb's flags that the file has values for, so call it before
// reading those. It returns the variables, and a Normalizer that knows the secrets
// in our environment.
func (s *settingsFlags) load(cassettePath string) (vars map[string]string, _ *normalize.Normalizer, _ error) {
	loaded, err := s.Load(cassettePath)
	if err == nil {
		err = s.setFlags(loaded.File)
	}
	return loaded.Vars, loaded.Normalizer, err
}

// warnOfUnsetSecrets points out a mistyped --secret-env, which would protect
// nothing. A replay has no need of the value, and a named server may bring its own.
func (s *settingsFlags) warnOfUnsetSecrets() {
	for _, name := range s.Rules.SecretEnv {
		if os.Getenv(name) == "" && s.groups&settingsReplay == 0 && !s.cmd.Flags().Changed("server") {
			warn("a variable that --secret-env names is not set, so its value cannot be redacted; give the variable's name, with no $")
			return
		}
	}
}

// read completes the settings from the flags.
func (s *settingsFlags) read() error {
	s.Rules.Vars = map[string]string{}
	for _, pair := range s.vars {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("--var %s has no value; write --var NAME=VALUE", pair)
		}
		if earlier, repeated := s.Rules.Vars[name]; repeated && earlier != value {
			return fmt.Errorf("--var %s is given two values; keep one", name)
		}
		s.Rules.Vars[name] = value
	}
	// Also where the verb turns out to need no setting.
	if _, err := os.Stat(s.File); s.File != "" && errors.Is(err, fs.ErrNotExist) {
		_, err = s.Load("")
		return err
	}
	s.NotExact = s.cmd.Flags().Changed("exact") && !s.Rules.Exact
	s.NotPersonal = s.cmd.Flags().Changed("redact-personal") && !s.Rules.RedactPersonal
	s.warnOfUnsetSecrets()
	return nil
}

// setFlags gives the file's values to the flags that the command line left out.
func (s *settingsFlags) setFlags(file *config.Config) error {
	var settings []config.Setting
	if s.groups&settingsRecord != 0 {
		settings = append(settings, file.Record...)
	}
	if s.groups&settingsReplay != 0 {
		settings = append(settings, file.Replay...)
	}
	for _, setting := range settings {
		flag := s.cmd.Flags().Lookup(setting.Flag)
		if flag == nil || flag.Changed {
			continue
		}
		for _, value := range setting.Values {
			if err := s.cmd.Flags().Set(setting.Flag, value); err != nil {
				return fmt.Errorf("%s: %w", setting.Where, err)
			}
		}
	}
	return nil
}
