package system

import (
	"cmp"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pacfetch/internal/child"
	"pacfetch/internal/textfile"
)

// readKDE reads the administrator's kioslaverc files and then the user's. The
// Setting has no System if none of them chooses a kind of proxy.
func readKDE(environ []string, config string) (Setting, error) {
	dirs := filepath.SplitList(cmp.Or(child.Getenv(environ, "XDG_CONFIG_DIRS"), "/etc/xdg"))
	slices.Reverse(dirs)
	values, locked := map[string]string{}, map[string]bool{}
	for _, dir := range append(dirs, config) {
		path := filepath.Join(dir, "kioslaverc")
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		text, err := textfile.Read(path, maxSettingSize)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return Setting{}, err
		}
		if lockedAll := addKDEValues(values, locked, string(text)); lockedAll {
			break
		}
	}
	return kdeSetting(values, environ), nil
}

// addKDEValues reads one file. The option [$i] locks a key, or the whole group, against later files.
func addKDEValues(values map[string]string, locked map[string]bool, text string) (lockedAll bool) {
	inGroup := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			inGroup = strings.HasPrefix(line, "[Proxy Settings]")
			lockedAll = lockedAll || line == "[Proxy Settings][$i]"
		} else if key, value, ok := strings.Cut(line, "="); ok && inGroup {
			key, options, _ := strings.Cut(key, "[$")
			key = strings.TrimSpace(key)
			if !locked[key] {
				values[key], locked[key] = strings.TrimSpace(value), strings.Contains(options, "i")
			}
		}
	}
	return lockedAll
}

func kdeSetting(values map[string]string, environ []string) Setting {
	const manual, script, detect, variables = "1", "2", "3", "4"
	s := Setting{System: "KDE"}
	get := func(key string) string { return values[key] }
	switch values["ProxyType"] {
	case "":
		return Setting{}
	case script:
		s.PAC = values["Proxy Config Script"]
		s.Detect = s.PAC == ""
	case detect:
		s.Detect = true
	case variables: // each value is a variable's name
		get = func(key string) string { return child.Getenv(environ, values[key]) }
		fallthrough
	case manual:
		proxy := func(key, scheme string) string {
			host, port, _ := strings.Cut(get(key), " ")
			if strings.HasPrefix(host, "//:") { // how older versions write an empty field
				return ""
			}
			return proxyURL(scheme, host, strings.TrimSpace(port))
		}
		s.HTTP, s.HTTPS, s.SOCKS = proxy("httpProxy", "http"), proxy("httpsProxy", "http"), proxy("socksProxy", "socks5")
		s.Bypass = withSubdomains(get("NoProxyFor"))
		s.Reversed = values["ReversedException"] == "true" || values["ReversedException"] == "1"
	}
	return s
}

// withSubdomains rewrites a bypass list of KDE's, in which a name stands for the names below it too.
func withSubdomains(list string) string {
	var all []string
	for _, entry := range entries(list) {
		all = append(all, entry)
		_, err := netip.ParseAddr(entry)
		isName := err != nil && !strings.ContainsAny(entry[:1], ".*<[") && !strings.Contains(entry, "/")
		if isName {
			all = append(all, "."+entry)
		}
	}
	return strings.Join(all, ",")
}
