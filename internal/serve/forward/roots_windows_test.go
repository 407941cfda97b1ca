package forward

import (
	"bytes"
	"os"
	"testing"
)

func TestTheBundleHasTheRootsOfWindows(t *testing.T) {
	ca, err := OpenCA(t.TempDir())
	check(t, err)
	bundle, err := os.ReadFile(ca.BundleFile)
	if count := bytes.Count(bundle, []byte("BEGIN CERTIFICATE")); err != nil || count < 5 {
		t.Errorf("the bundle has %d certificates, %v", count, err)
	}
}
