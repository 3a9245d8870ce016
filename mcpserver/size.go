package mcpserver

import (
	"strings"

	"pacfetch/internal/verdict"
)

// headerRoom is what the default length leaves for a result's header.
const headerRoom = 2000

// defaultLength returns how many bytes of content a call gets unless it says. With its header, that
// must reach the model whole: a client that cuts the middle out leaves the cue to read on, which then skips that text.
func defaultLength(ctx call) int {
	req := ctx.Request
	var name string
	if client := req.ClientInfo(); client != nil {
		name = client.Name
	} else if req.Extra != nil {
		name = req.Extra.Header.Get("User-Agent") // over HTTP there is no session to remember it
	}
	name = strings.ToLower(name)
	switch {
	case strings.Contains(name, "codex"): // it cuts at about 12 KB for a model that it does not know
		return 9000
	case strings.Contains(name, "visual studio code"): // it moves what is over 8 KB to a file
		return 6000
	}
	return 16000 // Pi cuts at 20 KB
}

// headersLength returns the most that pagesResult adds to the pages' content.
func headersLength(results []verdict.Result) (length int) {
	for _, r := range results {
		r.Content, r.NextIndex, r.TotalLength = "", 1e8, 2e8
		length += len("\n\n[20 of 20] \n") + len(r.URL) + len(pageText(r))
	}
	return length
}
