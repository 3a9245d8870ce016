package bench

import (
	"os"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// wholePDF times the command on a manual from Debian's r-doc-pdf.
func wholePDF(b *testing.B) figures {
	manual, err := os.ReadFile("/usr/share/R/doc/manual/R-intro.pdf")
	if err != nil {
		testnet.Missing(b, "the package r-doc-pdf")
	}
	s, u := newSite(b, testnet.Content("application/pdf", string(manual))), throughTinyproxy(b)
	curl, pdftotext := testnet.Program(b, "curl"), testnet.Program(b, "pdftotext")
	wantAll := func(text string) {
		if !strings.Contains(text, "Appendix F References") {
			b.Fatalf("the last page is missing from %d bytes of text", len(text))
		}
	}
	return race(1, 11,
		timed(func() { wantAll(output(b, u.Command("fetch", s.next(), "--timeout", "2m"))) }),
		timed(func() {
			output(b, u.Other(curl, "-q", "-sS", "--resolve", siteName+":"+s.port+":127.0.0.1", "-o", "manual.pdf", s.next()))
			wantAll(output(b, u.Other(pdftotext, "manual.pdf", "-")))
		}))
}
