//go:build unix

package chromium

import (
	"path/filepath"
	"slices"
	"strings"

	"pacfetch/internal/textfile"
)

// managedPreferences is where macOS keeps the policies for the machine, and in folders those for each user.
var managedPreferences = "/Library/Managed Preferences"

// hasFixedProfile reports whether the policy UserDataDir is set for the browser at path. Linux has no such policy.
func hasFixedProfile(path string) bool {
	for product, domain := range map[string]string{
		"Chrome": "com.google.Chrome", "Chromium": "org.chromium.Chromium",
		"Edge": "com.microsoft.Edge", "Brave": "com.brave.Browser",
	} {
		name := "/" + domain + ".plist"
		users, _ := filepath.Glob(managedPreferences + "/*" + name)
		if strings.Contains(path, product) && slices.ContainsFunc(append(users, managedPreferences+name), setsProfile) {
			return true
		}
	}
	return false
}

func setsProfile(plist string) bool {
	policies, _ := textfile.ReadRaw(plist, 8<<20)
	return strings.Contains(string(policies), "UserDataDir") // a key is plain text in both forms of a plist
}
