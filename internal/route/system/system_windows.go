package system

import (
	"context"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

var (
	winhttp       = windows.NewLazySystemDLL("winhttp.dll")
	getUserConfig = winhttp.NewProc("WinHttpGetIEProxyConfigForCurrentUser")
	detectURL     = winhttp.NewProc("WinHttpDetectAutoProxyConfigUrl")
	globalFree    = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalFree")
)

// read asks WinHTTP, which knows the active connection and group policy. Scripts
// and installers write plain registry values instead, which count when it names nothing.
func (*Reader) read(context.Context) (Setting, error) {
	var config struct { // WINHTTP_CURRENT_USER_IE_PROXY_CONFIG
		detect              int32
		pac, server, bypass *uint16
	}
	if getUserConfig.Find() == nil {
		// It fails for an account with no settings, such as a service's, and leaves config empty.
		_, _, _ = getUserConfig.Call(uintptr(unsafe.Pointer(&config)))
	}
	s := windowsSetting(config.detect != 0, take(config.pac), take(config.server), take(config.bypass))
	if s.PAC == "" && !s.hasProxy() {
		pac, server, bypass := readRegistry()
		s = windowsSetting(s.Detect, pac, server, bypass)
	}
	return s, nil
}

// readRegistry reads the user's values, or the machine's where group policy
// says so. A key or value that cannot be read is one that is not set.
func readRegistry() (pac, server, bypass string) {
	const settings = `Microsoft\Windows\CurrentVersion\Internet Settings`
	root := registry.CURRENT_USER
	policy, err := registry.OpenKey(registry.LOCAL_MACHINE, `Software\Policies\`+settings, registry.QUERY_VALUE)
	if err == nil {
		defer policy.Close()
		if perUser, _, err := policy.GetIntegerValue("ProxySettingsPerUser"); err == nil && perUser == 0 {
			root = registry.LOCAL_MACHINE
		}
	}
	key, err := registry.OpenKey(root, `Software\`+settings, registry.QUERY_VALUE)
	if err != nil {
		return "", "", ""
	}
	defer key.Close()
	pac, _, _ = key.GetStringValue("AutoConfigURL")
	if enabled, _, _ := key.GetIntegerValue("ProxyEnable"); enabled != 0 {
		server, _, _ = key.GetStringValue("ProxyServer")
		bypass, _, _ = key.GetStringValue("ProxyOverride")
	}
	return pac, server, bypass
}

// policyOf reads b's policies from the registry, the user's and then the machine's, which outrank them.
func (*Reader) policyOf(_ context.Context, b browser) (p policy) {
	for _, root := range []registry.Key{registry.CURRENT_USER, registry.LOCAL_MACHINE} {
		key, err := registry.OpenKey(root, `Software\Policies\`+b.key, registry.QUERY_VALUE)
		if err != nil {
			continue
		}
		get := func(name string) string {
			value, _, _ := key.GetStringValue(name)
			return value
		}
		number, _, err := key.GetIntegerValue("ProxyServerMode")
		if mode := get("ProxyMode"); mode != "" || err == nil {
			p.ProxyServerMode = &number
			p.ProxyMode, p.ProxyPacURL = mode, get("ProxyPacUrl")
			p.ProxyServer, p.ProxyBypassList = get("ProxyServer"), get("ProxyBypassList")
		}
		p.merge([]byte(`{"ProxySettings":` + get("ProxySettings") + "}"))
		_ = key.Close()
	}
	return p
}

// detectors are WinHTTP's two methods. They are asked apart, so that a silent DHCP server does not hold up DNS.
func detectors() []detector {
	const byDHCP, byDNS = 1, 2
	by := func(method uintptr) detector {
		return func(context.Context) string {
			var address *uint16
			if detectURL.Find() == nil {
				_, _, _ = detectURL.Call(method, uintptr(unsafe.Pointer(&address))) // a failure leaves it nil
			}
			return take(address)
		}
	}
	return []detector{by(byDHCP), by(byDNS)}
}

// take copies and frees a string that WinHTTP allocated.
func take(s *uint16) string {
	if s == nil {
		return ""
	}
	text := windows.UTF16PtrToString(s)
	_, _, _ = globalFree.Call(uintptr(unsafe.Pointer(s)))
	return text
}
