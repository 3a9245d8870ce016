package system

import "strings"

// parseScutil reads the "key : value" lines of macOS's "scutil --proxy". The
// nested dictionaries belong to interfaces other than the primary.
func parseScutil(out string) Setting {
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
	// With discovery on, macOS fills in the WPAD address by itself, whether or not anything is there.
	if url := values["ProxyAutoConfigURLString"]; values["ProxyAutoConfigEnable"] == "1" && (!s.Detect || url != wpadURL) {
		s.PAC = url
	}
	return s
}
