package forward

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestTheCAIsMadeOnceForEachUser(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mcpreel")
	cas := make([]*CA, 4)
	var opening sync.WaitGroup
	for i := range cas {
		opening.Go(func() { cas[i], _ = OpenCA(dir) })
	}
	opening.Wait()
	other, err := OpenCA(t.TempDir())
	check(t, err)
	for _, ca := range cas {
		if !ca.pair.Leaf.Equal(cas[0].pair.Leaf) || bytes.Equal(ca.pair.Leaf.RawSubjectPublicKeyInfo, other.pair.Leaf.RawSubjectPublicKeyInfo) {
			t.Error("one user has two CAs, or two users have one")
		}
	}
	cert, _ := os.ReadFile(other.CertFile)
	bundle, _ := os.ReadFile(other.BundleFile)
	if !bytes.Contains(cert, []byte("BEGIN CERTIFICATE")) || !bytes.HasPrefix(bundle, cert) || bytes.Contains(bundle, []byte("PRIVATE")) {
		t.Errorf("the certificate's file has\n%s", cert)
	}
}

func TestAKeyThatIsExposedOrDamagedIsRefused(t *testing.T) {
	dir := t.TempDir()
	key := filepath.Join(dir, keyFile)
	_, err := OpenCA(dir)
	check(t, err)
	if runtime.GOOS != "windows" {
		if info, _ := os.Stat(key); info.Mode().Perm() != 0o600 {
			t.Errorf("the key has mode %v", info.Mode())
		}
		check(t, os.Chmod(key, 0o644))
		if _, err := OpenCA(dir); err == nil || !strings.Contains(err.Error(), "other users") {
			t.Errorf("with mode 0644: %v", err)
		}
		check(t, os.Chmod(key, 0o600))
	}
	check(t, os.WriteFile(key, []byte("damaged"), 0o600))
	if _, err := OpenCA(dir); err == nil || !strings.Contains(err.Error(), "remove the file") {
		t.Errorf("with a damaged key: %v", err)
	}
}
