package passage

import (
	"regexp"
	"strings"
	"sync"
)

// A Link is an address that a page leads to.
type Link struct {
	URL, Label string
	// Hint is the name that it has for a screen reader, or else under the pointer.
	Hint string
	// Note is what a list in Markdown says after the link.
	Note string
	// Guarded means that the page marks it as not for a crawler, or as needing more than a plain visit.
	Guarded bool
}

// inlineLink matches a link or an image of Markdown, in three groups: the image's "!", the label and the
// target. It also matches escapes and code spans, with no groups, so that no link is seen inside them.
var inlineLink = sync.OnceValue(func() *regexp.Regexp {
	const label, target = `(?:\\.|[^\[\]\\]|\[[^\[\]]*\])*`, `(?:\\.|[^()\n\\]|\([^()\n]*\))*`
	return regexp.MustCompile("\\\\.|`+[^`\n]*`+|" + `(!?)\[(` + label + `)\]\((` + target + `)\)`)
})

// linkDefinition matches a line that only gives the address of a link, as in "[1]: /next".
var linkDefinition = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\[[^^\]\n][^\]\n]*\]: *\S*[/.#:]\S*(?: +["'(].*)? *(?:\n|\z)`)
})

// WithoutLinks returns Markdown with each link reduced to its text, and each
// image to its description, as in "![A map]". Code stays as it is.
func WithoutLinks(markdown string) string {
	t := Scan(markdown)
	var b strings.Builder
	for i, block := range t.Blocks {
		if block.Kind == Code {
			b.WriteString(t.source(i))
		} else {
			b.WriteString(unlink(linkDefinition().ReplaceAllString(t.source(i), "")))
		}
	}
	return b.String()
}

func unlink(prose string) string {
	if !strings.Contains(prose, "](") {
		return prose
	}
	return inlineLink().ReplaceAllStringFunc(prose, func(match string) string {
		switch m := inlineLink().FindStringSubmatch(match); {
		case !strings.HasSuffix(match, ")") || match[0] == '\\':
			return match
		case m[1] != "" && m[2] != "":
			return "![" + m[2] + "]"
		default:
			return unlink(m[2])
		}
	})
}

// Links returns the links in Markdown, as they are written, and the lines that are bare addresses.
func Links(markdown string) (links []Link) {
	for line := range strings.Lines(markdown) {
		bare := strings.TrimSpace(strings.TrimLeft(line, "-* "))
		if strings.HasPrefix(bare, "http") && !strings.Contains(bare, " ") {
			links = append(links, Link{URL: bare})
		}
		if !strings.Contains(line, "](") {
			continue
		}
		matches := inlineLink().FindAllStringSubmatchIndex(line, -1)
		for _, m := range matches {
			if m[2] >= 0 {
				address, _, _ := strings.Cut(strings.TrimSpace(line[m[6]:m[7]]), " ")
				note := line[m[1]:min(m[1]+MaxTitle, len(line))]
				links = append(links, Link{URL: strings.Trim(address, "<>"), Label: line[m[4]:m[5]], Note: note})
			}
		}
	}
	return links
}
