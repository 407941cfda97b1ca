package forward

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"unsafe"

	"golang.org/x/sys/windows"
)

// systemRoots returns the roots in the system's store that it trusts for servers.
// The store also has those for signing code, and expired ones.
func systemRoots() []byte {
	store, err := windows.CertOpenSystemStore(0, windows.StringToUTF16Ptr("ROOT"))
	if err != nil {
		return nil
	}
	defer windows.CertCloseStore(store, 0)
	var roots bytes.Buffer
	var entry *windows.CertContext
	for {
		if entry, err = windows.CertEnumCertificatesInStore(store, entry); err != nil {
			return roots.Bytes()
		}
		cert, err := x509.ParseCertificate(bytes.Clone(unsafe.Slice(entry.EncodedCert, entry.Length)))
		if err == nil {
			_, err = cert.Verify(x509.VerifyOptions{})
		}
		if err == nil {
			pem.Encode(&roots, &pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})
		}
	}
}
