package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Find returns the suites that paths name, each once. A folder stands for the
// files below it that end in .test.yaml or .test.yml.
func Find(paths []string) (found []string, err error) {
	for _, path := range paths {
		files := []string{path}
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s: %w; check the name, or write a first suite with `mcpreel init`", path, fs.ErrNotExist)
		case err == nil && info.IsDir():
			if files, err = suitesBelow(path); err != nil {
				return nil, err
			}
		}
		for _, file := range files {
			if file = filepath.Clean(file); !slices.Contains(found, file) {
				found = append(found, file)
			}
		}
	}
	return found, nil
}

func suitesBelow(dir string) (files []string, err error) {
	root := dir + string(filepath.Separator) // so that a link to a folder is entered
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".")):
			return filepath.SkipDir
		case strings.HasSuffix(path, ".test.yaml"), strings.HasSuffix(path, ".test.yml"):
			files = append(files, path)
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("the folder %s has no file that ends in .test.yaml; name the suites themselves", dir)
	}
	return files, err
}
