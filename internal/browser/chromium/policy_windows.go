package chromium

import (
	"strings"

	"golang.org/x/sys/windows/registry"
)

// hasFixedProfile reports whether the policy UserDataDir is set for the browser at path.
func hasFixedProfile(path string) bool {
	for _, product := range []string{`google\chrome`, "chromium", `microsoft\edge`, `bravesoftware\brave`} {
		for _, root := range []registry.Key{registry.LOCAL_MACHINE, registry.CURRENT_USER} {
			key, _ := registry.OpenKey(root, `Software\Policies\`+product, registry.QUERY_VALUE)
			folder, _, _ := key.GetStringValue("UserDataDir") // empty if there is no such key
			_ = key.Close()
			if folder != "" && strings.Contains(strings.ToLower(path), product) {
				return true
			}
		}
	}
	return false
}
