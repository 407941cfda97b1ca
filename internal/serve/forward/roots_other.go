//go:build !windows

package forward

import "os"

// systemBundles are where systems keep all the roots that they trust.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
}

func systemRoots() []byte {
	for _, path := range systemBundles {
		if roots, err := os.ReadFile(path); err == nil {
			return roots
		}
	}
	return nil
}
