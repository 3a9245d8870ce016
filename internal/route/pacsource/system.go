package pacsource

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/fail"
)

const systemTimeout = 3 * time.Second

// System returns the PAC location in the settings of macOS, Windows or GNOME: a
// URL, "wpad" if only automatic detection is on, or "" if there is none.
func System(ctx context.Context, environ []string) (location string, err error) {
	ctx, cancel := context.WithTimeout(ctx, systemTimeout)
	defer cancel()
	location, err = systemLocation(ctx, environ)
	if err != nil {
		return "", fail.New(fail.PAC, "cannot read the system's proxy settings: %w", err).
			WithFix("give --pac the script's URL or path")
	}
	return location, nil
}

func output(ctx context.Context, environ []string, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append([]string{}, environ...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return string(out), nil
}

// gnomeLocation asks gsettings, if environ is that of a desktop session. MCP clients
// pass their servers little but HOME, so the user's settings database also counts.
func gnomeLocation(ctx context.Context, environ []string) (string, error) {
	getenv := func(name string) string {
		for _, entry := range slices.Backward(environ) {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	}
	config := cmp.Or(getenv("XDG_CONFIG_HOME"), getenv("HOME")+"/.config")
	if cmp.Or(getenv("XDG_CURRENT_DESKTOP"), getenv("DBUS_SESSION_BUS_ADDRESS"), getenv("GSETTINGS_BACKEND")) == "" &&
		stampFile(config+"/dconf/user") == nil {
		return "", nil
	}
	out, err := output(ctx, environ, "gsettings", "list-recursively", "org.gnome.system.proxy")
	// Without the program or the schema, this is some other desktop.
	if _, failed := errors.AsType[*exec.ExitError](err); failed && ctx.Err() == nil || errors.Is(err, exec.ErrNotFound) {
		return "", nil
	}
	return parseGSettings(out), err
}

// parseGSettings reads lines such as "org.gnome.system.proxy mode 'auto'".
func parseGSettings(out string) string {
	values := map[string]string{}
	for line := range strings.Lines(out) {
		if setting, ok := strings.CutPrefix(strings.TrimSpace(line), "org.gnome.system.proxy "); ok {
			if key, quoted, _ := strings.Cut(setting, " "); len(quoted) >= 2 {
				values[key] = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`).Replace(quoted[1 : len(quoted)-1])
			}
		}
	}
	if values["mode"] != "auto" {
		return ""
	}
	return cmp.Or(strings.TrimSpace(values["autoconfig-url"]), "wpad")
}

// parseScutil reads the top-level "key : value" lines of macOS's "scutil --proxy".
// The nested ones belong to interfaces other than the primary.
func parseScutil(out string) string {
	values := map[string]string{}
	depth := 0
	for line := range strings.Lines(out) {
		line = strings.TrimSpace(line)
		switch key, value, _ := strings.Cut(line, " : "); {
		case strings.HasSuffix(line, "> {"):
			depth++
		case line == "}":
			depth--
		case depth == 1:
			values[key] = value
		}
	}
	url, detect := values["ProxyAutoConfigURLString"], values["ProxyAutoDiscoveryEnable"] == "1"
	// With discovery on, macOS fills in the WPAD address by itself.
	if values["ProxyAutoConfigEnable"] == "1" && url != "" && (!detect || url != wpadURL) {
		return url
	}
	if detect {
		return "wpad"
	}
	return ""
}

// parseWindows reads two registry values: AutoConfigURL, and the binary
// DefaultConnectionSettings. The latter is a version, a counter, flags, and
// then the proxy, the bypass list and the PAC URL, each after its length.
func parseWindows(autoConfigURL string, settings []byte) string {
	const useScript, autoDetect = 0x04, 0x08
	if url := strings.TrimSpace(autoConfigURL); url != "" || len(settings) < 12 {
		return url
	}
	flags, rest := binary.LittleEndian.Uint32(settings[8:]), settings[12:]
	var fields []string
	for len(fields) < 3 && len(rest) >= 4 {
		n := binary.LittleEndian.Uint32(rest)
		if rest = rest[4:]; uint64(n) > uint64(len(rest)) {
			break
		}
		fields, rest = append(fields, string(rest[:n])), rest[n:]
	}
	switch {
	case flags&useScript != 0 && len(fields) == 3 && fields[2] != "":
		return fields[2]
	case flags&autoDetect != 0:
		return "wpad"
	}
	return ""
}
