package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/child"
)

// A gnomeReader runs gsettings, but only when the files behind it have changed.
type gnomeReader struct {
	known   bool
	stamp   string
	setting Setting
}

func (g *gnomeReader) read(ctx context.Context, environ []string, config string) (Setting, error) {
	databases, _ := filepath.Glob("/etc/dconf/db/*") // an administrator's defaults and locks
	stamp, settled := stampFiles(append(databases, config+"/dconf/user", config+"/glib-2.0/settings/keyfile"))
	getenv := func(name string) string { return child.Getenv(environ, name) }
	session := cmp.Or(getenv("XDG_CURRENT_DESKTOP"), getenv("DBUS_SESSION_BUS_ADDRESS"), getenv("GSETTINGS_BACKEND"))
	if stamp == "" && session == "" {
		return Setting{}, nil
	}
	if !g.known || stamp != g.stamp {
		s, err := askGSettings(ctx, environ)
		if err != nil {
			return s, err
		}
		g.known, g.stamp, g.setting = settled, stamp, s
	}
	return g.setting, nil
}

// stampFiles identifies the versions of those paths that are files. Unless they
// have settled, another write could yet get the same time.
func stampFiles(paths []string) (stamp string, settled bool) {
	settled = true
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			stamp += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
			settled = settled && time.Since(info.ModTime()).Abs() > time.Second
		}
	}
	return stamp, settled
}

// askGSettings also asks the distribution's program, since Conda and Homebrew
// put one before it on PATH that cannot read dconf and reports the defaults.
func askGSettings(ctx context.Context, environ []string) (Setting, error) {
	first, _ := child.Find("", "gsettings")
	own, _ := exec.LookPath("/usr/bin/gsettings")
	for _, program := range slices.Compact([]string{first, own}) {
		if program == "" {
			continue
		}
		out, err := output(ctx, environ, program, "list-recursively", "org.gnome.system.proxy")
		if errors.Is(err, errFailed) {
			continue // without the schema, this is some other desktop
		}
		if s := parseGSettings(out); err != nil || s.IsSet() {
			return s, err
		}
	}
	return Setting{}, nil
}

// parseGSettings reads lines such as "org.gnome.system.proxy.http host 'a'".
// Like Chromium, it ignores use-same-proxy and enabled, which GNOME's dialog never sets.
func parseGSettings(out string) Setting {
	values := map[string]string{}
	for line := range strings.Lines(out) {
		schema, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		key, value, _ := strings.Cut(rest, " ")
		if n := len(value); n >= 2 && (value[0] == '\'' || value[0] == '"') {
			value = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`).Replace(value[1 : n-1])
		}
		values[strings.TrimPrefix(schema+"."+key, "org.gnome.system.proxy.")] = strings.TrimSpace(value)
	}
	s := Setting{System: "GNOME"}
	switch values["mode"] {
	case "auto":
		s.PAC = values["autoconfig-url"]
		s.Detect = s.PAC == ""
	case "manual":
		s.HTTP = proxyURL("http", values["http.host"], values["http.port"])
		s.HTTPS = proxyURL("http", values["https.host"], values["https.port"])
		s.SOCKS = proxyURL("socks5", values["socks.host"], values["socks.port"])
		list := strings.TrimPrefix(values["ignore-hosts"], "@as ") // the type of an empty list
		s.Bypass = strings.NewReplacer(`'`, "", `"`, "").Replace(strings.TrimSuffix(strings.TrimPrefix(list, "["), "]"))
	}
	return s
}
