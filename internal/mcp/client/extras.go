package client

import (
	"context"
	"slices"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/extension"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
)

// Limits on one run of ReadAll.
const (
	MaxReads    = 1000
	MaxReadSize = 32 << 20 // bytes
)

// Listed has the entries that a snapshot was given, by the method that lists them.
type Listed map[string][]ljson.Value

// Declares reports whether the server announced an extension.
func (c *Client) Declares(id string) bool {
	return extension.Declared(c.handshake.Get("capabilities"), id)
}

// Read asks for a resource, and answers no question that comes in its place.
func (c *Client) Read(ctx context.Context, uri string) (jsonrpc.Message, error) {
	return c.Send(ctx, revision.ReadResource, ljson.NewObject(ljson.M("uri", ljson.NewString(uri))))
}

// ReadAll reads each resource once, until it reaches a limit. It returns the responses
// by URI.
func (c *Client) ReadAll(ctx context.Context, uris []string) (map[string]jsonrpc.Message, error) {
	responses, size := map[string]jsonrpc.Message{}, 0
	for _, uri := range uris {
		if _, done := responses[uri]; done || uri == "" || len(responses) == MaxReads || size > MaxReadSize {
			continue
		}
		response, err := c.Read(ctx, uri)
		if err != nil {
			return responses, err
		}
		responses[uri], size = response, size+len(response.Raw)
	}
	return responses, nil
}

// Contents returns the URIs that a snapshot reads, those that matter most first: the
// apps, each skill's SKILL.md, and the skills' other files.
func (l Listed) Contents() []string {
	uris := extension.AppsIn(slices.Concat(l[revision.ListTools], l[revision.ListResources]))
	var others []string
	for _, skill := range l[revision.ListSkills] {
		files := extension.SkillFiles(skill)
		uris, others = append(uris, files[0]), append(others, files[1:]...)
	}
	return append(uris, others...)
}
