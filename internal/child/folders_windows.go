package child

import (
	"os"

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
