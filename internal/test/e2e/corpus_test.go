package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// corpusPages returns the pages */*.html.gz of the folder in $PACFETCH_CORPUS,
// or generated ones when that is unset.
func corpusPages(t *testing.T) map[string]string {
	pages := make(map[string]string)
	dir := os.Getenv("PACFETCH_CORPUS")
	if dir == "" {
		for i := range 20 {
			section := fmt.Sprintf(`<h2>Pier %d</h2><p>渡轮每天早上从北码头出发。 See the <a href="/times">times</a>.</p><ul><li>North<li>South</ul>`, i)
			pages[fmt.Sprint("generated/", i)] = testnet.Article("Ferries", strings.Repeat(section, 1+i*i))
		}
		return pages
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*.html.gz"))
	if len(files) == 0 {
		t.Fatalf("PACFETCH_CORPUS: %s has no */*.html.gz", dir)
	}
	for _, file := range files {
		page, err := gunzipFile(file)
		if err != nil {
			t.Fatal(err)
		}
		pages[filepath.Base(filepath.Dir(file))+"/"+strings.TrimSuffix(filepath.Base(file), ".html.gz")] = page
	}
	return pages
}

func gunzipFile(file string) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	zr, err := gzip.NewReader(f)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(zr)
	return string(data), err
}

func TestCorpusBehindSquid(t *testing.T) {
	t.Parallel()
	w := newWeb(t)
	squid := w.squid(t, testnet.SquidOptions{})
	u := w.user(t, nil)
	u.UsePAC(testnet.Routes{"squid.test": squid.Hop}.LargePAC(7000, deadHop(t)))
	c := u.MCP("--engine", "http") // a browser would go after the pages' real hosts

	pages := corpusPages(t)
	for name, page := range pages {
		w.Handle("/corpus/"+name, testnet.HTML(page))
		site := []*testnet.Site{w.plain, w.secure}[len(page)%2]
		got := c.Call("fetch", testnet.Args{"url": site.URL("squid.test", "/corpus/"+name)})
		header, body, _ := strings.Cut(got.Text, "\n\n")
		if got.IsError || !strings.Contains(header, squid.Hop) || len(body) < 100 || strings.HasPrefix(body, "<") {
			t.Errorf("%s: want Markdown by %s, got %.500v", name, squid.Hop, got)
		}
		if !strings.Contains(header, "only its description") || len(body) > 1000 { // a few were saved without their text
			wantNone(t, header, "warning:")
		}
		if strings.HasPrefix(name, "generated/") {
			wantWords(t, body, "## Pier", "渡轮每天早上", "[times](", "- North")
		}
	}
	t.Logf("fetched %d pages", len(pages))
}
