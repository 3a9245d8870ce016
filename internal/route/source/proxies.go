package source

import (
	"regexp"
	"slices"

	"pacfetch/internal/textfile"
	"pacfetch/pac"
)

// Proxies returns the proxies that the script in force spells out in strings,
// in order. One whose name the script computes is not found.
func (s *Source) Proxies() []pac.Hop {
	current := s.held()
	if current == nil {
		return nil
	}
	return namedProxies(textfile.Decode(current.doc.body))
}

func namedProxies(script []byte) []pac.Hop {
	// Comments are matched too, so that proxies inside them are passed over.
	tokens := regexp.MustCompile(`//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\\.` + "|`[^`]*`")
	entry := regexp.MustCompile(`(?i)\b(?:PROXY|HTTPS?|SOCKS[45]?)\s+(?:[\w.-]+|\[[0-9a-f:]+\]):\d+`)
	var proxies []pac.Hop
	for _, token := range tokens.FindAll(script, -1) {
		if token[0] == '/' {
			continue
		}
		for _, match := range entry.FindAll(token, -1) {
			if hops, err := pac.ParseResult(string(match)); err == nil && !slices.Contains(proxies, hops[0]) {
				proxies = append(proxies, hops[0])
			}
		}
	}
	return proxies
}
