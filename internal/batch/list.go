package batch

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
	"pacfetch/internal/weburl"
)

const (
	// maxTitleLines is how far down a table's header may be.
	maxTitleLines = 50
	// maxRowLines is how many lines a row may span with its quoted cells.
	maxRowLines = 200
)

// An Entry is a URL of a list, or a line that should have been one.
type Entry struct {
	Line int
	// URL is as it was written. For a bad line it is the start of the line.
	URL string
	// Err says what is wrong with a bad line.
	Err error

	host string
	// id is the URL without its login, and path is set where id alone would stand for another page. See identify.
	id, path string
	login    string // the URL's, if it has one
}

// A List reads URLs from text that has one a line, or from a CSV or TSV table.
type List struct {
	lines *lineReader
	table *table // nil for one URL a line
}

// NewList reads as far as r's first URL, to learn its layout. If column is not
// empty, it is the heading or number of the column with the URLs.
func NewList(r io.Reader, column string) (*List, error) {
	l := &List{lines: newLineReader(r)}
	above, first := l.opening()
	if err := l.readError(); err != nil {
		return nil, err
	}
	if top, _ := l.lines.peek(0); isBinary(top.text) {
		return nil, fail.New(fail.Invalid, "the list is not a text file").WithFix("unpack it, or save the sheet as CSV")
	}
	if slices.ContainsFunc(above, func(l line) bool { return textfile.Check([]byte(l.text)) != nil }) {
		return nil, fail.New(fail.Invalid, "the list %w", textfile.ErrNotText)
	}
	if number, err := strconv.Atoi(column); err == nil && number > 0 {
		l.table = numberedTable(first, number)
		if header, ok := findHeader(above, first, ""); ok {
			l.table.separator, l.table.header = header.separator, header.header
			l.lines.drop(header.index + 1)
		}
		return l, nil
	}
	header, ok := findHeader(above, first, column)
	if !ok && column != "" {
		if slices.ContainsFunc(above, func(l line) bool { return !utf8.ValidString(l.text) }) {
			return nil, errGarbledHeader
		}
		return nil, fail.New(fail.Invalid, "the list has no column %.40q", column).
			WithFix("give --column a heading, or a number from 1")
	}
	// A heading such as "Links" may stand part of the way down a list, whose top is then no title.
	isTable := len(header.header) > 1
	if !ok || (!isTable || first == "") && slices.ContainsFunc(above[:header.index], isItem) {
		return l, nil
	}
	if isTable {
		l.table = &header.table
	}
	l.lines.drop(header.index + 1)
	return l, header.ambiguity()
}

func isItem(l line) bool { return !isComment(l.text) && urlInText.MatchString(l.text) }

// opening peeks at the lines above the first row with a full URL, and at that row.
func (l *List) opening() (above []line, first string) {
	for i := range maxTitleLines {
		next, ok := l.lines.peek(i)
		if !ok {
			break
		}
		inCell := len(urlCells(next.text)) > 0
		if words := strings.Fields(next.text); i > 0 && len(words) == len(strings.Fields(above[i-1].text)) {
			inCell = inCell || slices.ContainsFunc(words, hasScheme)
		}
		if !isComment(next.text) && (hasScheme(unquote(next.text)) || inCell && !l.isTitle(above, i)) {
			return joinRow(above, next.text)
		}
		above = append(above, next)
	}
	return above, ""
}

// joinRow moves to first the lines above it that belong to its row, because a quoted cell spans them.
func joinRow(above []line, first string) ([]line, string) {
	start, open := 0, false
	for i, l := range above {
		if !open {
			start = i
		}
		open = open != (strings.Count(l.text, `"`)%2 == 1 && (open || !isComment(l.text)))
	}
	if !open || !strings.Contains(first, `"`) || start == 0 {
		return above, first
	}
	for _, l := range slices.Backward(above[start:]) {
		first = l.text + "\n" + first
	}
	return above[:start], first
}

// isTitle reports whether line i, which has a URL in a later cell, is part of a
// title such as "Source,https://…", with a header yet to come.
func (l *List) isTitle(above []line, i int) bool {
	namesURLs := func(l line) bool {
		header, ok := findHeader([]line{l}, "", "")
		return ok && header.rank == namesURL
	}
	if slices.ContainsFunc(above, namesURLs) {
		return false
	}
	for range 5 {
		i++
		if next, ok := l.lines.peek(i); !ok || namesURLs(next) {
			return ok
		}
	}
	return false
}

func isBinary(start string) bool {
	signatures := []string{"PK\x03\x04", "\xd0\xcf\x11\xe0", "\x1f\x8b", "%PDF-", `{\rtf`}
	return slices.ContainsFunc(signatures, func(s string) bool { return strings.HasPrefix(start, s) })
}

func (l *List) readError() error {
	if err := l.lines.scanner.Err(); err != nil {
		return fail.New(fail.Invalid, "cannot read the list: %w", err).WithFix("name a file of URLs, or - for stdin")
	}
	return nil
}

// Next returns the next entry, or io.EOF after the last.
func (l *List) Next() (Entry, error) {
	for {
		next, ok := l.lines.peek(0)
		if err := l.readError(); err != nil {
			return Entry{}, err
		}
		if !ok {
			return Entry{}, io.EOF
		}
		l.lines.drop(1)
		if text, err := l.find(next); text != "" || err != nil {
			return newEntry(next, text, err), nil
		}
	}
}

// find returns the URL of the row that starts at first, or "" if it is not meant to have one.
func (l *List) find(first line) (string, error) {
	switch {
	case isComment(first.text) && !l.isRow(first.text):
		return "", nil
	case first.tooLong:
		return "", fail.New(fail.Invalid, "it is longer than %d bytes", maxLineBytes).WithFix("give one URL a line")
	case l.table == nil:
		return findInLine(first.text)
	}
	cells := l.row(first.text)
	if l.table.isHeader(cells) || !slices.ContainsFunc(cells, func(cell string) bool { return !isBlank(cell) }) {
		return "", nil
	}
	return l.table.pick(cells)
}

// isRow reports whether text, which looks like a comment, is a row whose first cell begins with a comment's mark.
func (l *List) isRow(text string) bool {
	if l.table == nil || l.table.column == 0 {
		return false
	}
	cells, _ := splitRow(text, l.table.separator)
	return l.table.column < len(cells) &&
		(isTag(cells[0]) || l.table.separator != ' ' && hasScheme(unquote(cells[l.table.column])))
}

// isTag reports whether text starts with a # that is part of a word, as in #general and #12.
func isTag(text string) bool {
	rest, ok := strings.CutPrefix(text, "#")
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && first != '#' && !isSpace(first) && !strings.ContainsRune(separators, first) && !hasScheme(rest)
}

// row returns the cells of the row that starts with text, taking more lines if a quoted cell goes on.
func (l *List) row(text string) []string {
	alone, quotes := splitRow(text, l.table.separator)
	for i := 0; quotes == openQuote && i < maxRowLines && len(text) < maxLineBytes; i++ {
		next, ok := l.lines.peek(i)
		if !ok {
			break
		}
		text += "\n" + next.text
		var cells []string
		cells, quotes = splitRow(text, l.table.separator)
		if quotes == wellQuoted {
			l.lines.drop(i + 1)
			return cells
		}
	}
	return alone
}

// findInLine returns the URL on a line that belongs to no known table.
func findInLine(text string) (string, error) {
	text = trimSpace(text)
	for _, mark := range []string{" #", "\t#", "\u3000#"} {
		text, _, _ = strings.Cut(text, mark)
	}
	whole := unquote(strings.TrimRight(trimSpace(text), separators))
	if isBlank(text) || rankHeading(whole, "") == namesURL { // the heading of a second file that was joined on
		return "", nil
	}
	cells := strings.Join(urlCells(text), " ")
	before, _, isSingle := strings.Cut(whole, cells)
	// Commas and semicolons are at home in a URL, so it takes more to show that one has ended.
	if cells == "" || hasScheme(whole) && !strings.ContainsAny(whole, "\t\" ") ||
		// In a JSON array, or after another URL in a sentence, what follows a comma only looks like a cell.
		strings.HasSuffix(cells, "]") || isSingle && strings.Contains(before, "://") {
		return onlyURL(whole)
	}
	return onlyURL(cells)
}

// urlCells returns the full URLs among text's cells, by the first separator that sets one apart.
func urlCells(text string) (urls []string) {
	for _, separator := range separators {
		if !strings.ContainsRune(text, separator) {
			continue
		}
		cells, _ := splitRow(text, separator)
		for _, cell := range cells {
			cell = unquote(cell)
			if len(cells) > 1 && hasScheme(cell) {
				urls = append(urls, cell)
			}
		}
		if urls != nil {
			break
		}
	}
	return urls
}

func newEntry(l line, text string, err error) Entry {
	var u *url.URL
	switch {
	case err != nil:
		text = trimSpace(l.text)
	case !utf8.ValidString(text):
		err = fail.New(fail.Invalid, "it is not in UTF-8").WithFix("save the list as UTF-8 (in Excel, CSV UTF-8)")
	default:
		u, err = weburl.Parse(text)
		if err != nil && strings.Contains(text, "@") {
			_, err = weburl.Parse(excerpt(text)) // the same complaint, without the login
			err = cmp.Or(err, error(fail.New(fail.Invalid, "it is not a URL").WithFix("percent-encode the password in it")))
		}
	}
	if err != nil {
		e := fail.From(err, fail.Invalid)
		text = excerpt(text)
		err = fail.New(fail.Invalid, "line %d: %s", l.number, e.Cause).WithFix(e.Fix)
		return Entry{Line: l.number, URL: text, id: text, Err: err}
	}
	id, path := identify(text, u)
	return Entry{Line: l.number, URL: text, host: u.Host, id: id, path: path, login: u.User.String()}
}

// excerpt returns the start of a bad line, without the login of any URL in it.
func excerpt(text string) string {
	parts := strings.SplitAfter(text, "://")
	for i, part := range parts {
		scheme, _, rest := weburl.CutLogin(part)
		parts[i] = scheme + rest
	}
	text = strings.Join(parts, "")
	return strings.ToValidUTF8(text[:min(len(text), 200)], "\ufffd")
}

func hasScheme(s string) bool {
	scheme, _, ok := strings.Cut(s, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func trimSpace(s string) string { return strings.TrimFunc(s, isSpace) }

// unquote strips the quotes, brackets and spaces round a URL. A closing one
// that URLs may end in goes only with its opener.
func unquote(s string) string {
	s = trimSpace(s)
	inner := strings.TrimLeft(s, "\"'`<“”‘’「« ")
	closers := "\"`>“”‘’」»。、 "
	if strings.Contains(s[:len(s)-len(inner)], "'") || strings.Count(inner, "'") == 1 {
		closers += "'"
	}
	return trimSpace(strings.TrimRight(inner, closers))
}

// isBlank reports whether text is empty, a spreadsheet's empty row, or a rule under a header.
func isBlank(text string) bool {
	return trimSpace(strings.Trim(text, separators+"\"-: \u00a0\u3000")) == ""
}

func isComment(text string) bool {
	start := strings.TrimPrefix(trimSpace(text), `"`)
	if isTag(start) && len(urlCells(text)) > 0 { // a row, even with no header
		return false
	}
	return strings.HasPrefix(start, "#") || strings.HasPrefix(start, "// ") || strings.HasPrefix(start, "```")
}
