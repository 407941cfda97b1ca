// Package docs makes the Markdown reference of a cassette or a live server.
package docs

import (
	"context"
	"fmt"

	"github.com/mcpreel/mcpreel/cassette"
	"github.com/mcpreel/mcpreel/internal/mcp/client"
	"github.com/mcpreel/mcpreel/internal/recording/scrub"
	"github.com/mcpreel/mcpreel/internal/verb"
	"github.com/mcpreel/mcpreel/internal/view/reference"
)

// Options name the cassette at Path, or else a server.
type Options struct {
	*verb.Common
	Path string
}

// Run returns the page.
func Run(ctx context.Context, o Options) (string, error) {
	settings, err := o.Settings.Load(o.Path)
	if err != nil {
		return "", err
	}
	var c *cassette.Cassette
	if o.Server.Given() {
		c, _, err = o.Catalog(ctx, client.SnapshotOptions{Normalizer: settings.Normalizer})
	} else if c, err = cassette.Open(o.Path); err == nil {
		if !reference.HasCatalog(c) {
			return "", fmt.Errorf("%s holds no list of tools, prompts or resources; add them with `mcpreel snapshot %[1]s -- COMMAND`", o.Path)
		}
		scrub.Cassette(c, settings.Normalizer)
	}
	if err != nil {
		return "", err
	}
	return reference.Markdown(c), nil
}
