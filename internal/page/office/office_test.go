package office

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding/unicode"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/dom"
	"pacfetch/internal/page/markdown"
)

func fixture(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../../../testdata/documents/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

type parts map[string]string

// unpack returns the parts of a fixture, for a test to change.
func unpack(t *testing.T, name string) parts {
	t.Helper()
	data := fixture(t, name)
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	all := parts{}
	for _, f := range r.File {
		content, err := f.Open()
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(content)
		if err != nil {
			t.Fatal(err)
		}
		all[f.Name] = string(text)
	}
	return all
}

func (p parts) with(name, content string) parts {
	p = maps.Clone(p)
	p[name] = content
	return p
}

// pack cannot fail, since it writes to memory.
func (p parts) pack() []byte {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		f, _ := w.CreateHeader(&zip.FileHeader{Name: name})
		_, _ = io.WriteString(f, p[name])
	}
	_ = w.Close()
	return buf.Bytes()
}

func render(t *testing.T, body []byte) string {
	t.Helper()
	file, err := read(t.Context(), body)
	if err != nil {
		t.Fatal(err)
	}
	return (markdown.Style{}).Render(file.Root).Content
}

func read(ctx context.Context, body []byte) (File, error) {
	return Read(ctx, body, Kind(body, ""), Options{})
}

func TestFilesOfAnOfficeSuite(t *testing.T) {
	for _, tt := range []struct{ name, mediaType, title, ids string }{
		{"handbook.docx", wordType, "Travel handbook 差旅手册", ""},
		{"budget.xlsx", sheetsType, "", "sheet-1 sheet-2 sheet-3"},
		{"review.pptx", slidesType, "季度回顾", "slide-1 slide-2 slide-3 slide-4"},
	} {
		body := fixture(t, tt.name)
		file, err := read(t.Context(), body)
		title, root := file.Title, file.Root
		if err != nil {
			t.Fatal(err)
		}
		var ids []string
		for n := range root.ChildNodes() {
			if n.DataAtom == atom.Section && dom.HeadingLevel(n.FirstChild) > 0 {
				ids = append(ids, dom.Attr(n, "id"))
			}
		}
		if Kind(body, "") != tt.mediaType || title != tt.title || strings.Join(ids, " ") != tt.ids {
			t.Errorf("%s is %q with title %q and sections %q, want %+v", tt.name, Kind(body, ""), title, ids, tt)
		}
		want := strings.ReplaceAll(string(fixture(t, tt.name+".md")), "\r", "")
		if got := (markdown.Style{}).Render(root).Content + "\n"; got != want {
			t.Errorf("%s reads as\n%s\nwant\n%s", tt.name, got, want)
		}
	}
}

// These are ways in which Word and WPS write what LibreOffice writes otherwise, or not at all.
func TestWord(t *testing.T) {
	file := unpack(t, "handbook.docx").with("word/styles.xml", `<styles>
		<style styleId="1"><name val="heading 1"/><pPr><numPr><numId val="1"/></numPr></pPr></style>
		<style styleId="2"><name val="标题 2"/><pPr><numPr><numId val="1"/></numPr></pPr></style>
		<style styleId="a3"><name val="公司标题"/><basedOn val="2"/></style>
		<style styleId="a4"><name val="三级"/><pPr><outlineLvl val="2"/></pPr></style>
		<style styleId="TOC"><name val="TOC Heading"/><basedOn val="1"/><pPr><numPr><numId val="0"/></numPr><outlineLvl val="9"/></pPr></style>
		<style styleId="greek"><rPr><rFonts ascii="Symbol"/></rPr></style>
		<style styleId="loop"><basedOn val="loop"/></style></styles>`).with("word/numbering.xml", `<numbering>
		<abstractNum abstractNumId="1">
			<lvl ilvl="0"><start val="1"/><numFmt val="chineseCounting"/><pStyle val="1"/><lvlText val="%1、"/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="decimal"/><pStyle val="2"/><isLgl/><lvlText val="%1.%2"/></lvl></abstractNum>
		<abstractNum abstractNumId="2"><lvl ilvl="0"><start val="1"/><numFmt val="decimal"/><lvlText val="%1."/></lvl></abstractNum>
		<abstractNum abstractNumId="4"><lvl><start val="1"/><numFmt val="cardinalText"/><lvlText val="Article %1"/></lvl>
			<lvl><start val="1"/><numFmt val="ganada"/><lvlText val="%2."/></lvl>
			<lvl><start val="1"/><numFmt val="lowerLetter"/><lvlRestart val="1"/><lvlText val="(%3)"/></lvl></abstractNum>
		<abstractNum abstractNumId="5"><lvl><numFmt val="bullet"/><lvlText val="&#xf0fe;"/><rPr><rFonts ascii="Wingdings"/></rPr></lvl>
			<lvl><numFmt val="bullet"/><lvlText val="&#xf0b7;"/><rPr><rFonts ascii="Symbol"/></rPr></lvl></abstractNum>
		<num numId="4"><abstractNumId val="4"/></num><num numId="5"><abstractNumId val="5"/></num>
		<num numId="1"><abstractNumId val="1"/></num><num numId="2"><abstractNumId val="2"/></num>
		<num numId="3"><abstractNumId val="2"/><lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num></numbering>`)
	run := func(text string) string { return "<r><t>" + text + "</t></r>" }
	p := func(style, text string) string {
		return `<p><pPr><pStyle val="` + style + `"/></pPr>` + run(text) + "</p>"
	}
	item := func(list, text string) string {
		return `<p><pPr><numPr><ilvl val="0"/><numId val="` + list + `"/></numPr></pPr>` + run(text) + "</p>"
	}
	at := func(list, level, text string) string {
		return strings.Replace(item(list, text), `val="0"`, `val="`+level+`"`, 1)
	}
	deleted := func(p string) string { return strings.Replace(p, "</pPr>", "<rPr><del/></rPr></pPr>", 1) }
	const tracked = "(This document has tracked changes. It is shown with all of them accepted.)\n\n"
	row := func(a, b string) string { return "<tr><tc>" + a + "</tc><tc>" + b + "</tc></tr>" }
	mark := func(kind string) string { return `<r><fldChar fldCharType="` + kind + `"/></r>` }
	for _, tt := range []struct{ body, want string }{
		{p("TOC", "目录") + p("1", "总则") + p("2", "范围") + p("a3", "术语") + p("a4", "细则") + p("1", "附则") + p("2", "生效") + p("loop", "正文"),
			"目录\n\n# 一、 总则\n\n## 1.1 范围\n\n## 1.2 术语\n\n### 细则\n\n# 二、 附则\n\n## 2.1 生效\n\n正文"},
		{item("2", "a") + p("", "b") + item("2", "c") + p("", "d") + item("3", "e") + item("3", "f"), "1. a\n\nb\n\n2. c\n\nd\n\n1. e\n2. f"},
		{"<tbl>" + row(p("", "序号"), p("", "名称")) + row(item("2", ""), p("", "甲")) + "</tbl>", "| 序号 | 名称 |\n| --- | --- |\n| 1. | 甲 |"},
		{"<tbl><tr><tc>" + p("a4", "Framed") + p("", "text") + "</tc></tr></tbl>", "### Framed\n\ntext"},
		{"<sdt><sdtContent><p>" + mark("begin") + `<r><instrText>HYPERLINK "https://a.</instrText></r><r><instrText>test/" \l "b"</instrText></r>` +
			mark("separate") + run("li") + run("nk") + mark("end") + run(" after") + "</p></sdtContent></sdt>", "[link](https://a.test/#b) after"},
		{`<p><r><rPr><i/></rPr><t>un</t></r><proofErr/><r><rPr><i/><b val="0"/></rPr><t>cut</t></r></p>`, "*uncut*"},
		{`<p><r><sym font="Wingdings 2" char="0052"/><ruby><rt>` + run("shì") + "</rt><rubyBase>" + run("是") + "</rubyBase></ruby></r></p>", "☑是"},
		{"<p><oMath><f><num>" + run("1") + "</num><den><sSup><e>" + run("x") + "</e><sup>" + run("2") + "</sup></sSup></den></f></oMath></p>", `$\frac{1}{{x}^{2}}$`},
		{`<p><r><drawing><docPr descr="A map"/><blip/></drawing></r></p>`, "(Picture: A map)"},
		{deleted(item("2", "a ")) + item("2", "b") + deleted(item("2", "")) + item("2", "c") + deleted(p("", "d")), tracked + "1. a b\n2. c\n\nd"},
		{`<p><pPr><framePr dropCap="drop"/></pPr>` + run("O") + "</p>" + p("", "nce"), "Once"},
		{at("4", "0", "p") + at("4", "1", "q") + at("4", "2", "r") + at("4", "1", "s") + at("4", "2", "t") + at("4", "0", "u"),
			"- Article One p\n  - 가. q\n    - (a) r\n  - 나. s\n    - (b) t\n- Article Two u"},
		{at("5", "0", "done") + at("5", "1", "plain"), "- ☑ done\n  - plain"},
		{"<p>" + run("5 ") + `<r><rPr><rFonts ascii="Symbol"/></rPr><t>m</t></r>` + run("g ") +
			`<r><rPr><rStyle val="greek"/></rPr><t>&#xf0b3; 1</t><sym font="Wingdings" char="F04A"/></r></p>` + p("greek", "ab"), "5 μg ≥ 1☺\n\nαβ"},
		{`<p><r><fldChar fldCharType="begin"><ffData><ddList><result val="1"/><listEntry val="Yes"/><listEntry val="No"/></ddList></ffData></fldChar></r>` +
			mark("end") + "</p>", "No"},
	} {
		if got := render(t, file.with("word/document.xml", "<document><body>"+tt.body+"</body></document>").pack()); got != tt.want {
			t.Errorf("%s\nreads as %q, want %q", tt.body, got, tt.want)
		}
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?><document>` + p("", "中文") + "</document>")
	if got := render(t, file.with("word/document.xml", wide).pack()); err != nil || got != "中文" {
		t.Errorf("a part in UTF-16 reads as %q, %v", got, err)
	}
}

func TestSheet(t *testing.T) {
	file := unpack(t, "budget.xlsx").with("xl/styles.xml",
		`<styleSheet><fonts><font/><font><strike/></font><font><name val="Wingdings"/></font></fonts>
		<cellXfs><xf/><xf fontId="1"/><xf fontId="2"/></cellXfs></styleSheet>`).
		with("xl/worksheets/sheet2.xml", "<worksheet/>").with("xl/worksheets/sheet3.xml", "<worksheet/>")
	for _, tt := range []struct{ rows, want string }{
		{`<row><c s="1"><v>50</v></c><c s="2" t="str"><v>ü</v></c>
			<c s="1" t="inlineStr"><is><r><t>50</t></r><r><rPr><b/></rPr><t> 40</t></r></is></c>
			<c t="inlineStr"><is><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r></is></c></row>`,
			"| ~~50~~ | ✓ | ~~50~~ 40 | 10^6 |"},
		{`<row><c t="inlineStr"><is><r><t>a_x000D_</t></r><r><t>b_x005F_x0041_</t></r><rPh><t>c</t></rPh></is></c><c t="b"><v>1</v></c><c><f>A1*2</f></c></row>`,
			`| a b_x0041_ | TRUE | =A1\*2 |`},
		{`<row r="1"><c r="A1"><v>1</v></c><c r="XFD1"><v>2</v></c></row><row r="1048576"><c r="XFD1048576"><v>3</v></c></row>`,
			"| 1 | 2 |\n| --- | --- |\n|  | 3 |"},
		{"<row>" + strings.Repeat("<c><v>7</v></c>", 200) + "</row>" + strings.Repeat(`<row><c r="B1"><v>1</v></c><c r="ZZ1"><v>2</v></c></row>`, 200),
			"7; 7\n- 7: 1; Column 702: 2\n"},
	} {
		if got := render(t, file.with("xl/worksheets/sheet1.xml", "<worksheet>"+tt.rows+"</worksheet>").pack()); !strings.Contains(got, tt.want) {
			t.Errorf("%s\nreads as %q, want %q in it", tt.rows, got, tt.want)
		}
	}
}

// A table that is written as text must read as it would through its nodes.
func TestLargeSheet(t *testing.T) {
	const rows = maxTree / 40
	body := unpack(t, "budget.xlsx").with("xl/worksheets/_rels/sheet1.xml.rels",
		`<R><Relationship Id="l" TargetMode="External" Target="https://a.test/"/></R>`).
		with("xl/worksheets/sheet1.xml", `<worksheet xmlns:r="x/relationships"><row><c><v>2025</v></c></row>`+
			"<row>"+strings.Repeat("<c><v>1</v></c>", 21)+"</row>"+
			strings.Repeat(`<row><c><v>2</v></c><c t="str"><v>a|*b*`+"\n"+`c</v></c><c/><c><v>3</v></c>`+
				strings.Repeat("<c><v>4</v></c>", 16)+`<c r="U1"><v>5</v></c></row>`, rows)+
			`<mergeCell ref="C3:C4"/><hyperlink ref="D5" r:id="l"/></worksheet>`).pack()
	file, err := Read(t.Context(), body, sheetsType, Options{Writer: &markdown.Style{}})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := file.Text.Content, render(t, body); got != want || !strings.Contains(got, "[3](https://a.test/)") {
		t.Errorf("the text is\n%.3000s\nwant\n%.3000s", got, want)
	}
	heading, header := file.Text.Context(len(file.Text.Content) / 2)
	if ids := file.Text.Headings(); !strings.HasPrefix(heading, "## ") || !strings.HasPrefix(header, "| 1 | 1 |") || ids[1].ID != "sheet-2" {
		t.Errorf("a row stands under %q and %q, and the headings are %v", heading, header, ids)
	}
}

func TestMergesInALargeSheet(t *testing.T) {
	w := &workbook{archive: &archive{ctx: t.Context()}}
	s := sheet{
		cells:  []cell{{place{1, 1}, "a"}, {place{1, 4}, "b"}, {place{2, 4}, "c"}, {place{5, 2}, "d"}},
		merges: map[place]place{{1, 1}: {3, 3}},
	}
	if got, want := fmt.Sprint(w.grid(s, s.cells, []int{1, 2, 5}, []int{1, 2, 4})), "[[a a b] [a a c] [ d ]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyTheSectionIsUnpacked(t *testing.T) {
	// The directory's last entry is the part that sorts last, and its size is 24 bytes in.
	body := unpack(t, "budget.xlsx").with("xl/worksheets/sheet1.xml", "<row><c><v>7</v></c></row>").pack()
	copy(body[bytes.LastIndex(body, []byte("PK\x01\x02"))+24:], "\x00\x00\x00\x70")
	if _, err := read(t.Context(), body); !fail.Is(err, fail.TooLarge) || !strings.Contains(err.Error(), "(#sheet-1)") {
		t.Errorf("the whole workbook gives %v, want too_large with the names of its sheets", err)
	}
	for name, want := range map[string]string{"1": "sheet-1", "#sheet-2": "sheet-2", "1-2": "sheet-1 sheet-2"} {
		file, err := Read(t.Context(), body, sheetsType, Options{Section: name})
		var ids []string
		for n := range file.Root.ChildNodes() {
			ids = append(ids, dom.Attr(n, "id"))
		}
		if err != nil || strings.Join(ids, " ") != want {
			t.Errorf("the section %q has %q and %v, want %q", name, ids, err, want)
		}
	}
	if _, err := Read(t.Context(), body, sheetsType, Options{Section: "2024"}); !fail.Is(err, fail.Invalid) {
		t.Errorf("a section that is not there gives %v", err)
	}
}

func TestSymbolFontsAreWhole(t *testing.T) {
	for name, signs := range symbolFonts {
		if n := len([]rune(signs)); n != 256-' ' {
			t.Errorf("%s has %d signs", name, n)
		}
	}
}

func TestSlides(t *testing.T) {
	const r = ` xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"`
	rel := func(id, kind, target string) string {
		return `<Relationship Id="` + id + `" Type="x/` + kind + `" Target="` + target + `"/>`
	}
	point := func(i, v string) string { return `<pt idx="` + i + `"><v>` + v + "</v></pt>" }
	file := unpack(t, "review.pptx")
	maps.Copy(file, parts{
		"ppt/presentation.xml":            `<presentation` + r + `><sldIdLst><sldId id="9" r:id="b"/><sldId id="8" r:id="a"/></sldIdLst></presentation>`,
		"ppt/_rels/presentation.xml.rels": "<R>" + rel("a", "slide", "slides/slide1.xml") + rel("b", "slide", "/ppt/slides/slide2.xml") + "</R>",
		"ppt/slides/_rels/slide2.xml.rels": "<R>" + rel("l", "slideLayout", "../l.xml") + rel("c", "chart", "../c.xml") +
			rel("d", "diagramData", "../d.xml") + "</R>",
		"ppt/_rels/l.xml.rels": "<R>" + rel("m", "slideMaster", "m.xml") + "</R>",
		"ppt/m.xml":            "<sldMaster><bodyStyle><lvl1pPr><buChar/></lvl1pPr></bodyStyle></sldMaster>",
		"ppt/c.xml": "<chartSpace><chart><title><t>Sales</t></title><ser><tx><v>East</v></tx><cat><lvl>" + point("0", "Q1") + point("1", "Q2") +
			"</lvl><lvl>" + point("0", "2025") + "</lvl></cat><val><formatCode>0%</formatCode>" + point("1", "0.25") + "</val></ser></chart></chartSpace>",
		"ppt/d.xml": "<dataModel><pt><t><p><r><t>Step</t></r></p></t></pt><pt/></dataModel>",
		"ppt/slides/slide2.xml": `<sld` + r + `><grpSp><sp><nvSpPr><nvPr><ph idx="1"/></nvPr></nvSpPr><txBody><p><r><t>Inherited</t></r></p>
			<p><pPr><buNone/></pPr><r><rPr><sym typeface="Wingdings"/></rPr><t>&#xf0e0; Plain</t></r></p></txBody></sp></grpSp>
			<sp><nvSpPr><nvPr><ph type="sldNum"/></nvPr></nvSpPr><txBody><p><fld><t>2</t></fld></p></txBody></sp>
			<graphicFrame><chart r:id="c"/></graphicFrame><graphicFrame><relIds r:dm="d"/></graphicFrame></sld>`,
	})
	const want = "## Slide 1\n\n- Inherited\n\n→ Plain\n\n(Chart: Sales)\n\n|  | 2025 Q1 | 2025 Q2 |\n| --- | --- | --- |\n| East |  | 25% |\n\n- Step\n\n" +
		"## Slide 2: 季度回顾\n\nQuarterly review"
	if got := render(t, file.pack()); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestRefusals(t *testing.T) {
	word, sheets := unpack(t, "handbook.docx"), unpack(t, "budget.xlsx")
	compound := func(stream string) []byte {
		name, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(stream + "\x00")
		return []byte(compoundSignature + strings.Repeat("\x00", 640-len(compoundSignature)) + name)
	}
	// The directory's last entry is the part that sorts last, and its size is 24 bytes in.
	bomb := word.with("word/_rels/document.xml.rels", `<R><Relationship Type="styles" Target="/z.xml"/></R>`).with("z.xml", "<styles/>").pack()
	copy(bomb[bytes.LastIndex(bomb, []byte("PK\x01\x02"))+24:], "\x00\x00\x00\x70")
	repeated := sheets.with("xl/sharedStrings.xml", "<sst><si><t>"+strings.Repeat("x", 1<<18)+"</t></si></sst>").
		with("xl/worksheets/sheet1.xml", "<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 300)+"</row>")
	missing := maps.Clone(sheets)
	delete(missing, "xl/worksheets/sheet2.xml")
	for _, tt := range []struct {
		body      []byte
		mediaType string
		kind      fail.Kind
		says      string
	}{
		{compound("WordDocument"), "application/msword", fail.Unsupported, "old binary"},
		{compound("EncryptedPackage"), encryptedType, fail.Unsupported, "encrypted"},
		{parts{"word/document.xml": "<document/>"}.pack(), "", fail.Unreadable, "no main part"},
		{word.pack()[:len(word.pack())-1], wordType, fail.Unreadable, "incomplete"},
		{fixture(t, "handbook.docx")[:len(fixture(t, "handbook.docx"))/2], wordType, fail.Unreadable, "incomplete"},
		{fixture(t, "review.pptx")[:len(fixture(t, "review.pptx"))/2], slidesType, fail.Unreadable, "incomplete"},
		{sheets.pack()[:len(sheets.pack())-100], sheetsType, fail.Unreadable, "-o FILE"},
		{parts{"attached.docx": string(word.pack())}.pack()[:len(word.pack())/2], "", fail.Unreadable, "incomplete"},
		{compound("__properties_version1.0"), outlookType, fail.Unsupported, "mail"},
		{[]byte("From: a@a.test\r\nMIME-Version: 1.0\r\n\r\nHello"), mailType, fail.Unsupported, "mail"},
		{[]byte(`{\rtf1 Hello}`), rtfType, fail.Unsupported, "RTF"},
		{parts{"mimetype": epubType}.pack(), epubType, fail.Unsupported, "EPUB"},
		{parts{"mimetype": openDocumentTypes + "text"}.pack(), openDocumentTypes + "text", fail.Unsupported, "OpenDocument"},
		{word.with("word/document.xml", "<document><p>").pack(), wordType, fail.Unreadable, "damaged"},
		{word.with("word/document.xml", strings.Repeat("<p>", 1000)).pack(), wordType, fail.Unreadable, "nested"},
		{missing.pack(), sheetsType, fail.Unreadable, "sheet2.xml is missing"},
		{bomb, wordType, fail.TooLarge, "100 MB"},
		{repeated.pack(), sheetsType, fail.TooLarge, "50 MB"},
	} {
		if _, err := read(t.Context(), tt.body); Kind(tt.body, "") != tt.mediaType || !fail.Is(err, tt.kind) || !strings.Contains(err.Error(), tt.says) {
			t.Errorf("got %q and %v, want %q and %s: %s", Kind(tt.body, ""), err, tt.mediaType, tt.kind, tt.says)
		}
	}
	if small, large := Cost(word.pack()), Cost(bomb); small > 5<<20 || large < maxUnpacked {
		t.Errorf("Cost is %d for a small file and %d for one that unpacks to the limit", small, large)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := read(ctx, word.pack()); !fail.Is(err, fail.Timeout) {
		t.Errorf("after its context ended, Read gave %v", err)
	}
}

func TestOddValuesGiveTextOrAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []string{"", "0", "-1", "1", "9", "2147483647", "A1:XFD1048576", "C9:A1", "..", "%1%9", "[h"}
	for _, name := range []string{"handbook.docx", "budget.xlsx", "review.pptx"} {
		original := unpack(t, name)
		for range 25 {
			file := maps.Clone(original)
			for _, part := range slices.Sorted(maps.Keys(file)) {
				pieces := strings.Split(file[part], `"`)
				for i := 7; i < len(pieces) && strings.HasSuffix(part, ".xml") && part[0] != '['; i += 2 {
					if random.IntN(8) == 0 {
						pieces[i] = values[random.IntN(len(values))]
					}
				}
				file[part] = strings.Join(pieces, `"`)
			}
			got, err := read(t.Context(), file.pack())
			if err != nil && !fail.Is(err, fail.Unreadable) || err == nil && (markdown.Style{}).Render(got.Root).Content == "" {
				t.Fatalf("a changed %s gave no text, and %v", name, err)
			}
		}
	}
}
