package page

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/page/signs"
)

func officeFile(t *testing.T, name string) Input {
	t.Helper()
	body, err := os.ReadFile("../../testdata/documents/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return input("application/zip", string(body))
}

func TestOffice(t *testing.T) {
	for _, name := range []string{"handbook.docx", "budget.xlsx", "review.pptx"} {
		in := officeFile(t, name)
		in.URL = nil
		want := strings.TrimSpace(strings.ReplaceAll(string(officeFile(t, name+".md").Body), "\r", ""))
		if doc := mustRead(t, in, Options{}); doc.Content != want || !doc.Office || doc.Binary || !reflect.DeepEqual(doc.Signs, signs.Signs{}) || !strings.Contains(doc.MediaType, "openxml") {
			t.Errorf("%s reads as %+v", name, doc)
		}
		if doc := mustRead(t, in, Options{Format: Raw}); !doc.Binary {
			t.Errorf("%s in the raw format is %.40q", name, doc.Content)
		}
		// Every heading opens a section, which is a part of the whole.
		for _, h := range mustRead(t, in, Options{}).Headings() {
			if got := mustRead(t, in, Options{Section: h.Title}).Content; !strings.HasPrefix(want[h.Start:], got) || got == "" {
				t.Errorf("the section %q of %s is %q", h.Title, name, got)
			}
		}
	}
}

func TestDocumentsThatAreNotRead(t *testing.T) {
	const wordType = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	whole := string(officeFile(t, "budget.xlsx").Body)
	for _, in := range []Input{input("application/zip", whole[:len(whole)-9]), input(wordType, "\x01\x02\x03noise")} {
		if doc, err := Read(t.Context(), in, Options{}); !fail.Is(err, fail.Unreadable) || !doc.Binary {
			t.Errorf("%.20q reads as %q and %v, want a file that is unreadable", in.Body, doc.Content, err)
		}
		if doc := mustRead(t, in, Options{Format: Raw}); !doc.Binary {
			t.Errorf("%.20q in the raw format is %.40q", in.Body, doc.Content)
		}
	}
	const mail = "From: a@a.test\nMIME-Version: 1.0\nContent-Type: multipart/mixed\n\nHello"
	for name, in := range map[string]Input{"mail": input("message/rfc822", mail), "RTF": input("application/msword", `{\rtf1 a}`)} {
		if doc := mustRead(t, in, Options{}); !strings.Contains(strings.Join(doc.Notes, ""), name) || !doc.Binary {
			t.Errorf("%s reads as %q, with the notes %q", name, doc.Content, doc.Notes)
		}
		if got := mustRead(t, in, Options{Format: Raw}).Content; got != string(in.Body) {
			t.Errorf("%s in the raw format is %q", name, got)
		}
	}
	savedPage := strings.Replace(mail, "mixed", "related", 1)
	for _, in := range []Input{input("text/plain", mail), input("message/rfc822", savedPage), input(wordType, "<html>Sign in")} {
		if _, kind := sniff(in); kind == kindOffice {
			t.Errorf("%q as %s is taken for a document", in.Body, in.ContentType)
		}
	}
}

func TestSlides(t *testing.T) {
	in := officeFile(t, "review.pptx")
	if got := mustRead(t, in, Options{Section: "2-3", Format: Outline}).Content; strings.Count(got, "{#slide-") != 2 || !strings.Contains(got, "{#slide-3}") {
		t.Errorf("slides 2-3 have the outline %q", got)
	}
	for section, want := range map[string]string{"5": "within 1-4", "3-2": "backwards"} {
		if _, err := Read(t.Context(), in, Options{Section: section}); !fail.Is(err, fail.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("slides %s: %v, want invalid with %q", section, err, want)
		}
	}
}
