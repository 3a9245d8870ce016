package engines

import (
	"net/http"
)

// Portable returns the fields of h that may follow a redirect to another
// origin. Any field can carry a credential, so only known ones do.
func Portable(h http.Header) http.Header {
	kept := make(http.Header)
	for _, name := range []string{"Accept", "Accept-Encoding", "Accept-Language", "Cache-Control", "Dnt", "Range",
		"Referer"} {
		if values, ok := h[name]; ok {
			kept[name] = values
		}
	}
	return kept
}
