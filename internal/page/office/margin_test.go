package office

import (
	"strings"
	"testing"
)

// relating returns p with more relationships in the part rels, each given as a kind and then a target.
func (p parts) relating(rels string, pairs ...string) parts {
	var added string
	for i := 0; i < len(pairs); i += 2 {
		added += `<Relationship Id="` + pairs[i+1] + `" Type="x/` + pairs[i] + `" Target="` + pairs[i+1] + `"/>`
	}
	return p.with(rels, strings.Replace(p[rels], "</Relationships>", added+"</Relationships>", 1))
}

func TestWordShowsEachMarginOnce(t *testing.T) {
	const header = `<hdr><tbl><tr><tc><p><r><t>Finance</t></r></p></tc><tc><p><r><t>No. 113</t></r></p></tc></tr></tbl>
		<p><r><pict><shapetype><textpath on="t"/></shapetype><shape><textpath string="DRAFT"/></shape></pict></r></p></hdr>`
	got := render(t, unpack(t, "handbook.docx").
		relating("word/_rels/document.xml.rels", "footer", "f.xml", "header", "a.xml", "header", "b.xml", "header", "c.xml").
		with("word/a.xml", header).with("word/b.xml", header).with("word/c.xml", `<hdr><p/></hdr>`).
		with("word/f.xml", `<ftr><p><r><t>已作废</t></r></p></ftr>`).pack())
	const want = "Page header: Finance No. 113 DRAFT\n\nPage footer: 已作废\n\n# "
	if !strings.Contains(got, want) || strings.Count(got, "Page header") != 1 {
		t.Errorf("want %q, and no other header, in\n%s", want, got)
	}
}

func TestSlidesKeepCommentsAndOneFooter(t *testing.T) {
	const footer = `<sld><sp><nvSpPr><nvPr><ph type="ftr"/></nvPr></nvSpPr><txBody><p><r><t>Internal</t></r></p></txBody></sp></sld>`
	got := render(t, unpack(t, "review.pptx").
		relating("ppt/_rels/presentation.xml.rels", "commentAuthors", "old.xml", "authors", "new.xml").
		with("ppt/old.xml", `<cmAuthorLst><cmAuthor id="0" name="Sales"/></cmAuthorLst>`).
		with("ppt/new.xml", `<authorLst><author id="{A}" name="Legal"/></authorLst>`).
		relating("ppt/slides/_rels/slide1.xml.rels", "comments", "old.xml", "comments", "new.xml").
		with("ppt/slides/old.xml", `<cmLst><cm authorId="0"><text>This is last year's.</text></cm></cmLst>`).
		with("ppt/slides/new.xml", `<cmLst><cm authorId="{A}">
			<replyLst><reply authorId="{B}"><txBody><p><r><t>Done.</t></r></p></txBody></reply></replyLst>
			<txBody><p><r><t>Check it.</t></r></p><p><r><t>Today.</t></r></p></txBody></cm></cmLst>`).
		with("ppt/slides/slide1.xml", footer).with("ppt/slides/slide2.xml", footer).pack())
	const want = "Comment by Sales: This is last year's.\n\nComment by Legal: Check it. Today.\n\nComment by someone: Done.\n\n## Slide 2"
	if !strings.Contains(got, want) || strings.Count(got, "Internal") != 1 {
		t.Errorf("want %q, and one footer, in\n%s", want, got)
	}
}
