package scrub

import (
	"encoding/base64"
	"errors"
	"io/fs"
	"path"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/recording/reel"
	"github.com/mcpreel/mcpreel/normalize"
)

// inUnusedParts returns the secrets in the listings and blobs of a folder cassette
// that no session refers to. No reader sees those, but they are committed all the same.
func inUnusedParts(folder string, n *normalize.Normalizer) ([]Place, error) {
	f, err := reel.Open(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // it has only journals
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	files, err := f.UnusedParts()
	if err != nil {
		return nil, err
	}
	var places []Place
	for _, file := range files {
		var message ljson.Value
		if path.Ext(file) == ".json" {
			_, message, err = f.ReadJSON(file)
		} else {
			var data []byte
			data, err = f.Read(file)
			message = ljson.NewObject(ljson.M("blob", ljson.NewString(base64.StdEncoding.EncodeToString(data))))
		}
		if err != nil {
			return nil, err
		}
		_, pointers := n.Scrub(message)
		for _, pointer := range pointers {
			places = append(places, Place{File: file, Pointer: pointer})
		}
	}
	return places, nil
}
