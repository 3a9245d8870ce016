// Corpusbench scores main-content extraction against a labelled corpus.
//
// Usage:
//
//	go run ./internal/test/corpusbench [-v] [-out DIR] CORPUS...
//
// A corpus is a folder of ID.html.gz files in UTF-8, and a truth.json that maps
// each ID to {"url", "type", "text"}. The score is the F1 of the bag of words in
// the text format, where each Chinese or Japanese character is a word.
package main

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"pacfetch/internal/page"
	"pacfetch/internal/page/dom"
)

// A label is the truth about one page.
type label struct{ URL, Type, Text string }

// A tally sums the results of pages.
type tally struct {
	pages, halved, escalated int
	silent                   int // pages that lose a quarter of what their HTML has, and do not name it
	precision, recall, f1    float64
	in, out                  int // bytes of HTML and of Markdown
	elapsed                  time.Duration
}

type bench struct {
	out     string
	verbose bool
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.out, "out", "", "write each page's Markdown to `folder`/ID.md")
	flag.BoolVar(&b.verbose, "v", false, "print a line for each page")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Print("usage: corpusbench [flags] CORPUS...")
		flag.PrintDefaults()
		os.Exit(2)
	}
	for _, dir := range flag.Args() {
		if err := b.run(dir); err != nil {
			log.Fatal(err)
		}
	}
}

func (b bench) run(dir string) error {
	data, err := os.ReadFile(filepath.Join(dir, "truth.json"))
	if err != nil {
		return err
	}
	var labels map[string]label
	if err := json.Unmarshal(data, &labels); err != nil {
		return fmt.Errorf("truth.json in %s: %w", dir, err)
	}
	var all tally
	byType := map[string]tally{}
	for _, id := range slices.Sorted(maps.Keys(labels)) {
		l := labels[id]
		u, err := url.Parse(l.URL)
		if err != nil {
			return fmt.Errorf("page %s: %w", id, err)
		}
		t, err := b.score(dir, id, u, l.Text)
		if err != nil {
			return fmt.Errorf("page %s: %w", id, err)
		}
		if b.verbose {
			fmt.Printf("%-13s %-13s P=%.3f R=%.3f F1=%.3f %s\n", id, l.Type, t.precision, t.recall, t.f1, u.Host)
		}
		all, byType[l.Type] = all.plus(t), byType[l.Type].plus(t)
	}
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		fmt.Printf("%-14s %v\n", name, byType[name])
	}
	fmt.Printf("%-14s %v\n", filepath.Base(dir), all)
	return nil
}

func (b bench) score(dir, id string, u *url.URL, truth string) (tally, error) {
	body, err := gunzip(filepath.Join(dir, id+".html.gz"))
	if err != nil {
		return tally{}, err
	}
	in := page.Input{Body: body, ContentType: "text/html; charset=utf-8", URL: u, Status: 200}
	start := time.Now()
	md, mdErr := page.Read(context.Background(), in, page.Options{Format: page.Markdown})
	t := tally{pages: 1, in: len(body), out: len(md.Content), elapsed: time.Since(start)}
	text, textErr := page.Read(context.Background(), in, page.Options{Format: page.Text})
	if err := cmp.Or(mdErr, textErr); err != nil {
		return t, err
	}
	t.precision, t.recall, t.f1 = compare(words(text.Content), words(truth))
	if t.recall < 0.5 {
		t.halved++
	}
	// recall is that of the content together with what the selectors fetch.
	recall := func(selectors ...string) float64 {
		all := text.Content
		for _, selector := range selectors {
			part, _ := page.Read(context.Background(), in, page.Options{Format: page.Text, Selector: selector})
			all += "\n" + part.Content
		}
		_, r, _ := compare(words(all), words(truth))
		return r
	}
	var named []string
	for _, o := range md.Omitted {
		named = append(named, o.Selector)
	}
	if t.recall < 0.75 && recall("body")-recall(named...) >= 0.25 {
		t.silent++
		fmt.Printf("%s loses a quarter of its text, and does not name it\n", id)
	}
	if md.Needs != "" {
		t.escalated++
		fmt.Printf("%s is taken for %s\n", id, md.Needs)
	}
	if b.out == "" {
		return t, nil
	}
	if err := os.MkdirAll(b.out, 0o755); err != nil {
		return t, err
	}
	return t, os.WriteFile(filepath.Join(b.out, id+".md"), []byte(md.Content), 0o644)
}

func gunzip(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func words(text string) []string {
	var b strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case dom.IsIdeograph(r):
			b.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r), unicode.IsNumber(r):
			b.WriteRune(r)
		default:
			b.WriteByte(' ')
		}
	}
	return strings.Fields(b.String())
}

func compare(got, want []string) (precision, recall, f1 float64) {
	wanted := map[string]int{}
	for _, w := range want {
		wanted[w]++
	}
	hits := 0.0
	for _, w := range got {
		if wanted[w] > 0 {
			wanted[w]--
			hits++
		}
	}
	if hits == 0 {
		return 0, 0, 0
	}
	return hits / float64(len(got)), hits / float64(len(want)), 2 * hits / float64(len(got)+len(want))
}

func (t tally) plus(u tally) tally {
	return tally{
		t.pages + u.pages, t.halved + u.halved, t.escalated + u.escalated, t.silent + u.silent,
		t.precision + u.precision, t.recall + u.recall, t.f1 + u.f1,
		t.in + u.in, t.out + u.out, t.elapsed + u.elapsed,
	}
}

func (t tally) String() string {
	n := float64(t.pages)
	return fmt.Sprintf("n=%-3d P=%.3f R=%.3f F1=%.3f lost-half=%d unnamed=%d escalated=%d size=%.1f%% %.1f ms/100KB",
		t.pages, t.precision/n, t.recall/n, t.f1/n, t.halved, t.silent, t.escalated,
		100*float64(t.out)/float64(t.in), t.elapsed.Seconds()*1e8/float64(t.in))
}
