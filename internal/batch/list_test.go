package batch

import (
	"bytes"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// readAll returns each entry as "line:URL", or "line!" for a bad one.
func readAll(r io.Reader, column string) (entries []string, err error) {
	list, err := NewList(r, column)
	for err == nil {
		var e Entry
		switch e, err = list.Next(); {
		case errors.Is(err, io.EOF):
			return entries, nil
		case e.Err != nil:
			entries = append(entries, fmt.Sprint(e.Line, "!"))
		default:
			entries = append(entries, fmt.Sprint(e.Line, ":", e.URL))
		}
	}
	return nil, err
}

func TestList(t *testing.T) {
	// A and B stand for two URLs.
	expand := strings.NewReplacer("A", "https://a.test/1", "B", "http://b.test/2").Replace
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(expand("A\r\nB\r\n"))
	for _, tt := range []struct{ name, in, column, want string }{
		{"plain", "A\nB", "", "1:A 2:B"},
		{"comments and blanks", "# urls, old and new\n\nA  # first\n  # B\n// B\n \t\nB#part\n", "", "3:A 7:B#part"},
		{"a mark and CRLF", "\ufeffA\r\n\r\n\ufeffB\r\n\x1a", "", "1:A 3:B"},
		{"CR", "A\rB\r", "", "1:A 2:B"},
		{"UTF-16", utf16, "", "1:A 2:B"},
		{"quotes", "\"A\",\n 'B' \n<A>\n“B”\n\u200bA\u00a0\n\"B\n", "", "1:A 2:B 3:A 4:B 5:A 6:B"},
		{"what a URL may hold", "A?q=1,2;3|4\nA_(x)\nA?q='x'\nA?u=x,B\nA b.pdf", "", "1:A?q=1,2;3|4 2:A_(x) 3:A?q='x' 4:A?u=x,B 5:A b.pdf"},
		{"list items", "- A\n* B\n1. A\n2) B - a note\n3、A\n- [ ] <B>\n•\u00a0A", "", "1:A 2:B 3:A 4:B 5:A 6:B 7:A"},
		{"Markdown links", "[x, y](A)\n- [B](B): z\n[x](A_(b). \"t\")\n[x](<B>)\n", "", "1:A 2:B 3:A_(b). 4:B"},
		{"labels", "工资：A\n工资:B\n见A。然后\n（B）\n工资：A/甲，乙（丙）；\n", "", "1:A 2:B 3:A 4:B 5:A/甲，乙（丙）"},
		{"a sentence", "see A, or not.\nB。\n(at A).\n**B**\nsee A?u=B\n", "", "1:A 2:B 3:A 4:B 5:A?u=B"},
		{"a URL inside a bare address", "a.test/web/B\na.test/?u=B\n", "", "1:a.test/web/B 2:a.test/?u=B"},
		{"two URLs", "- A, B\nx：A，B\nA、B\n[x](A) [y](B)\nA，B\n", "", "1! 2! 3! 4! 5!"},
		{"two cells", "x,A,B\nx;A;B\nx\tA\tB\n", "", "1! 2! 3!"},
		{"arrays", "[\"A\", \"B\"]\n[\"A\",\"B\"]\n['A','B']\n[\"A\"]\n[\"x\", \"B\"]\n", "", "1! 2! 3! 4:A 5:B"},
		{"JSON lines", "{\"id\":1,\"url\":\"A\"}\n{\"url\": \"B\", \"id\": 2}\n", "", "1:A 2:B"},
		{"a heading part of the way down", "[x](A)\n## Links\n[y](B)\n", "", "1:A 3:B"},
		{"words that could be headings", "[x](A)\n## Docs, links\n[Links, old](B)\n", "", "1:A 3:B"},
		{"links in cells", "| id | link |\n|---|---|\n| 1 | [x](A) |\n| 2 | [y](B) |\n", "", "3:A 4:B"},
		{"bare hosts", "url.test\nlink.test/x\n", "", "1:url.test 2:link.test/x"},
		{"bad lines", "not a url\nA\nftp://a.test/\nA B\nhttp://\nA\xff\nB\n", "", "1! 2:A 3! 4! 5! 6! 7:B"},
		{"prose with a comma", "not a url, sadly\nA\n", "", "1! 2:A"},
		{"a long line", "A\n" + strings.Repeat("x", 3*maxLineBytes) + "\r\nB\n", "", "1:A 2! 3:B"},
		{"a code fence", "```csv\nid,url\n1,A\n```\n", "", "3:A"},
		{"one column", "my links\nURL\nA?q=1,2\nurl\nB\n", "", "3:A?q=1,2 5:B"},
		{"CSV", "name,url\n\"x, y\",A\n,\nz,\"B?q=1,2\"\nname,url\n", "", "2:A 4:B?q=1,2"},
		{"a title", "sep=;\nurl list, from B;;\n\nid;Url;note\n1;A;x, y\n", "", "5:A"},
		{"a title with a URL cell", "source,B\nid,name,url\n1,x,A\n", "", "3:A"},
		{"TSV", "URL\tnote\nA\tsee B\nB\n", "", "2:A 3:B"},
		{"spaces", "id  url\n1   A\n", "", "2:A"},
		{"Markdown", "| id | link |\n|---|---|\n| 1 | A |\n", "", "3:A"},
		{"GBK", "\xc3\xfb\xb3\xc6,\xcd\xf8\xd6\xb7\n\xd2\xbb,A\n", "", "2:A"},
		{"an unknown heading", "home,name\nA,x\nB,y\n", "", "2:A 3:B"},
		{"the surer heading", "image_url,url\nB,A\n", "", "2:A"},
		{"a column of link texts", "link,target\nhome,A\n", "", "2:A"},
		{"numbered rows", "#,url\n#1,A\n# 2,B\n", "", "2:A 3:B"},
		{"a cell that starts with #", "Title,URL\n#general,A\n# a note, with a comma\n", "", "2:A"},
		{"the same with no header", "#🔥,A\n#B\n# see B\n", "", "1:A"},
		{"no header", "x,A\nB\ty\n\"A\",\"z\"\n", "", "1:A 2:B 3:A"},
		{"a cell of many lines", "note,link\n\"one\n\n# two\",A\nx,B\n", "", "2:A 5:B"},
		{"a stray quote", "note,url\n\"one,A\n\"two\",B\n5\" disk,A\n", "", "2:A 3:B 4:A"},
		{"bad rows", "name,url\nx,\ny\nz,A?q=1,2\nw,B,,\n", "", "2! 3! 4! 5:B"},
		{"a column by name", "old url,new url\nA,B\n", "New_url", "2:B"},
		{"a column by number", "old url,new url\nA,B\n", "1", "2:A"},
		{"a column of no header", "A,x\nB,y\n", "1", "1:A 2:B"},
		{"only a header", "name,url\n", "", ""},
		{"nothing", "", "", ""},
	} {
		in := tt.in
		if in != utf16 {
			in = expand(in)
		}
		for _, r := range []io.Reader{strings.NewReader(in), iotest.OneByteReader(strings.NewReader(in))} {
			if _, slow := r.(*strings.Reader); !slow && len(in) > 1000 {
				continue
			}
			got, err := readAll(r, tt.column)
			if want := expand(tt.want); err != nil || strings.Join(got, " ") != want {
				t.Errorf("%s: %.200q gave %q, %v; want %s", tt.name, in, got, err, want)
			}
		}
	}
}

func TestListRefused(t *testing.T) {
	for _, tt := range []struct{ in, column, want string }{
		{"old url,new url\nhttp://a.test,http://b.test\n", "", "--column"},
		{"name,url\nx,http://a.test\n", "home", `no column "home"`},
		{"PK\x03\x04\x14\x00", "", "save the sheet as CSV"},
	} {
		if _, err := readAll(strings.NewReader(tt.in), tt.column); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%q: got %v, want an error with %q", tt.in, err, tt.want)
		}
	}
}

func TestBadLineHasItsNumberAndNoPassword(t *testing.T) {
	list, _ := NewList(strings.NewReader("\nhttp://u:secret@a.test:x/\nsee http://u:secret@a.test:x/ and\nhttp://a.test/ http://u:secret@b.test/"), "")
	for line := 2; line <= 4; line++ {
		e, _ := list.Next()
		if text := fmt.Sprint(e.URL, e.Err); strings.Contains(text, "secret") || !strings.Contains(text, fmt.Sprintf("line %d:", line)) {
			t.Errorf("line %d gave %s", line, text)
		}
	}
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and so can change it
	m.Run()
}

func TestListReadsWhatEncodingCSVWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var buf bytes.Buffer
		w := csv.NewWriter(&buf)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator"), rapid.Bool().Draw(t, "crlf")
		column := rapid.IntRange(0, 2).Draw(t, "column")
		_ = w.Write(slices.Insert([]string{"name", "note"}, column, "URL"))
		want := rapid.SliceOfN(rapid.StringMatching(`https://a\.test/[a-c,;|]{0,5}x`), 1, 5).Draw(t, "urls")
		for _, url := range want {
			_ = w.Write(slices.Insert(rapid.SliceOfN(rapid.StringMatching("[a网,;|\t\"\n ]{0,6}"), 2, 2).Draw(t, "cells"), column, url))
		}
		w.Flush()
		got, err := readAll(bytes.NewReader(buf.Bytes()), "")
		for i := range got {
			_, got[i], _ = strings.Cut(got[i], ":")
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gave %q, %v; want %q", &buf, got, err, want)
		}
	})
}

func TestShards(t *testing.T) {
	text := numbered("a.test", 1000) + "not a url\n"
	total := 0
	for i := range 4 {
		n := Count(strings.NewReader(text), "", Shard{i + 1, 4})
		if total += n; n < 200 || n > 300 {
			t.Errorf("shard %d/4 has %d of 1001 lines", i+1, n)
		}
	}
	if total != 1001 {
		t.Errorf("the shards have %d lines in all, want 1001", total)
	}
	// The first 8 bytes of the SHA-256 of "https://a.test/", modulo 1000, are 294.
	if n := Count(strings.NewReader("a.test\nHTTPS://u:p@A.test:443/"), "", Shard{295, 1000}); n != 2 {
		t.Errorf("%d of 2 spellings of one URL are in its shard", n)
	}
	for _, bad := range []string{"0/4", "5/4", "1", "1/0", "a/b", "-1/-1", "1/2/3"} {
		if s, err := ParseShard(bad); err == nil {
			t.Errorf("ParseShard(%q) = %v, want an error", bad, s)
		}
	}
}

func TestListThatDoesNotDecode(t *testing.T) {
	const heading = "\xcd\xf8\xd6\xb7" // 网址 in GBK
	unmarked := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String("http://a.test/\r\n")
		return text
	}
	for _, tt := range []struct{ in, column, want string }{
		{unmarked(unicode.LittleEndian), "", "UTF-16 without a byte order mark"},
		{unmarked(unicode.BigEndian), "1", "UTF-16 without a byte order mark"},
		{"id," + heading + "\n1,http://a.test/\n", "网址", "not in UTF-8"},
		{"image url," + heading + "\nhttp://a.test/a.png,http://a.test/\n", "", "not in UTF-8"},
	} {
		if _, err := NewList(strings.NewReader(tt.in), tt.column); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%q: error = %v, want it to say %q", tt.in, err, tt.want)
		}
	}
}
