package reel

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/mcpreel/mcpreel/internal/file/textfile"
	"github.com/mcpreel/mcpreel/internal/ljson"
)

// In a session's file, a stand-in takes the place of a value that is stored in
// another way. It is an object with one member, whose key starts with prefix.
const (
	prefix     = "mcpreel:"
	listingKey = prefix + "listing" // a response that is a file in Listings
	messageKey = prefix + "message" // a large message that is a file in Blobs
	base64Key  = prefix + "base64"  // a string that is a file in Blobs, decoded
	jsonKey    = prefix + "json"    // a string that is written out as the JSON in it
	literalKey = prefix + "literal" // a recorded object that looks like a stand-in
)

const (
	// smallListing is the size up to which a file of its own would save nothing.
	smallListing = 256
	// smallBlob is the length of base64 up to which only media get a file.
	smallBlob = 4 << 10
	// MaxSession is the size of the largest session, with all that it refers to.
	MaxSession = 2<<30 - 1
)

// standIn returns the key and value of v, if it is a stand-in.
func standIn(v ljson.Value) (key string, value ljson.Value) {
	if v.Kind() != ljson.Object || !bytes.HasPrefix(bytes.TrimLeft(v[1:], " \t\r\n"), []byte(`"`+prefix)) || v.Len() != 1 {
		return "", nil
	}
	for key, value = range v.Members() {
	}
	return key, value
}

func hasStandIn(v ljson.Value) bool { return bytes.Contains(v, []byte(`"`+prefix)) }

// Packer turns messages into what a session's file holds, and writes the parts
// that they refer to. It keeps the first error.
type Packer struct {
	Folder *Folder
	// Inline keeps everything in the session's own file.
	Inline bool
	// Large is the size past which a message gets a file of its own, where it is
	// not indented.
	Large int
	// Parts are the files that the messages refer to.
	Parts []string
	Err   error
}

func (p *Packer) put(key, dir, extension string, data []byte) ljson.Value {
	name := ""
	if p.Err == nil {
		name, p.Err = p.Folder.Put(dir, extension, data)
	}
	p.Parts = append(p.Parts, dir+"/"+name)
	return ljson.NewObject(ljson.M(key, ljson.NewString(name)))
}

// Listing packs the response to a list request.
func (p *Packer) Listing(response ljson.Value) ljson.Value {
	compact := response.Compact()
	if p.Inline || len(compact) <= smallListing || len(compact) > p.Large {
		return p.Message(response)
	}
	text := append(compact.Indent(), '\n')
	if len(text) > textfile.MaxSize {
		text = compact
	}
	return p.put(listingKey, Listings, ".json", text)
}

// Message packs any other message.
func (p *Packer) Message(message ljson.Value) ljson.Value {
	if !p.Inline && len(message) > p.Large {
		inline := message.Compact()
		size := len(inline)
		ljson.Walk(inline, func(path ljson.Path, v ljson.Value) bool {
			if data, _ := blobAt(inline, path, v); data != nil {
				size -= len(v)
			}
			return true
		})
		if size > p.Large {
			return p.put(messageKey, Blobs, ".json", inline)
		}
	}
	return ljson.Rewrite(message, func(path ljson.Path, v ljson.Value) ljson.Value {
		if key, _ := standIn(v); key != "" {
			return ljson.NewObject(ljson.M(literalKey, v))
		}
		if v.Kind() != ljson.String {
			return nil
		}
		if path.Key() == "text" {
			return embed(v)
		}
		if !p.Inline {
			if data, extension := blobAt(message, path, v); data != nil {
				return p.put(base64Key, Blobs, extension, data)
			}
		}
		return nil
	})
}

var extensions = map[string]string{
	"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp", "image/svg+xml": ".svg",
	"audio/wav": ".wav", "audio/x-wav": ".wav", "audio/mpeg": ".mp3", "audio/mp3": ".mp3", "audio/ogg": ".ogg", "audio/flac": ".flac",
	"video/mp4": ".mp4", "application/pdf": ".pdf", "application/zip": ".zip", "application/gzip": ".gz",
}

// blobAt returns the bytes that v holds, if it is an image, audio or a large blob
// and encoding them gives v again.
func blobAt(message ljson.Value, path ljson.Path, v ljson.Value) (data []byte, extension string) {
	if v.Kind() != ljson.String || len(v) == 2 || len(path) == 0 {
		return nil, ""
	}
	if key := path[len(path)-1].Key; key != "data" && key != "blob" {
		return nil, ""
	}
	// Strict decoding passes over line ends, but a JSON string holds none.
	data, err := base64.StdEncoding.Strict().AppendDecode(nil, v[1:len(v)-1])
	if err != nil {
		return nil, ""
	}
	mime := ljson.At(message, path[:len(path)-1]).Get("mimeType").Str()
	if len(v) <= smallBlob && !strings.HasPrefix(mime, "image/") && !strings.HasPrefix(mime, "audio/") {
		return nil, ""
	}
	if extension = extensions[mime]; extension == "" {
		extension = ".bin"
	}
	return data, extension
}

// Text is a file that was read, and the value in it.
type Text struct {
	File  string
	Text  []byte
	Value ljson.Value
}

// Piece says where a part of an unpacked message stands in the session's file.
type Piece struct{ Copy, Original ljson.Value }

// Unpacker gives back the messages of one session's file.
type Unpacker struct {
	Folder *Folder
	// Shared holds the JSON parts that were read, by file. Several Unpackers may
	// use one, and their messages then share memory.
	Shared map[string]*Text
	// Parts are the files that the messages refer to.
	Parts  []string
	Pieces []Piece
	size   int
}

// Message returns a message as it was recorded. With an error it returns the
// stand-in that caused it.
func (u *Unpacker) Message(packed ljson.Value) (ljson.Value, error) {
	if !hasStandIn(packed) {
		return packed, nil
	}
	if key, value := standIn(packed); key == listingKey || key == messageKey {
		message, err := u.whole(key, value)
		if err != nil {
			return packed, err
		}
		return message, nil
	}
	type swap struct {
		from, to int
		value    ljson.Value
	}
	var swaps []swap
	var failed ljson.Value
	var err error
	size := len(packed)
	ljson.Walk(packed, func(_ ljson.Path, v ljson.Value) bool {
		key, value := standIn(v)
		if key == "" || err != nil {
			return err == nil
		}
		if value, err = u.value(key, value); err != nil {
			failed = v
		}
		from, _ := ljson.Offset(packed, v)
		swaps, size = append(swaps, swap{from, from + len(v), value}), size+len(value)-len(v)
		return false
	})
	if err != nil {
		return failed, err
	}
	message, done := make(ljson.Value, 0, size), 0 // never grows, so the pieces stay in it
	for _, s := range append(swaps, swap{from: len(packed), to: len(packed)}) {
		start := len(message)
		message = append(append(message, packed[done:s.from]...), s.value...)
		// With its first byte, the value counts as being where its stand-in is.
		end := min(start+s.from-done+1, len(message))
		u.Pieces, done = append(u.Pieces, Piece{message[start:end], packed[done:]}), s.to
	}
	return message, nil
}

func (u *Unpacker) whole(key string, name ljson.Value) (ljson.Value, error) {
	file, err := u.refer(key, name)
	if err != nil {
		return nil, err
	}
	if u.Shared[file] == nil {
		text, v, err := u.Folder.ReadJSON(file)
		if err != nil {
			return nil, explainMissing(file, err)
		}
		u.Shared[file] = &Text{file, text, v}
	}
	return u.Shared[file].Value, nil
}

func (u *Unpacker) value(key string, value ljson.Value) (ljson.Value, error) {
	if key == literalKey {
		return value, nil
	}
	if style, ok := strings.CutPrefix(key, jsonKey); ok {
		return unembed(style, value)
	}
	if key != base64Key {
		return nil, fmt.Errorf("%q is no stand-in that belongs here", key)
	}
	file, err := u.refer(key, value)
	if err != nil {
		return nil, err
	}
	data, err := u.Folder.Read(file)
	if err != nil {
		return nil, explainMissing(file, err)
	}
	if isPointer(data) && !IsNamedFor(file, data) {
		return nil, fmt.Errorf("%s is a Git LFS pointer, not the file itself (run `git lfs pull`)", file)
	}
	length := base64.StdEncoding.EncodedLen(len(data))
	if u.size += length; u.size > MaxSession {
		return nil, fmt.Errorf("the session's blobs come to more than the limit of %d MiB", (MaxSession+1)>>20)
	}
	return append(base64.StdEncoding.AppendEncode(append(make([]byte, 0, length+2), '"'), data), '"'), nil
}

func isPointer(data []byte) bool { return bytes.HasPrefix(data, []byte("version https://git-lfs")) }

func (u *Unpacker) refer(key string, name ljson.Value) (string, error) {
	file := partOf(key, name)
	if file == "" {
		return "", fmt.Errorf("%q must be the bare name of a file, such as 0123456789abcdef.json", key)
	}
	u.Parts = append(u.Parts, file)
	return file, nil
}

// partOf returns the file that a stand-in refers to, or "".
func partOf(key string, name ljson.Value) string {
	switch {
	case key != listingKey && key != messageKey && key != base64Key || !isPartName(name.Str()):
		return ""
	case key == listingKey:
		return Listings + "/" + name.Str()
	}
	return Blobs + "/" + name.Str()
}

// explainMissing keeps a missing part from passing for a missing cassette.
func explainMissing(file string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it refers to %s, which is missing (it was never committed, or another branch pruned it)", file)
	}
	return err
}

// PartsOf returns the files that the text of a session refers to, and reads none.
func PartsOf(session ljson.Value) []string {
	var files []string
	ljson.Walk(session, func(_ ljson.Path, v ljson.Value) bool {
		key, value := standIn(v)
		if file := partOf(key, value); file != "" {
			files = append(files, file)
		}
		return key == "" && v.Kind() >= ljson.Array && hasStandIn(v)
	})
	return files
}
