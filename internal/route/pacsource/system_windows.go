package pacsource

import (
	"context"

	"golang.org/x/sys/windows/registry"
)

const internetSettings = `Software\Microsoft\Windows\CurrentVersion\Internet Settings`

// systemLocation reads the user's settings, or the machine's where group policy
// says so. A key or value that cannot be read is one that is not set.
func systemLocation(context.Context, []string) (string, error) {
	root := registry.CURRENT_USER
	const policy = `Software\Policies\Microsoft\Windows\CurrentVersion\Internet Settings`
	if key, err := registry.OpenKey(registry.LOCAL_MACHINE, policy, registry.QUERY_VALUE); err == nil {
		defer key.Close()
		if perUser, _, err := key.GetIntegerValue("ProxySettingsPerUser"); err == nil && perUser == 0 {
			root = registry.LOCAL_MACHINE
		}
	}
	var url string
	if key, err := registry.OpenKey(root, internetSettings, registry.QUERY_VALUE); err == nil {
		defer key.Close()
		url, _, _ = key.GetStringValue("AutoConfigURL")
	}
	var settings []byte
	if key, err := registry.OpenKey(root, internetSettings+`\Connections`, registry.QUERY_VALUE); err == nil {
		defer key.Close()
		settings, _, _ = key.GetBinaryValue("DefaultConnectionSettings")
	}
	return parseWindows(url, settings), nil
}
