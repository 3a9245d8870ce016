package system

import (
	"context"
	"encoding/json"
)

// A browser is one whose administrator may set its proxy, with the place of its policies on each system.
type browser struct{ name, folder, domain, key string }

var browsers = []browser{
	{"Chrome", "/etc/opt/chrome", "com.google.Chrome", `Google\Chrome`},
	{"Edge", "/etc/opt/edge", "com.microsoft.Edge", `Microsoft\Edge`},
	{"Chromium", "/etc/chromium", "org.chromium.Chromium", "Chromium"},
}

// A policy holds a browser's policies for its proxy. ProxySettings, which has the same fields, outranks the rest.
type policy struct {
	ProxyMode, ProxyPacURL, ProxyServer, ProxyBypassList string
	ProxyPacMandatory                                    bool
	ProxySettings                                        *policy
	// ProxyServerMode is the oldest form of ProxyMode.
	ProxyServerMode *uint64
}

func (p policy) mode() string {
	modes := []string{"direct", "auto_detect", "fixed_servers"}
	if p.ProxyServer == "" {
		modes[2] = "pac_script"
	}
	if n := p.ProxyServerMode; p.ProxyMode == "" && n != nil && *n < uint64(len(modes)) {
		return modes[*n]
	}
	return p.ProxyMode
}

// merge adds the policies in a JSON document. As in the browser, one that is malformed counts for nothing.
func (p *policy) merge(document []byte) { _ = json.Unmarshal(document, p) }

// readPolicy returns the first browser's policy that does not leave the proxy to the system.
func (r *Reader) readPolicy(ctx context.Context) (Setting, bool) {
	for _, b := range browsers {
		p := r.policyOf(ctx, b)
		if p.ProxySettings != nil {
			p = *p.ProxySettings
		}
		var s Setting
		switch p.mode() {
		case "direct":
		case "auto_detect":
			s.Detect = true
		case "pac_script":
			s.PAC, s.Mandatory = p.ProxyPacURL, p.ProxyPacMandatory
		case "fixed_servers":
			s = windowsSetting(false, "", p.ProxyServer, p.ProxyBypassList)
		default:
			continue
		}
		s.System = b.name + "'s policy"
		return s, true
	}
	return Setting{}, false
}
