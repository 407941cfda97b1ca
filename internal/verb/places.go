package verb

import (
	"os"
	"path/filepath"

	"github.com/mcpreel/mcpreel/internal/config"
	"github.com/mcpreel/mcpreel/internal/transport/target"
	"github.com/mcpreel/mcpreel/normalize"
)

// surroundings returns the folders of this process, which a server that it starts shares.
func surroundings(cassettePath string) normalize.Surroundings {
	s := normalize.Surroundings{Project: projectOf(cassettePath), Temp: os.TempDir(), Env: os.Environ()}
	s.Dir, _ = os.Getwd()
	s.Home, _ = os.UserHomeDir()
	return s
}

// projectOf returns the nearest folder above a cassette that is a git checkout or has
// settings, or "".
func projectOf(cassettePath string) string {
	dir, err := filepath.Abs(filepath.Dir(cassettePath))
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, name := range [...]string{".git", config.FileName} {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return dir
			}
		}
	}
	return ""
}

// LearnPlaces tells n the folders and ports that the server would be given, for a replay
// that does not start it. A profile that cannot be read here gives none.
func (c *Common) LearnPlaces(n *normalize.Normalizer) {
	spec := target.Spec{Args: c.Server.Command}
	if c.Server.URL != nil {
		spec.URL = *c.Server.URL
	} else if c.Server.Name != nil {
		spec, _ = c.Find(*c.Server.Name, c.Server.Near)
	}
	n.LearnPlaces(spec.Surroundings())
}
