package engines

import (
	"net/http"
	"slices"
	"strings"
)

// Portable returns the fields of h that may follow a redirect to another
// origin. Any field can carry a credential, so only known ones do.
func Portable(h http.Header) http.Header {
	kept := make(http.Header)
	for _, name := range []string{"Accept", "Accept-Encoding", "Accept-Language", "Cache-Control", "Dnt", "Range", "Referer"} {
		if values, ok := h[name]; ok {
			kept[name] = values
		}
	}
	return kept
}

// looksSecret reports whether a field's name suggests a credential.
func looksSecret(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{
		"auth", "cookie", "token", "key", "secret", "session", "pass", "credential", "sign", "jwt", "srf", "access",
	}, func(word string) bool { return strings.Contains(name, word) })
}
