package oauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// Limits on each request to an authorization server or for metadata.
const (
	MaxDocument    = 1 << 20
	RequestTimeout = 30 * time.Second
	maxRedirects   = 5
)

// newClient returns a client that follows only the redirects of a GET, and those
// only to secure addresses: a POST carries credentials.
func newClient(transport http.RoundTripper, localServer bool) *http.Client {
	return &http.Client{
		Transport: transport,
		Timeout:   RequestTimeout,
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if via[0].Method != http.MethodGet || len(via) > maxRedirects {
				return http.ErrUseLastResponse
			}
			return checkSecure(next.URL.String(), localServer)
		},
	}
}

// send makes a request with a JSON body, or none. Its error leaves out the URL,
// whose query may hold a key.
func send(ctx context.Context, client *http.Client, method, target, accept string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s: %w", addressOf(request.URL), failed.Err)
	}
	return response, err
}

// readDocument decodes a response's JSON body, and closes it.
func readDocument[T any](response *http.Response) (*T, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxDocument+1))
	if err != nil {
		return nil, err
	}
	if len(body) > MaxDocument {
		return nil, fmt.Errorf("over the limit of %d MiB", MaxDocument>>20)
	}
	document := new(T)
	err = json.Unmarshal(body, document)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if err != nil {
		return nil, errors.New("not a JSON object")
	}
	return document, nil
}

// firstDocument returns the first of places that has a document, and its place.
// With none it returns what each place gave instead. An error means that a place
// could not be asked.
func firstDocument[T any](ctx context.Context, client *http.Client, places []string) (document *T, place string, tried []string, err error) {
	for _, place := range places {
		response, err := send(ctx, client, http.MethodGet, place, "application/json", nil)
		if err != nil {
			return nil, "", nil, err
		}
		document, err := readDocument[T](response)
		switch {
		case response.StatusCode != http.StatusOK:
			tried = append(tried, fmt.Sprintf("%s (HTTP %d)", place, response.StatusCode))
		case err != nil:
			tried = append(tried, fmt.Sprintf("%s (%v)", place, err))
		default:
			return document, place, nil, nil
		}
	}
	return nil, "", tried, nil
}
