package system

import (
	"net/url"
	"regexp"
	"strings"
)

// parseScutil reads the "key : value" lines of macOS's "scutil --proxy". The
// nested dictionaries belong to interfaces other than the primary.
func parseScutil(out string) Setting {
	// A profile's own script runs over many lines, up to the next key in order or the end.
	inline := regexp.MustCompile(`(?s)\n  ProxyAutoConfigJavaScript : (.*?)(\n  (?:Proxy|[Q-Z_])\w* : |\n}\s*$)`)
	script := inline.FindStringSubmatch(out)
	out = inline.ReplaceAllString(out, "$2")
	values := map[string]string{}
	var inside, exceptions []string
	for line := range strings.Lines(out) {
		line = strings.TrimSpace(line)
		switch key, value, _ := strings.Cut(line, " : "); {
		case strings.HasSuffix(line, "> {"):
			inside = append(inside, key)
		case line == "}" && len(inside) > 0:
			inside = inside[:len(inside)-1]
		case len(inside) == 1:
			values[key] = value
		case len(inside) == 2 && inside[1] == "ExceptionsList":
			exceptions = append(exceptions, value)
		}
	}
	if values["ExcludeSimpleHostnames"] == "1" {
		exceptions = append(exceptions, "<local>")
	}
	proxy := func(key, scheme string) string {
		if values[key+"Enable"] != "1" {
			return ""
		}
		return proxyURL(scheme, values[key+"Proxy"], values[key+"Port"])
	}
	s := Setting{
		System: "macOS", Detect: values["ProxyAutoDiscoveryEnable"] == "1", Bypass: strings.Join(exceptions, ","),
		HTTP: proxy("HTTP", "http"), HTTPS: proxy("HTTPS", "http"), SOCKS: proxy("SOCKS", "socks5"),
	}
	switch address := values["ProxyAutoConfigURLString"]; {
	case values["ProxyAutoConfigEnable"] != "1":
	case script != nil:
		s.PAC = "data:," + url.PathEscape(script[1])
	case !s.Detect:
		s.PAC = address
	case address != wpadURL: // which macOS fills in whether or not anything is there
		s.Offered = address
	}
	return s
}
