package reverse

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/mcpreel/mcpreel/internal/mcp/jsonrpc"
	"github.com/mcpreel/mcpreel/internal/transport/sse"
)

// The server sends each piece only when the client has had the last, so any
// buffering on the way would hang the test.
func TestHeadersAndEachEventPassAtOnceAndUnchanged(t *testing.T) {
	pieces := make(chan string)
	r := newRig(t, "/mcp", relayed(pieces, "Content-Type", sse.ContentType))
	resp := r.open("POST", "/mcp", modernCall("a"))
	defer resp.Body.Close()
	for _, piece := range []string{
		": comment\n\n", "id: 1\ndata:\n\n", "event: other\ndata: x\n\n",
		"data: {\"jsonrpc\":\"2.0\",\r\ndata: \"method\":\"notifications/message\"}\r\n\r\n",
		"data: " + answer[:9], answer[9:] + "\r", "\r",
	} {
		pieces <- piece
		r.expectBytes(resp, piece)
	}
	r.expectRecorded(`a +notifications/message {"n":1.0}`) // while the stream is still open
}

func TestAJSONAnswerIsRecordedBeforeTheClientHasIt(t *testing.T) {
	pieces := make(chan string)
	r := newRig(t, "/mcp", relayed(pieces, "Content-Type", "application/json"))
	resp := r.open("POST", "/mcp", modernCall("a"))
	defer resp.Body.Close()
	pieces <- " \n" // to keep a slow call alive
	r.expectBytes(resp, " \n")
	go func() { pieces <- answer[:5]; pieces <- answer[5:]; close(pieces) }()
	r.expectBytes(resp, answer)
	r.expectRecorded(`a {"n":1.0}`)
}

type compressor interface {
	io.WriteCloser
	Flush() error
}

var compressors = []struct {
	coding string
	open   func(io.Writer) compressor
}{
	{"gzip", func(w io.Writer) compressor { return gzip.NewWriter(w) }},
	{"zstd", func(w io.Writer) compressor { z, _ := zstd.NewWriter(w); return z }},
}

func TestCompressedBodiesPassAsTheyAreAndAreStoredDecoded(t *testing.T) {
	for _, c := range compressors {
		for _, contentType := range []string{"application/json", sse.ContentType} {
			t.Run(c.coding+" "+contentType, func(t *testing.T) {
				var wire bytes.Buffer
				pieces := make(chan string, 1)
				if z := c.open(&wire); contentType == sse.ContentType {
					io.WriteString(z, "data: "+answer+"\n\n")
					z.Flush()
					pieces <- wire.String()
				} else {
					io.WriteString(z, answer)
					z.Close()
					pieces <- wire.String()
					close(pieces)
				}
				r := newRig(t, "/mcp", relayed(pieces, "Content-Type", contentType, "Content-Encoding", c.coding))
				resp := r.open("POST", "/mcp", modernCall("a"), "Accept-Encoding", c.coding)
				defer resp.Body.Close()
				r.expectBytes(resp, wire.String())
				r.expectRecorded(`a {"n":1.0}`)
				if r.stop(); resp.Header.Get("Content-Encoding") != c.coding || len(r.warnings) > 0 {
					t.Errorf("headers %v, warnings %q", resp.Header, r.warnings)
				}
			})
		}
	}
}

func TestABodyThatDoesNotDecodeStillPasses(t *testing.T) {
	for _, contentType := range []string{"application/json", sse.ContentType} {
		r := newRig(t, "/mcp", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			send(w, contentType, "this is no gzip at all")
		})
		if _, body := r.do("POST", "/mcp", modernCall("a")); body != "this is no gzip at all" || r.warned("not recorded") != 1 {
			t.Errorf("%s: body %q, warnings %q", contentType, body, r.warnings)
		}
	}
}

func TestAnAnswerThatDecodesPastTheLimitPassesAndIsNoted(t *testing.T) {
	z, _ := zstd.NewWriter(nil)
	wire := strings.Repeat(string(z.EncodeAll(bytes.Repeat([]byte("["), 1<<20), nil)), jsonrpc.MaxMessage>>20+1)
	r := newRig(t, "/mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "zstd")
		send(w, "application/json", wire)
	})
	if _, body := r.do("POST", "/mcp", modernCall("a")); body != wire || r.warned("not recorded") != 1 {
		t.Errorf("got %d of %d bytes, warnings %q", len(body), len(wire), r.warnings)
	}
	r.expectRecorded("a omitted")
}

// brackets is an endless start of JSON.
type brackets struct{}

func (brackets) Read(p []byte) (int, error) { return copy(p, strings.Repeat("[", len(p))), nil }

func TestOversizedMessagesPassBothWays(t *testing.T) {
	const size = jsonrpc.MaxMessage + 1
	r := newRig(t, "/mcp", func(w http.ResponseWriter, r *http.Request) {
		received, _ := io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Length", fmt.Sprint(received))
		io.CopyN(w, brackets{}, received)
	})
	req, _ := http.NewRequest("POST", r.url+"/mcp", io.LimitReader(brackets{}, size))
	req.ContentLength = size
	resp, err := r.client.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if got, err := io.Copy(io.Discard, resp.Body); got != size || err != nil || r.warned("not recorded") != 1 {
		t.Errorf("got %d bytes, %v; warnings %q", got, err, r.warnings)
	}
}

func TestTheRequestArrivesAsItWasSent(t *testing.T) {
	var got *http.Request
	var body []byte
	r := newRig(t, "/mcp?key=k&a=server", func(_ http.ResponseWriter, r *http.Request) {
		got = r
		body, _ = io.ReadAll(r.Body)
	})
	sent := "\uFEFF " + modernCall("é") + "\r\n"
	r.do("POST", "/mcp?a=1;b&a=client", sent, "X-Forwarded-For", "client", "Mcp-Param-X", "=?base64?eA==?=", "User-Agent", "host",
		"Origin", r.url, "Accept-Encoding", "br, deflate, gzip;q=0.5")
	want := http.Header{
		"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"}, "Content-Length": {fmt.Sprint(len(sent))},
		"X-Forwarded-For": {"client"}, "Mcp-Param-X": {"=?base64?eA==?="}, "User-Agent": {"host"},
		"Origin": {r.upstream}, "Accept-Encoding": {"gzip;q=0.5"},
	}
	if !reflect.DeepEqual(got.Header, want) || string(body) != sent || "http://"+got.Host+got.RequestURI != r.upstream+"/mcp?a=1;b&a=client&key=k" {
		t.Errorf("got %s%s\n%v\n%s", got.Host, got.RequestURI, got.Header, body)
	}
}

func TestStatusesPassWithTheirHeaders(t *testing.T) {
	failure := func(id string, code int) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"no"}}`, id, code)
	}
	for _, c := range []struct {
		status   int
		header   http.Header
		body     string
		recorded string
	}{
		{401, http.Header{"Www-Authenticate": {`Bearer resource_metadata="x"`}}, `{"error":"invalid_token"}`, "a refused 401"},
		{404, http.Header{"Content-Type": {"text/plain"}}, "session not found", "a refused 404"},
		{202, http.Header{"Set-Cookie": {"a=1", "b=2"}}, "", "a"},
		{502, http.Header{"Content-Type": {"text/html"}, "Date": {"yesterday"}}, "<h1>Bad Gateway</h1>", "a refused 502"},
		{429, http.Header{"Retry-After": {"7"}}, "", "a refused 429 7"},
		{400, http.Header{}, failure("1", -32020), "a -32020 refused 400"},
		{400, http.Header{}, failure("null", -32000), "a -32000 refused 400"},
		{400, http.Header{}, failure("1", -32602), "a -32602 400"},
		{404, http.Header{}, failure("1", -32601), "a -32601"},
		{500, http.Header{}, failure("1", -32603), "a -32603 500"},
	} {
		t.Run(c.recorded, func(t *testing.T) {
			c.header.Set("Content-Length", fmt.Sprint(len(c.body)))
			r := newRig(t, "/mcp", func(w http.ResponseWriter, _ *http.Request) {
				for _, name := range []string{"Date", "Content-Type", "Content-Length", "Www-Authenticate", "Set-Cookie", "Retry-After"} {
					w.Header()[name] = c.header[name]
				}
				w.WriteHeader(c.status)
				io.WriteString(w, c.body)
			})
			resp, body := r.do("POST", "/mcp", modernCall("a"))
			if resp.StatusCode != c.status || body != c.body || !reflect.DeepEqual(resp.Header, c.header) {
				t.Errorf("got %d %v %q", resp.StatusCode, resp.Header, body)
			}
			r.stop()
			r.expectRecorded(c.recorded)
		})
	}
}

func TestA401NamesTheWaysThatWorkOnce(t *testing.T) {
	r := newRig(t, "/mcp", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(401) })
	r.do("POST", "/mcp", initialize)
	r.do("GET", "/mcp", "")
	if r.warned("mcpreel login") != 1 || r.warned("mcpreel proxy") != 1 {
		t.Errorf("warnings %q", r.warnings)
	}
}

func TestAServerThatIsDownGives502WithTheCause(t *testing.T) {
	down := httptest.NewServer(nil)
	r := newRigTo(t, down.URL, "/mcp?key=hush")
	down.Close()
	resp, body := r.do("POST", "/mcp", modernCall("a"))
	if resp.StatusCode != 502 || !strings.Contains(body, `"id":1`) || !strings.Contains(body, "refused") || strings.Contains(body, "hush") {
		t.Errorf("got %d %s", resp.StatusCode, body)
	}
	r.stop()
	r.expectRecorded("a refused 502")
}

func TestABrokenResponseIsBrokenForTheClient(t *testing.T) {
	for _, contentType := range []string{"application/json", sse.ContentType} {
		r := newRig(t, "/mcp", func(w http.ResponseWriter, _ *http.Request) {
			send(w, contentType, answer[:9])
			panic(http.ErrAbortHandler)
		})
		if got, err := io.ReadAll(r.open("POST", "/mcp", modernCall("a")).Body); err == nil || string(got) != answer[:9] {
			t.Errorf("%s: got %q, %v", contentType, got, err)
		}
		r.stop()
		r.expectRecorded("a")
	}
}

func TestOtherPathsPassUnrecorded(t *testing.T) {
	r := newRig(t, "/mcp?key=k", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, r.RequestURI, string(body))
	})
	for _, path := range []string{"/token", "/mcp/other", "/a%2Fb?c"} {
		if _, body := r.do("POST", path, initialize); body != path+initialize {
			t.Errorf("got %q", body)
		}
	}
	r.stop()
	r.expectRecorded()
}

func TestNoCredentialIsStored(t *testing.T) {
	const random = "Xk29" + "fLq0ZpWm71"
	r := newRig(t, "/mcp", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "sid=s"+random)
		saw := fmt.Sprint("saw ", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), " ", r.Header.Get("X-Api-Key"), " ", r.Cookies()[0].Value, " ", r.URL.Query().Get("token"), " s", random)
		send(w, "application/json", `{"jsonrpc":"2.0","id":1,"result":{"text":"`+saw+`"}}`)
	})
	_, body := r.do("POST", "/mcp?token=q"+random, modernCall("a"), "Authorization", "Bearer b"+random, "X-Api-Key", "k"+random, "Cookie", "id=c"+random)
	r.stop()
	stored, _ := os.ReadFile(r.path)
	if strings.Count(body, random) != 5 || bytes.Contains(stored, []byte(random)) || bytes.Count(stored, []byte("<redacted:")) != 5 {
		t.Errorf("the client got %s; the cassette has\n%s", body, stored)
	}
}
