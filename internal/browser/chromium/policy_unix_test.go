//go:build unix

package chromium

import (
	"testing"

	"pacfetch/internal/test/testnet"
)

func TestFixedProfile(t *testing.T) {
	defer func(was string) { managedPreferences = was }(managedPreferences)
	managedPreferences = t.TempDir()
	testnet.WriteFile(t, managedPreferences, "ada/com.microsoft.Edge.plist", "<key>UserDataDir</key>")
	testnet.WriteFile(t, managedPreferences, "com.google.Chrome.plist", "<key>HomepageLocation</key>")
	for app, want := range map[string]bool{"Microsoft Edge": true, "Google Chrome": false, "Brave Browser": false} {
		if got := hasFixedProfile("/Applications/" + app + ".app/Contents/MacOS/" + app); got != want {
			t.Errorf("for %s got %v, want %v", app, got, want)
		}
	}
}
