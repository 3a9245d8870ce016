package passage

import (
	"cmp"
	"strings"

	"pacfetch/internal/text"
)

const (
	// MaxID is the length of the longest id that is worth showing.
	MaxID = 200
	// maxBlocks bounds the memory that a text of short lines takes. What follows is one block.
	maxBlocks = 1 << 20
)

// Scan finds the blocks of text that somebody else wrote, in Markdown or with no markup.
// Besides headings that start with #, it knows those that are underlined and, in
// a text that has neither kind, those that are numbered as in an RFC.
func Scan(content string) Text {
	s := scanner{underlines: "=-", at: len(frontMatter(content))}
	if s.at > 0 {
		s.blocks = []Block{{}}
	}
	for line := range strings.Lines(content[s.at:]) {
		if len(s.blocks) == maxBlocks {
			s.open(Prose)
			break
		}
		s.read(line)
		s.above, s.at = line, s.at+len(line)
	}
	if !s.titled && len(s.numbered) > 1 {
		for i, h := range s.numbered {
			s.blocks[i] = h
		}
	}
	return New(content, s.blocks)
}

// A scanner is Scan's state between two lines.
type scanner struct {
	blocks []Block
	at     int    // the offset of the next line
	above  string // the line before it
	lines  int    // that the last block has so far, or 0 if it has ended
	fence  string // the marker that opened the current code block

	anchor     string        // the id that stood on a line of its own, for the heading below it
	underlines string        // the signs that underline headings, in order of level
	titled     bool          // some block is a heading
	numbered   map[int]Block // by index, what blocks would be as numbered headings
}

func (s *scanner) read(line string) {
	trimmed, title := strings.TrimSpace(line), strings.TrimPrefix(line, "- ")
	marker, info := cutFence(line)
	switch {
	case s.fence != "":
		if strings.HasPrefix(marker, s.fence) && info == "" {
			s.fence, s.lines = "", 0
		}
	case s.lines == 1 && isUnderline(trimmed, strings.TrimSpace(s.above)):
		if !strings.Contains(s.underlines, trimmed[:1]) {
			s.underlines += trimmed[:1]
		}
		s.makeHeading(s.above, strings.IndexByte(s.underlines, trimmed[0])+1)
	case marker != "":
		s.open(Code)
		s.fence = marker
	case HeadingLevel(title) > 0:
		s.open(Heading)
		s.makeHeading(strings.TrimLeft(title, "#"), HeadingLevel(title))
	case trimmed == "":
		if depth := sectionDepth(s.above); s.lines == 1 && depth > 0 {
			if s.numbered == nil {
				s.numbered = make(map[int]Block)
			}
			s.numbered[len(s.blocks)-1] = Block{Kind: Heading, Start: s.last().Start, Level: depth, Title: text.OneLine(s.above)}
		}
		s.lines = 0
	default:
		if s.lines == 0 {
			s.open(Prose)
		}
		s.lines++
		s.anchor = loneAnchor(trimmed)
		if s.lines == 2 && strings.Contains(line, "|") && strings.Contains(line, "-") &&
			strings.Trim(trimmed, "|-: >") == "" {
			s.last().Kind, s.last().Header = Table, len(s.above)+len(line)
		}
		if isRule(trimmed) { // it may be the line above a heading
			s.lines = 0
		}
	}
}

func (s *scanner) open(kind Kind) { s.blocks = append(s.blocks, Block{Kind: kind, Start: s.at}) }

func (s *scanner) last() *Block { return &s.blocks[len(s.blocks)-1] }

// makeHeading turns the last block into a heading, and ends it.
func (s *scanner) makeHeading(words string, level int) {
	title, id := cutAnchor(text.Brief(unlink(words[:min(len(words), 8<<10)]), MaxTitle))
	*s.last() = Block{Kind: Heading, Start: s.last().Start, Level: min(level, 6), Title: title, ID: cmp.Or(id, s.anchor)}
	s.anchor, s.lines, s.titled = "", 0, true
}

// cutFence returns the run of backticks or tildes with which line opens or closes a code block, and what follows it.
func cutFence(line string) (marker, info string) {
	line = strings.TrimLeft(line, " \t>-*.0123456789") // the block may be quoted, or open a list item
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	info = strings.TrimLeft(line, line[:1])
	if strings.Contains(info, "`") { // a code span
		return "", ""
	}
	return line[:len(line)-len(info)], strings.TrimSpace(info)
}

// HeadingLevel returns the level of the heading that starts with # on line, or 0.
func HeadingLevel(line string) int {
	words := strings.TrimLeft(line, "#")
	if n := len(line) - len(words); n <= 6 && strings.HasPrefix(words, " ") {
		return n
	}
	return 0
}

// isRule reports whether line is a row of one of the signs that underline a heading.
func isRule(line string) bool {
	return len(line) >= 3 && strings.ContainsAny(line[:1], "=-~^") && strings.Trim(line, line[:1]) == ""
}

// isUnderline reports whether line makes a heading of the line above it, which is not empty.
func isUnderline(line, above string) bool {
	if !isRule(line) || len(above) > 200 || strings.ContainsAny(above[:1], "-*|>`") {
		return false
	}
	return line[0] != '~' || len(line) == len(above) && len(above) > 3 // other tildes open a code block
}

// sectionDepth returns 2 for a line such as "3.1.  Syntax", and 0 for a sentence or an indented line.
func sectionDepth(line string) int {
	number, title, _ := strings.Cut(strings.TrimRight(line, " \n"), " ")
	isNumber := strings.Index(number, ".") > 0 && strings.Trim(number, "0123456789.") == ""
	if !isNumber || title == "" || len(line) > 100 || endsSentence(title) {
		return 0
	}
	return min(strings.Count(strings.TrimSuffix(number, "."), ".")+1, 6)
}

// cutAnchor takes "{#id}" or an empty <a> with an id or a name out of a line of Markdown.
func cutAnchor(line string) (rest, id string) {
	if i := strings.LastIndex(line, "{#"); i >= 0 && strings.HasSuffix(line, "}") && len(line)-i <= MaxID {
		id, _, _ = strings.Cut(line[i+2:len(line)-1], " ")
		return strings.TrimSpace(line[:i]), id
	}
	for _, open := range [...]string{`<a id="`, `<a name="`} {
		if before, tag, ok := strings.Cut(line, open); ok {
			id, tag, _ = strings.Cut(tag, `"`)
			if _, after, closed := strings.Cut(tag, ">"); closed && len(id) <= MaxID {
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
	rest, opened := strings.CutPrefix(content, "---\n")
	block, _, closed := strings.Cut(rest[:min(len(rest), 8<<10)], "\n---\n")
	first, _, _ := strings.Cut(block, "\n")
	if !opened || !closed || !strings.Contains(first, ":") && !strings.HasPrefix(first, "#") {
		return ""
	}
	return content[:len("---\n")+len(block)+len("\n---\n")]
}

// Title returns the title in the front matter of Markdown, or else an early heading of the first level.
func Title(markdown string) string {
	for line := range strings.Lines(frontMatter(markdown)) {
		if title, ok := strings.CutPrefix(line, "title:"); ok {
			title = strings.Trim(title, " \"'\n")
			if strings.Trim(title, "|>-") != "" {
				return text.Brief(title, MaxTitle)
			}
		}
	}
	for _, h := range Scan(markdown[:min(len(markdown), 16<<10)]).Headings() {
		if h.Level == 1 {
			return h.Title
		}
	}
	return ""
}

// Section returns the content from h, which is one of t's Headings, up to the next heading of its level.
func (t Text) Section(h Block) string {
	content := t.Content
	for _, next := range t.Headings() {
		if next.Start > h.Start && next.Level <= h.Level {
			content = content[:next.Start]
			break
		}
	}
	content = strings.TrimRight(content[h.Start:], "\n")
	if last := strings.LastIndexByte(content, '\n'); last > 0 && loneAnchor(content[last+1:]) != "" {
		return strings.TrimRight(content[:last], "\n") // the anchor is the next heading's
	}
	return content
}
