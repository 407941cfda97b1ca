package forward

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpreel/mcpreel/internal/file/atomicfile"
)

// The files of the CA. The key's file holds the certificate too, so that one
// atomic write makes the pair.
const (
	keyFile    = "proxy-ca-key.pem"
	certFile   = "proxy-ca.pem"
	bundleFile = "proxy-ca-bundle.pem"
)

// caYears is how long a CA is valid. One that has expired is made anew.
const caYears = 10

// CA is the certificate authority that signs for intercepted hosts. It is the
// user's own, and nothing trusts it unless told to.
type CA struct {
	// CertFile holds its certificate. BundleFile holds the system's roots as
	// well, for the variables that replace them where others add to them.
	CertFile, BundleFile string

	pair tls.Certificate
}

// UserCA returns the CA in the user's config folder.
func UserCA() (*CA, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return nil, fmt.Errorf("there is no folder for the proxy's CA: %w; set HOME", err)
	}
	return OpenCA(filepath.Join(dir, "mcpreel"))
}

// OpenCA returns the CA in a folder, which it makes on first use.
func OpenCA(dir string) (*CA, error) {
	lock := flock.New(filepath.Join(dir, "proxy-ca.lock"))
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep the proxy's CA in %s: %w; make that folder writable", dir, err)
	}
	defer lock.Unlock()

	ca := &CA{CertFile: filepath.Join(dir, certFile), BundleFile: filepath.Join(dir, bundleFile)}
	key := filepath.Join(dir, keyFile)
	ca.pair, err = readKey(key)
	if errors.Is(err, fs.ErrNotExist) || err == nil && time.Now().After(ca.pair.Leaf.NotAfter) {
		if err = makeKey(key); err == nil {
			ca.pair, err = readKey(key)
		}
	}
	if err != nil {
		return nil, err
	}
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.pair.Certificate[0]})
	return ca, errors.Join(keep(ca.CertFile, cert), keep(ca.BundleFile, append(cert, systemRoots()...)))
}

func readKey(path string) (tls.Certificate, error) {
	info, err := os.Stat(path)
	if err != nil {
		return tls.Certificate{}, err
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return tls.Certificate{}, fmt.Errorf("%s: other users may read this key; remove the file, and a new CA is made", path)
	}
	pair, err := tls.LoadX509KeyPair(path, path)
	if err != nil {
		return pair, fmt.Errorf("%s: %w; remove the file, and a new CA is made", path, err)
	}
	return pair, nil
}

func makeKey(path string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "mcpreel proxy CA " + rand.Text()[:8]},
		NotBefore:             time.Now().AddDate(0, -2, 0), // before any certificate that it signs
		NotAfter:              time.Now().AddDate(caYears, 0, 0),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		IsCA:                  true,
		MaxPathLenZero:        true,
		BasicConstraintsValid: true,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	return atomicfile.Write(path, append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})...), 0o600)
}

// keep writes a file unless it holds data already.
func keep(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return atomicfile.Write(path, data, 0o600)
}
