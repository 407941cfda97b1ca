package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpreel/mcpreel/cassette/catalog"
	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/mcp/revision"
	"github.com/mcpreel/mcpreel/internal/text/term"
)

// Limits on one listing.
const (
	MaxPages       = 10_000
	MaxListingSize = 128 << 20 // bytes
)

// ErrBadListing is wrapped by the error of a listing that the server answered,
// but not with a whole list.
var ErrBadListing = errors.New("the listing is not whole")

// List asks for every page of a listing. It returns the first page's response
// with the entries of all pages and no cursor, or else the error response that
// any page got.
func (c *Client) List(ctx context.Context, l revision.Listing) (jsonrpc.Message, error) {
	var first jsonrpc.Message
	var pages revision.Pager
	var params ljson.Value
	seen, size := map[string]bool{}, 0
	whole := func() jsonrpc.Message {
		result := first.Result.Without("nextCursor").With(l.Field, ljson.NewArray(pages.Entries...))
		return jsonrpc.Split(first.Raw.With("result", result))
	}
	for range MaxPages {
		response, err := c.Send(ctx, l.Method, params)
		if response.Error.Exists() && pages.Continues(params) && !c.Modern() {
			return whole(), nil // by "" this server meant that there is no more
		} else if err != nil || response.Error.Exists() {
			return response, err
		}
		page, cursor := response.Result.Get(l.Field), response.Result.Get("nextCursor")
		if page.Kind() != ljson.Array && page.Kind() != ljson.Null {
			return response, fmt.Errorf("%w: the result of %s has no %q array; fix the server", ErrBadListing, l.Method, l.Field)
		}
		if !params.Exists() {
			first = response
		}
		switch size += len(response.Raw); {
		case pages.Add(l, params, response.Raw) && (!cursor.Is("") || seen[""]): // an empty cursor is tried once
			return whole(), nil
		case seen[cursor.Str()]:
			return response, fmt.Errorf("%w: %s gives the cursor %s a second time, so it would never end; fix the server's paging",
				ErrBadListing, l.Method, term.Clip(cursor.String(), 60))
		case size > MaxListingSize:
			return response, fmt.Errorf("%w: %s goes on past the limit of %d MiB; fix the server's paging", ErrBadListing, l.Method, MaxListingSize>>20)
		}
		seen[cursor.Str()] = true
		params = ljson.NewObject(ljson.M("cursor", cursor))
	}
	return first, fmt.Errorf("%w: %s goes on past the limit of %d pages; fix the server's paging", ErrBadListing, l.Method, MaxPages)
}

// Tools lists the server's tools. The list is unknown if the server answers
// with an error or with no whole list.
func (c *Client) Tools(ctx context.Context) (catalog.List, error) {
	tools := revision.Listings[0]
	response, err := c.List(ctx, tools)
	switch {
	case errors.Is(err, ErrBadListing), err == nil && response.Error.Exists():
		return catalog.List{}, nil
	case err != nil:
		return catalog.List{}, err
	}
	list := catalog.List{Known: true}
	for _, definition := range response.Result.Get(tools.Field).Elements() {
		list.Entries = append(list.Entries, catalog.Entry{Name: definition.Get(tools.Key).Str(), Definition: definition})
	}
	return list, nil
}
