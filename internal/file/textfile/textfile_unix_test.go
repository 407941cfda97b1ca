//go:build unix

package textfile

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mcpreel/mcpreel/internal/dev/testkit"
)

func TestStreamsAreReadUpToTheLimit(t *testing.T) {
	testkit.Slow(t)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	want := strings.Repeat("text", 1<<19)
	go func() {
		w.WriteString("\uFEFF" + want)
		w.Close()
	}()
	if got, err := Read(fmt.Sprint("/dev/fd/", r.Fd())); string(got) != want {
		t.Errorf("read %d bytes: %v", len(got), err)
	}
	if _, err := Read("/dev/zero"); err == nil || !strings.Contains(err.Error(), "limit of 512 MiB") {
		t.Errorf("got %v", err)
	}
}
