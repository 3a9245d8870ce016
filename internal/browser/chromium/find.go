package chromium

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pacfetch/internal/child"
	"pacfetch/internal/textfile"
)

// find returns the path of the browser to drive.
func (c Config) find() (string, error) {
	path, err := child.Find(c.Bin, strings.Fields(
		"google-chrome google-chrome-stable chromium chromium-browser chrome microsoft-edge brave-browser brave")...)
	if !errors.Is(err, child.ErrNotFound) {
		return path, err
	}
	home, _ := os.UserHomeDir()
	var places []string
	for _, b := range []struct{ app, exe, flatpak string }{
		{"Google Chrome", `\Google\Chrome\Application\chrome.exe`, "com.google.Chrome"},
		{"Chromium", `\Chromium\Application\chrome.exe`, "org.chromium.Chromium"},
		{"Microsoft Edge", `\Microsoft\Edge\Application\msedge.exe`, "com.microsoft.Edge"},
		{"Brave Browser", `\BraveSoftware\Brave-Browser\Application\brave.exe`, "com.brave.Browser"},
	} {
		bundle, export := "/Applications/"+b.app+".app/Contents/MacOS/"+b.app, flatpakExports+b.flatpak
		places = append(places, bundle, home+bundle, "/var/lib"+export, home+"/.local/share"+export)
		for _, folder := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
			places = append(places, child.Getenv(c.Environ, folder)+b.exe)
		}
	}
	for _, pattern := range []string{"*/chrome", "*/chrome.exe", "*/*/chrome", "*/*.app/Contents/MacOS/*"} {
		downloaded, _ := filepath.Glob(filepath.Join(home, ".agent-browser", "browsers", pattern))
		slices.Reverse(downloaded)
		places = append(places, downloaded...)
	}
	for _, place := range places {
		if path, err := child.Find(place); err == nil && filepath.IsAbs(place) {
			return path, nil
		}
	}
	return "", err
}

const flatpakExports = "/flatpak/exports/bin/"

var snapCommand = regexp.MustCompile(`/snap/bin/([\w-]+)`)

// confinedFolder returns a folder that both pacfetch and the snap or flatpak at path can use, since
// those have a temporary folder of their own. It returns "" for any other program.
func confinedFolder(path string) string {
	home, _ := os.UserHomeDir()
	if _, id, ok := strings.Cut(path, flatpakExports); ok {
		return filepath.Join(home, ".var/app", id, "cache")
	}
	script, _ := textfile.ReadRaw(path, 16<<10) // Ubuntu's chromium-browser only starts the snap
	if m := snapCommand.FindStringSubmatch(path + "\n" + string(script)); m != nil {
		return filepath.Join(home, "snap", m[1], "common")
	}
	return ""
}
