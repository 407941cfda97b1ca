package provider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpreel/mcpreel/internal/ljson"
	"github.com/mcpreel/mcpreel/internal/text/term"
	"github.com/mcpreel/mcpreel/internal/transport/httpclient"
)

const (
	// MaxTries is how often a request is sent to a provider that is busy.
	MaxTries = 6
	// MaxPause is the longest wait between two tries. A provider that asks for more is given up.
	MaxPause = 90 * time.Second

	maxComplaint = 500
)

// errand goes with a request through any recorder to Live, and brings back its error.
type errand struct {
	Model
	path string // after the version
	body ljson.Value
	err  error
}

type errandKey struct{}

// NotRecorded is the error of a request that a cassette stood in for, and could not answer.
type NotRecorded struct{ Message string }

func (e *NotRecorded) Error() string { return e.Message }

// post sends a request through Live, or a recorder or player in front of it. Those see
// neither the key nor the provider's address, so a recording depends on neither.
func (m Model) post(ctx context.Context, via http.RoundTripper, path string, body ljson.Value) (ljson.Value, error) {
	e := &errand{Model: m, path: path, body: body}
	r, err := http.NewRequestWithContext(context.WithValue(ctx, errandKey{}, e), http.MethodPost, "http://provider.invalid", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.URL.Path = m.Provider.version() + path
	response, err := via.RoundTrip(r)
	var data []byte
	if err == nil {
		defer response.Body.Close()
		data, err = httpclient.ReadAll(response.Body, "")
	}
	if err = cmp.Or(e.err, err); err != nil {
		return nil, fmt.Errorf("%s: %w", m, err)
	}
	answer, _ := ljson.Parse(data) // Live lets only JSON through
	if response.StatusCode != http.StatusOK {
		return nil, &NotRecorded{strings.TrimPrefix(complaint(data), "mcpreel: ")}
	}
	return answer, nil
}

// Live is the http.RoundTripper that takes this package's requests to their providers. It
// tries again while one is busy, and turns any other refusal into an error, so that a
// recorder in front of it stores only answers.
type Live struct {
	Transport http.RoundTripper
	// Timeout is the longest wait for one answer.
	Timeout time.Duration
	// Warn gets a line for each wait.
	Warn func(message string)
}

func (l Live) RoundTrip(r *http.Request) (*http.Response, error) {
	e := r.Context().Value(errandKey{}).(*errand)
	for tries := 1; ; tries++ {
		response, body, err := l.try(r.Context(), e)
		if e.err = err; err != nil {
			return nil, err
		}
		answer, _ := ljson.Parse(body)
		if response.StatusCode == http.StatusOK && answer.Kind() == ljson.Object && answer.Get("error").Kind() <= ljson.Null {
			return &http.Response{Request: r, StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}},
				ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body))}, nil
		}
		wait := pause(response.Header, answer, tries)
		if !isBusy(response, answer) || tries == MaxTries || wait > MaxPause {
			e.err = fmt.Errorf("the provider answers %s: %s; %s", strings.TrimSpace(response.Status), complaint(body), e.advice(response, answer, body))
			return nil, e.err
		}
		l.Warn(fmt.Sprintf("%s: the provider answers %d; trying again in %s", e.Model, response.StatusCode, wait.Round(time.Millisecond)))
		select {
		case <-time.After(wait):
		case <-r.Context().Done():
			return nil, context.Cause(r.Context())
		}
	}
}

func (l Live) try(ctx context.Context, e *errand) (*http.Response, []byte, error) {
	key, err := e.Provider.Key()
	if err != nil {
		return nil, nil, err
	}
	address, err := e.Provider.address(e.path)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, l.Timeout, fmt.Errorf("no answer came within %s; raise --timeout", l.Timeout))
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(e.body))
	if err != nil {
		return nil, nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	if e.Provider.API == Anthropic {
		r.Header.Set("Anthropic-Version", "2023-06-01")
	}
	switch {
	case key == "":
	case e.Provider.API == Anthropic:
		r.Header.Set("X-Api-Key", key)
	case e.Provider.API == Gemini:
		r.Header.Set("X-Goog-Api-Key", key)
	default:
		r.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := l.Transport.RoundTrip(r) // which follows no redirect, so the key goes nowhere else
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = httpclient.ReadAll(response.Body, httpclient.Coding(response.Header))
	}
	if err != nil {
		return nil, nil, cmp.Or(context.Cause(ctx), errors.New(httpclient.Unreachable(address, err).Error()))
	}
	return response, body, nil
}

// isBusy reports whether a later try may succeed. A 429 may also mean that the money is gone.
func isBusy(response *http.Response, answer ljson.Value) bool {
	if should := response.Header.Get("X-Should-Retry"); should != "" {
		return should == "true"
	}
	status := response.StatusCode
	return !isSpent(answer) && (status >= 500 && status != http.StatusNotImplemented ||
		slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, status))
}

func isSpent(answer ljson.Value) bool {
	return answer.Get("error", "code").Is("insufficient_quota") || bytes.Contains(answer, []byte("spend_limit"))
}

// pause returns the wait that a provider asks for, or else one that doubles with each try.
func pause(header http.Header, answer ljson.Value, tries int) time.Duration {
	asked := []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"}
	for _, detail := range answer.Get("error", "details").Elements() {
		asked = append(asked, detail.Get("retryDelay").Str()) // Gemini's
	}
	for _, text := range asked {
		if d, err := time.ParseDuration(text); err == nil && d >= 0 {
			return d
		}
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0)
	}
	return time.Second << (tries - 1)
}

// complaint returns a provider's own words.
func complaint(body []byte) string {
	v, _ := ljson.Parse(body)
	if v.Get("error", "type").Is("mcpreel_error") {
		return v.Get("error", "message").Str()
	}
	text := cmp.Or(v.Get("error", "message").Str(), v.Get("error").Str(), v.Get("message").Str(), v.Get("detail").Str(), strings.TrimSpace(string(body)), "nothing")
	return strconv.Quote(term.Clip(text, maxComplaint))
}

// tooLong has words with which providers refuse a conversation for its length.
var tooLong = []string{"context_length_exceeded", "maximum context length", "context size", "prompt is too long", "exceeds the maximum number of tokens"}

// advice names the next step. Gemini refuses a key with 400, and Mistral a model.
func (e *errand) advice(response *http.Response, answer ljson.Value, body []byte) string {
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden, bytes.Contains(body, []byte("API_KEY_INVALID")):
		if e.Provider.KeyEnv == nil {
			return `name its key's variable with "key-env"`
		}
		return "check the key in " + strings.Join(e.Provider.KeyEnv, " or ")
	case status == http.StatusNotFound, answer.Get("type").Is("invalid_model"), answer.Get("error", "code").Is("model_not_found"):
		return "check the model's name, and the provider's url"
	case isSpent(answer), status == http.StatusPaymentRequired:
		return "check the account's credit"
	case isBusy(response, answer):
		return "try again later"
	case status == http.StatusRequestEntityTooLarge, slices.ContainsFunc(tooLong, func(words string) bool { return bytes.Contains(body, []byte(words)) }):
		return "the tools and their results are more than this model can read; have the server say less, or take another model"
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		return "if it is about a tool, `mcpreel lint` checks the schemas"
	}
	return "check the provider's url and api"
}
