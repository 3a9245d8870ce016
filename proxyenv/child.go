package proxyenv

import (
	"net/url"
	"strings"
)

// Child returns an environment for a program that handles untrusted pages. It
// holds only those of parent's variables that programs need in order to run,
// so no tokens or keys, and proxy variables naming proxy unless that is nil.
func Child(parent []string, proxy *url.URL) []string {
	return rebuild(parent, proxy, isNeeded)
}

// Replace returns an environment for the user's own program: all of parent but
// its proxy and no_proxy variables, and new ones naming proxy unless that is nil.
func Replace(parent []string, proxy *url.URL) []string {
	return rebuild(parent, proxy, func(name string) bool { return !isProxySetting(name) })
}

// rebuild passes names to keep in upper case. It never returns nil, which os/exec takes as "inherit all".
func rebuild(parent []string, proxy *url.URL, keep func(name string) bool) []string {
	env := []string{}
	for _, entry := range parent {
		if name, _, _ := strings.Cut(entry, "="); keep(strings.ToUpper(name)) {
			env = append(env, entry)
		}
	}
	if proxy == nil {
		return env
	}
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy"} {
		env = append(env, name+"="+proxy.String(), strings.ToUpper(name)+"="+proxy.String())
	}
	return env
}

func isProxySetting(name string) bool {
	// These programs' own variables outrank the common ones.
	for _, prefix := range []string{"NPM_CONFIG_", "YARN_", "PIP_", "CARGO_", "GLOBAL_AGENT_"} {
		name = strings.TrimPrefix(name, prefix)
	}
	switch name {
	case "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "FTP_PROXY", "WS_PROXY", "WSS_PROXY", "GRPC_PROXY",
		"SOCKS_PROXY", "SOCKS_SERVER", "AUTO_PROXY", "PROXY", "NO_PROXY", "NOPROXY", "NO_GRPC_PROXY", "WSL_PAC_URL":
		return true
	}
	return false
}

func isNeeded(name string) bool {
	switch name {
	case "PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TMP", "TEMP", "TZ", "LANG", "LANGUAGE",
		// Libraries, fonts and graphics.
		"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH", "NIX_LD", "NIX_LD_LIBRARY_PATH",
		"FONTCONFIG_FILE", "FONTCONFIG_PATH", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
		"EGL_PLATFORM", "GALLIUM_DRIVER",
		// Trusted roots.
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
		// Windows.
		"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "USERNAME", "USERPROFILE",
		"HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES",
		"PROGRAMFILES(X86)", "PROGRAMW6432", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS":
		return true
	}
	return strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_") || strings.HasPrefix(name, "LIBGL_")
}
