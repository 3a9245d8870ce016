// Package passage holds the one model of a page's text, and what selects from
// it: paging, searching and the outline. It serves every kind of body, and
// every tool.
package passage

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"pacfetch/internal/text"
)

// MaxTitle bounds a title, in bytes, since it is repeated with every part of what it names.
const MaxTitle = 300

// A Text is a page's content as it is shown, with its structure.
type Text struct {
	Content string
	// Blocks are in order, and each runs to the start of the next. If there are none, whoever
	// wrote Content gave it no structure, and Scan finds one when it is needed.
	Blocks []Block
	// Mark is the offset of the place that the page's address points to, or 0.
	Mark int
	// Rest is what else the page shows, outside its main content. It is searched too.
	Rest []Text
	Leads
}

// A Kind is a kind of block.
type Kind uint8

// The kinds. A Heading or a Term is a label: other blocks stand under it.
const (
	Prose Kind = iota // a paragraph, a list or a quotation
	Code
	Table
	Heading
	Term // that the blocks under it define
)

// A Block is a paragraph or the like.
type Block struct {
	Kind  Kind
	Start int // in the content
	// Level is a Heading's, from 1 to 6. For other kinds it counts the definitions that the block lies in.
	Level int
	// Title is a label's words, without markup. ID is the fragment that leads to it, if that is known.
	Title, ID string
	// Header is the length of a Table's lines before its first row of data.
	Header int

	parent int // the index of the label that it stands under, or -1
}

// IsLabel reports whether other blocks can stand under b.
func (b Block) IsLabel() bool { return b.Kind >= Heading }

// depth is greater for a block than for each label that it can stand under.
func (b Block) depth() int {
	if b.Kind == Heading {
		return b.Level
	}
	return 7 + b.Level
}

// New returns the Text that has the given blocks, and keeps them.
func New(content string, blocks []Block) Text {
	label := -1
	for i, b := range blocks {
		for label >= 0 && blocks[label].depth() >= b.depth() {
			label = blocks[label].parent
		}
		blocks[i].parent = label
		if b.IsLabel() {
			label = i
		}
	}
	return Text{Content: content, Blocks: blocks}
}

// structured returns t with blocks.
func (t Text) structured() Text {
	if t.Blocks == nil {
		return Scan(t.Content)
	}
	return t
}

// end returns the offset at which block i ends, after its blank lines.
func (t Text) end(i int) int {
	if i+1 < len(t.Blocks) {
		return t.Blocks[i+1].Start
	}
	return len(t.Content)
}

func (t Text) source(i int) string { return t.Content[t.Blocks[i].Start:t.end(i)] }

// blockAt returns the index of the block that holds offset, or -1 if the first comes later.
func (t Text) blockAt(offset int) int {
	return sort.Search(len(t.Blocks), func(i int) bool { return t.Blocks[i].Start > offset }) - 1
}

// Slice returns the part of t from start to end, which move back to the start of a character.
func (t Text) Slice(start, end int) Text {
	start, end = runeStart(t.Content, start), runeStart(t.Content, end)
	blocks := slices.Clone(t.Blocks[max(t.blockAt(start), 0) : t.blockAt(max(end-1, start))+1])
	for i, b := range blocks {
		blocks[i].Start = max(b.Start-start, 0)
		if b.Start < start || b.Start+b.Header > end {
			blocks[i].Header = 0
		}
	}
	return New(t.Content[start:end], blocks)
}

// One returns content, made clean, as the one block b.
func One(b Block, content string) Text { return New(text.Clean(content), []Block{b}) }

// Join returns the parts that are not empty as one Text, with a blank line between each two.
func Join(parts ...Text) Text {
	var content strings.Builder
	var blocks []Block
	for _, part := range parts {
		if part.Content == "" {
			continue
		}
		if content.Len() > 0 {
			content.WriteString("\n\n")
		}
		for _, b := range part.structured().Blocks {
			b.Start += content.Len()
			blocks = append(blocks, b)
		}
		content.WriteString(strings.TrimRight(part.Content, "\n"))
	}
	return New(content.String(), blocks)
}

// Context returns what a reader needs who starts at offset: the line of the heading
// above it, and the header of the table that it is in. Either may be empty.
func (t Text) Context(offset int) (heading, header string) {
	t = t.structured()
	i := t.blockAt(offset)
	for above := i; above >= 0; above = t.Blocks[above].parent {
		if b := t.Blocks[above]; b.Kind == Heading && b.Start < offset {
			return t.source(above), t.header(i, offset)
		}
	}
	return "", t.header(i, offset)
}

// header returns the header of block i if that is a table, and offset is among its rows.
func (t Text) header(i, offset int) string {
	if i < 0 || offset < t.Blocks[i].Start+t.Blocks[i].Header || t.Blocks[i].Header > maxPassage {
		return ""
	}
	return t.source(i)[:t.Blocks[i].Header]
}

// Headings returns the blocks that are headings.
func (t Text) Headings() (headings []Block) {
	for _, b := range t.structured().Blocks {
		if b.Kind == Heading {
			headings = append(headings, b)
		}
	}
	return headings
}

// Outline lists headings, which lead into t, with their ids and offsets.
func (t Text) Outline(headings []Block) string {
	if len(headings) == 0 {
		return fmt.Sprintf("The page has no headings. Its text has %d bytes.", len(t.Content))
	}
	var b strings.Builder
	for _, h := range headings {
		b.WriteString(text.Brief(strings.Repeat("#", min(h.Level, 6))+" "+h.Title, 200))
		if h.ID != "" {
			b.WriteString(" {#" + h.ID + "}")
		}
		fmt.Fprintf(&b, " (startIndex=%d)\n", h.Start)
	}
	return strings.TrimSuffix(b.String(), "\n")
}
