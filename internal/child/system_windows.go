package child

import (
	"encoding/pem"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// MCP hosts start their servers with few variables, and Windows' programs are
// found, and find their own files, by these. So they are put back at once.
func init() {
	for name, id := range map[string]*windows.KNOWNFOLDERID{
		"SystemRoot":        windows.FOLDERID_Windows,
		"windir":            windows.FOLDERID_Windows,
		"ProgramFiles":      windows.FOLDERID_ProgramFiles,
		"ProgramFiles(x86)": windows.FOLDERID_ProgramFilesX86,
		"ProgramData":       windows.FOLDERID_ProgramData,
		"USERPROFILE":       windows.FOLDERID_Profile,
		"APPDATA":           windows.FOLDERID_RoamingAppData,
		"LOCALAPPDATA":      windows.FOLDERID_LocalAppData,
	} {
		if os.Getenv(name) != "" {
			continue
		}
		if dir, err := windows.KnownFolderPath(id, windows.KF_FLAG_DONT_VERIFY); err == nil {
			_ = os.Setenv(name, dir)
		}
	}
}

// storedRoots returns the roots of the user's and the machine's certificate stores, as PEM.
func storedRoots() (roots []byte) {
	store, err := windows.CertOpenSystemStore(0, windows.StringToUTF16Ptr("ROOT"))
	if err != nil {
		return nil
	}
	defer windows.CertCloseStore(store, 0)
	var cert *windows.CertContext
	for {
		if cert, err = windows.CertEnumCertificatesInStore(store, cert); err != nil {
			return roots
		}
		roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: unsafe.Slice(cert.EncodedCert, cert.Length)})...)
	}
}
