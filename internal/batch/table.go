package batch

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"pacfetch/internal/fail"
)

// separators are those of CSV and its kin, the likeliest first.
const separators = "\t,;|，；"

var errGarbledHeader = fail.New(fail.Invalid,
	"the list's headings are not in UTF-8, so its URL column cannot be told by name").
	WithFix("save the list as UTF-8 (in Excel, CSV UTF-8), or give --column a number")

// A table says where the rows of a CSV or TSV file keep their URL.
type table struct {
	separator rune
	column    int
	header    []string // nil if there is none
}

// A quoting is the state of a row's quotes.
type quoting int

const (
	wellQuoted quoting = iota
	strayQuote         // a quoted cell is followed by more than a separator
	openQuote          // the row ends inside a quoted cell
)

// splitRow splits a row into trimmed cells. Unlike encoding/csv it keeps a
// stray quote as text, where that would take the following rows for one cell.
func splitRow(row string, separator rune) (cells []string, quotes quoting) {
	if separator == ' ' {
		return strings.Fields(row), wellQuoted
	}
	for more := true; more; {
		var cell string
		quoted, rest, closed := cutQuoted(row)
		after, next, found := strings.Cut(rest, string(separator))
		if closed && trimSpace(after) == "" {
			cell, row, more = quoted, next, found
		} else {
			if closed {
				quotes = max(quotes, strayQuote)
			} else if strings.HasPrefix(strings.TrimLeft(row, " "), `"`) {
				quotes = openQuote
			}
			cell, row, more = strings.Cut(row, string(separator))
		}
		cells = append(cells, trimSpace(cell))
	}
	return cells, quotes
}

// cutQuoted returns the text of the quoted cell that s starts with, and what follows it.
func cutQuoted(s string) (cell, rest string, ok bool) {
	s, ok = strings.CutPrefix(strings.TrimLeft(s, " "), `"`)
	for i := 0; ok && i < len(s); i++ {
		if strings.HasPrefix(s[i:], `""`) {
			i++
		} else if s[i] == '"' {
			return strings.ReplaceAll(s[:i], `""`, `"`), s[i+1:], true
		}
	}
	return "", "", false
}

// How surely a heading names the URL column.
const (
	unnamed = iota
	mentionsLink
	mentionsURL
	namesLink
	namesURL
)

func rankHeading(heading, wanted string) int {
	name := headingName(heading)
	if wanted != "" {
		if name == headingName(wanted) {
			return namesURL
		}
		return unnamed
	}
	switch strings.ReplaceAll(name, " ", "") {
	case "url", "urls", "uri", "网址", "網址":
		return namesURL
	case "link", "links", "href", "loc", "website", "pageurl", "webaddress", "链接", "連結", "链接地址", "url地址":
		return namesLink
	}
	switch {
	case strings.Contains(name, "url"), strings.Contains(name, "网址"):
		return mentionsURL
	case strings.Contains(name, "link"), strings.Contains(name, "链接"), name == "address", name == "地址":
		return mentionsLink
	}
	return unnamed
}

// headingName returns a heading's words in lower case.
func headingName(heading string) string {
	if strings.ContainsAny(heading, "./") && !strings.Contains(heading, " ") {
		return heading // an address, such as url.example
	}
	words := strings.FieldsFunc(strings.ToLower(heading), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	return strings.Join(words, " ")
}

// A candidate is one reading of a line as a table's header.
type candidate struct {
	table
	index int // of the line
	rank  int
	tie   int // another column that is as likely, or 0
	// garbled means that a column which may hold the URLs was passed over under a heading that is not UTF-8.
	garbled bool
}

// findHeader returns the likeliest header among the lines above first, which
// is the first row with a full URL, or "" if there is none.
func findHeader(above []line, first, wanted string) (best candidate, found bool) {
	for i, l := range above {
		for _, separator := range separators + " " {
			c, ok := readHeader(l.text, first, separator, wanted)
			c.index = i
			// The surer heading wins, then a row of several cells over a single one, then the lower line.
			isBetter := cmp.Or(c.rank-best.rank, min(len(c.header), 2)-min(len(best.header), 2), i-best.index) > 0
			if ok && (!found || isBetter) {
				best, found = c, true
			}
		}
	}
	return best, found
}

// readHeader splits text at separator and chooses the URL column: the one headed wanted, if that
// is not empty. It reports whether text can be the header of a table whose first row is first.
func readHeader(text, first string, separator rune, wanted string) (c candidate, ok bool) {
	c.separator = separator
	c.header, _ = splitRow(text, separator)
	row, _ := splitRow(first, separator)
	holdsURL := func(i int) bool { return i < len(row) && hasScheme(unquote(row[i])) }
	best := -1
	for i, heading := range c.header {
		rank := rankHeading(heading, wanted)
		// Under "link" there may be only the links' texts.
		if sure := rank == namesURL || rank == namesLink && first == ""; !sure && (wanted != "" || !holdsURL(i)) {
			continue
		}
		if rank > best {
			best, c.rank, c.column, c.tie = rank, rank, i, 0
		} else if rank == best {
			c.tie = i
		}
	}
	for i, heading := range c.header {
		c.garbled = c.garbled || i != c.column && c.rank < namesURL && holdsURL(i) && !utf8.ValidString(heading)
	}
	// Prose and comments have separators too, so the first row must bear them out.
	fits := len(row) > 1 && len(row) == len(c.header) && holdsURL(c.column) && !isBlank(text)
	switch {
	case best < 0:
		return c, false
	case separator == ' ', strings.HasPrefix(text, "#") && first != "":
		return c, fits && c.rank >= namesLink
	case c.rank >= namesLink:
		return c, fits || !strings.Contains(text, "://")
	}
	return c, fits && !isComment(text)
}

func (c candidate) ambiguity() error {
	if c.garbled {
		return errGarbledHeader
	}
	if c.tie == 0 {
		return nil
	}
	return fail.New(fail.Invalid, "columns %d (%.40q) and %d (%.40q) both hold URLs",
		c.column+1, c.header[c.column], c.tie+1, c.header[c.tie]).
		WithFix("choose one with --column, by name or number")
}

// numberedTable returns the table whose column, counted from 1, was given by number.
func numberedTable(first string, number int) *table {
	t := &table{separator: '\t', column: number - 1}
	for _, separator := range separators {
		if cells, _ := splitRow(first, separator); len(cells) >= max(number, 2) {
			t.separator = separator
			break
		}
	}
	return t
}

// isHeader reports whether cells repeat the header, as in files that were joined.
func (t *table) isHeader(cells []string) bool {
	return slices.EqualFunc(cells, t.header, strings.EqualFold)
}

// pick returns the URL among a row's cells.
func (t *table) pick(cells []string) (string, error) {
	if t.column >= len(cells) || cells[t.column] == "" {
		return "", fail.New(fail.Invalid, "column %d is empty", t.column+1).WithFix("put a URL there, or remove the row")
	}
	extra := t.header != nil && len(cells) > len(t.header) && strings.Join(cells[len(t.header):], "") != ""
	if extra && t.separator != '\t' && t.separator != ' ' {
		// The URL may have been cut short at a separator of its own.
		return "", fail.New(fail.Invalid, "the row has %d cells and the header %d", len(cells), len(t.header)).
			WithFix("put double quotes round a cell that holds " + strconv.QuoteRune(t.separator))
	}
	return onlyURL(unquote(cells[t.column]))
}
