package page

import (
	"fmt"
	"strings"

	"pacfetch/internal/page/markdown"
	"pacfetch/internal/text"
)

// outline lists headings, which are those of content, with their ids and offsets.
func outline(content string, headings []heading) string {
	if len(headings) == 0 {
		return fmt.Sprintf("The page has no headings. Its text has %d bytes.", len(content))
	}
	var b strings.Builder
	for _, h := range headings {
		b.WriteString(text.Brief("###### "[6-min(h.level, 6):]+h.text, 200))
		if h.id != "" {
			b.WriteString(" {#" + h.id + "}")
		}
		fmt.Fprintf(&b, " (startIndex=%d)\n", h.at)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// markedHeadings returns the headings of Markdown that start with #.
func markedHeadings(content string) []heading {
	var (
		found []heading
		f     fence
		at    int
	)
	for line := range strings.Lines(content) {
		if title := strings.TrimPrefix(line, "- "); !f.scan(line) && headingLevel(title) > 0 {
			found = append(found, heading{text: headingText(title), level: headingLevel(title), at: at})
		}
		at += len(line)
	}
	return found
}

// headingText returns the words of a heading's line, short and without link targets.
func headingText(line string) string {
	line = line[headingLevel(line):runeStart(line, min(len(line), 8*maxPassage))]
	return text.Brief(markdown.WithoutLinks(line), maxTitle)
}

// writtenHeadings returns the headings of text that a person wrote. Besides those
// that start with #, they may be underlined or, if the text has neither kind,
// numbered as in an RFC.
func writtenHeadings(content string) []heading {
	var (
		found, numbered []heading
		f               fence
		before          [2]string // the previous line, and the one before it
		anchor          string    // the id on a line of its own above
		underlines      = "=-"    // in order of level
	)
	at := len(frontMatter(content))
	for line := range strings.Lines(content[at:]) {
		trimmed, above := strings.TrimSpace(line), strings.TrimSpace(before[0])
		opensBlock := above != "" && len(above) <= 200 && !isRule(above) && (strings.TrimSpace(before[1]) == "" || isRule(strings.TrimSpace(before[1])))
		h := heading{text: above, at: at - len(before[0])}
		switch title := strings.TrimPrefix(line, "- "); {
		case f == "" && opensBlock && isRule(trimmed) && (trimmed[0] != '~' || len(trimmed) == len(above) && len(above) > 3) &&
			headingLevel(above) == 0 && !strings.ContainsAny(above[:1], "-*|>`"):
			if !strings.Contains(underlines, trimmed[:1]) {
				underlines += trimmed[:1]
			}
			h.level = strings.IndexByte(underlines, trimmed[0]) + 1
		case f.scan(line):
		case headingLevel(title) > 0:
			h = heading{text: title, level: headingLevel(title), at: at}
		case trimmed == "" && opensBlock && sectionDepth(before[0]) > 0:
			numbered = append(numbered, heading{text: text.OneLine(above), level: sectionDepth(above), at: h.at})
		case trimmed != "":
			anchor = loneAnchor(trimmed)
		}
		if h.level > 0 {
			if h.text, h.id = cutAnchor(headingText(h.text)); h.id == "" {
				h.id = anchor
			}
			found, anchor = append(found, h), ""
		}
		at += len(line)
		before = [2]string{line, before[0]}
	}
	if len(found) == 0 && len(numbered) > 1 {
		return numbered
	}
	return found
}

// isRule reports whether line is a row of one of the signs that underline a heading.
func isRule(line string) bool {
	return len(line) >= 3 && strings.ContainsAny(line[:1], "=-~^") && strings.Trim(line, line[:1]) == ""
}

// sectionDepth returns 2 for a line such as "3.1.  Syntax", and 0 for a sentence or an indented line.
func sectionDepth(line string) int {
	number, title, _ := strings.Cut(strings.TrimRight(line, " \n"), " ")
	if title == "" || len(line) > 100 || !strings.Contains(number, ".") || number[0] == '.' ||
		strings.Trim(number, "0123456789.") != "" || endsSentence(title) {
		return 0
	}
	return strings.Count(strings.TrimSuffix(number, "."), ".") + 1
}

// cutAnchor takes "{#id}" or an empty <a> with an id or a name out of a line of Markdown.
func cutAnchor(line string) (rest, id string) {
	if i := strings.LastIndex(line, "{#"); i >= 0 && strings.HasSuffix(line, "}") && len(line)-i <= maxID {
		id, _, _ = strings.Cut(line[i+2:len(line)-1], " ")
		return strings.TrimSpace(line[:i]), id
	}
	for _, open := range [...]string{`<a id="`, `<a name="`} {
		if before, tag, ok := strings.Cut(line, open); ok {
			id, tag, _ = strings.Cut(tag, `"`)
			if _, after, closed := strings.Cut(tag, ">"); closed && len(id) <= maxID {
				return strings.TrimSpace(before + strings.Replace(after, "</a>", "", 1)), id
			}
		}
	}
	return line, ""
}

// loneAnchor returns the id of the anchor that is all there is on line, or "".
func loneAnchor(line string) string {
	if rest, id := cutAnchor(line); rest == "" {
		return id
	}
	return ""
}

// frontMatter returns the block of YAML that opens content, with its rules, or "".
func frontMatter(content string) string {
	rest, ok := strings.CutPrefix(content, "---\n")
	block, _, closed := strings.Cut(rest[:min(len(rest), 8<<10)], "\n---\n")
	if first, _, _ := strings.Cut(block, "\n"); !ok || !closed || !strings.Contains(first, ":") && !strings.HasPrefix(first, "#") {
		return ""
	}
	return content[:len("---\n")+len(block)+len("\n---\n")]
}

// textSection returns the section of content that headings[i] opens.
func textSection(content string, headings []heading, i int) string {
	for _, next := range headings[i+1:] {
		if next.level <= headings[i].level {
			content = content[:next.at]
			break
		}
	}
	content = strings.TrimRight(content[headings[i].at:], "\n")
	last := strings.LastIndexByte(content, '\n') + 1
	if last > 0 && loneAnchor(content[last:]) != "" { // it is the next heading's
		return strings.TrimRight(content[:last], "\n")
	}
	return content
}
