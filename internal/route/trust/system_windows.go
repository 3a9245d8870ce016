package trust

import (
	"encoding/pem"
	"unsafe"

	"golang.org/x/sys/windows"
)

// systemRoots returns the system's trusted certificates as PEM, or nil. Windows
// downloads some roots only when a program first needs them, and those are missing.
func systemRoots([]string) (bundle []byte) {
	store, err := windows.CertOpenSystemStore(0, windows.StringToUTF16Ptr("ROOT"))
	if err != nil {
		return nil
	}
	defer func() { _ = windows.CertCloseStore(store, 0) }()
	var cert *windows.CertContext
	for {
		cert, _ = windows.CertEnumCertificatesInStore(store, cert)
		if cert == nil {
			return bundle
		}
		der := unsafe.Slice(cert.EncodedCert, cert.Length)
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
}
