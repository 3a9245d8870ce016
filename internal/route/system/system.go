// Package system reads the proxy setting of Windows, WSL, macOS, GNOME or KDE, or the policy of a
// browser that outranks it, and gives it the meaning that Chromium gives it on that system.
package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"pacfetch/internal/child"
	"pacfetch/internal/weburl"
)

const (
	readTimeout    = 3 * time.Second
	maxSettingSize = 1 << 20
)

// A Setting is what a system's proxy dialog holds, less what is switched off.
// A browser tries its parts in order: detection, the PAC, the manual proxies.
type Setting struct {
	// System is Windows, WSL, macOS, GNOME, KDE or a browser's policy. It may be empty if nothing is set.
	System string
	// Detect means that the network is to be asked for a PAC.
	Detect bool
	// Offered is the address that the system's own detection has found, if it tells.
	Offered string
	// PAC is a script's URL or path. Mandatory means that nothing else is to be used in its place.
	PAC       string
	Mandatory bool
	// HTTP and HTTPS are the proxies for URLs of each scheme, and SOCKS for a
	// scheme that has none. Each is a list of proxy URLs, separated by commas.
	HTTP, HTTPS, SOCKS string
	// Bypass lists the hosts that skip the manual proxies, in Chromium's syntax.
	Bypass string
	// Reversed means that only the hosts of Bypass use the proxies.
	Reversed bool
}

// IsSet reports whether s asks for anything but direct connections.
func (s Setting) IsSet() bool { return s.Detect || s.PAC != "" || s.hasProxy() }

func (s Setting) hasProxy() bool { return s.HTTP != "" || s.HTTPS != "" || s.SOCKS != "" }

// Name says whose setting s is.
func (s Setting) Name() string { return "the system's settings (" + s.System + ")" }

// ShownPAC returns the PAC's address without its credentials and query, which often holds a token.
func (s Setting) ShownPAC() string {
	if strings.HasPrefix(s.PAC, "data:") {
		return "data:…"
	}
	address, _, _ := strings.Cut(weburl.Redact(s.PAC), "?")
	return address
}

// A Reader reads the setting. It serves one goroutine at a time.
type Reader struct {
	// Environ may lack everything that describes the desktop session.
	Environ []string

	gnome gnomeReader
}

// Read returns the setting as it is now. It is cheap enough to call every few seconds.
func (r *Reader) Read(ctx context.Context) (Setting, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if s, ok := r.readPolicy(ctx); ok {
		return s, nil
	}
	if pac := WSLScript(r.Environ); pac != "" {
		get := func(name string) string {
			return cmp.Or(child.Getenv(r.Environ, name), child.Getenv(r.Environ, strings.ToUpper(name)))
		}
		flattened := get("http_proxy")
		return Setting{System: "WSL", PAC: pac, HTTP: flattened, HTTPS: flattened, Bypass: get("no_proxy")}, nil
	}
	return r.read(ctx)
}

// WSLVariable is where WSL passes on the address of Windows' PAC. The proxy
// variables beside it hold one proxy that was flattened from that script.
const WSLVariable = "WSL_PAC_URL"

// WSLScript returns the address in WSLVariable, or "".
func WSLScript(environ []string) string {
	return strings.TrimSpace(child.Getenv(environ, WSLVariable))
}

var errFailed = errors.New("failed")

func output(ctx context.Context, environ []string, path string, args ...string) (string, error) {
	out, err := child.Run(child.Command(ctx, append([]string{}, environ...), path, args...), maxSettingSize)
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s gave no answer in %v", path, readTimeout)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if out.Code != 0 {
		return "", fmt.Errorf("%s %w: %s", path, errFailed, out.Complaint())
	}
	return string(out.Stdout), nil
}

// proxyURL joins the fields of a dialog, or returns "" without a host. People
// paste whole URLs into the host's field, where a scheme means nothing but socks4.
func proxyURL(scheme, host, port string) string {
	typed, _, host := weburl.CutLogin(strings.TrimSpace(host))
	if scheme == "socks5" && strings.EqualFold(typed, "socks4://") {
		scheme = "socks4"
	}
	host = strings.TrimRight(host, "/")
	if host == "" {
		return ""
	}
	if strings.Count(host, ":") > 1 && host[0] != '[' {
		host = "[" + host + "]"
	}
	hasPort := strings.LastIndexByte(host, ':') > strings.LastIndexByte(host, ']')
	if !hasPort && port != "" && port != "0" {
		host += ":" + port
	}
	return scheme + "://" + host
}
