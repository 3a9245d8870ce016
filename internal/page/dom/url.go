package dom

import (
	"net/url"
	"strings"
)

// maxURL is the longest address worth a reader's tokens.
const maxURL = 4096

// Resolve returns ref as an absolute address. It returns "" for one that
// nobody could follow: a script, a data URI, or a malformed or huge reference.
// If base is nil, a relative reference stays relative.
func Resolve(base *url.URL, ref string) string {
	ref = strings.TrimSpace(ref)
	if ref == "" || len(ref) > maxURL {
		return ""
	}
	if strings.ContainsAny(ref, "\t\r\n") { // browsers ignore these
		ref = strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(ref)
	}
	u, err := url.Parse(ref)
	if err != nil {
		// Browsers take a lone percent sign literally.
		if u, err = url.Parse(strings.ReplaceAll(ref, "%", "%25")); err != nil {
			return ""
		}
	}
	switch u.Scheme {
	case "javascript", "vbscript", "data", "blob", "about":
		return ""
	}
	if base != nil {
		u = base.ResolveReference(u)
	}
	if s := u.String(); len(s) <= maxURL {
		return strings.ReplaceAll(s, " ", "%20")
	}
	return ""
}
