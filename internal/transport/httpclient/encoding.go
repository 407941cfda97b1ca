package httpclient

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
)

// ErrTooLarge is the error for a body that decodes to more than a message may
// hold.
var ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", jsonrpc.MaxMessage>>20)

// maxZstdWindow is the largest window that HTTP allows zstd (RFC 9659).
const maxZstdWindow = 8 << 20

// Coding returns the content coding of a body, or "" if it has none.
func Coding(h http.Header) string {
	coding := strings.ToLower(strings.TrimSpace(h.Get("Content-Encoding")))
	if coding == "identity" {
		return ""
	}
	return coding
}

// CanDecode reports whether Decode knows a content coding.
func CanDecode(coding string) bool {
	switch coding {
	case "", "identity", "gzip", "x-gzip", "zstd":
		return true
	}
	return false
}

// Decode returns a reader of body less its content coding. Closing it leaves
// body open.
func Decode(body io.Reader, coding string) (io.ReadCloser, error) {
	switch coding {
	case "":
		return io.NopCloser(body), nil
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	case "zstd":
		decoder, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, fmt.Errorf("in the unknown content coding %q", coding)
}

// ReadAll returns a whole body, decoded, or ErrTooLarge.
func ReadAll(body io.Reader, coding string) ([]byte, error) {
	decoded, err := Decode(body, coding)
	if err != nil {
		return nil, err
	}
	defer decoded.Close()
	data, err := io.ReadAll(io.LimitReader(decoded, jsonrpc.MaxMessage+1))
	if len(data) > jsonrpc.MaxMessage {
		return nil, ErrTooLarge
	}
	return data, err
}
