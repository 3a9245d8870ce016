package site

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/page"
	"pacfetch/internal/text"
)

const (
	// weakShare is the part of the best score below which a passage is not worth its bytes.
	weakShare = 0.6
	// maxPassages and answerTimeout bound the work of cutting passages out of their pages, which may follow the job's timeout.
	maxPassages   = 50
	answerTimeout = 2 * time.Second
)

// answer reports the best passages of found that fit.
func (w *walk) answer(ctx context.Context, found *corpus) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	blocks := found.ranked(w.query)
	if len(blocks) == 0 {
		w.note("no passage matches %q in the %s that could be read; try other words", text.Brief(w.Find, 100), count(w.report.Read, "page"))
		return
	}
	if weak := slices.IndexFunc(blocks, func(b block) bool { return b.score < weakShare*blocks[0].score }); weak >= 0 {
		blocks = blocks[:weak]
	}
	w.noteMissing(blocks[0].terms | blocks[0].heading | blocks[0].doc.title | found.seams)
	remarks := len(strings.Join(slices.Concat(w.report.Warnings, w.report.Notes), ""))
	room := cmp.Or(w.MaxLength, max(DefaultAnswerBytes-remarks, DefaultAnswerBytes/3))
	shown := make(map[string]bool) // a notice on every page is shown once
	for i, b := range blocks {
		if shown[b.text] {
			continue
		}
		if shown[b.text] = true; i > 0 && (len(shown) > maxPassages || ctx.Err() != nil) {
			w.note("%s left out; add words", count(len(blocks)-i, "weaker passage"))
			return
		}
		p := w.passage(b)
		if slices.ContainsFunc(w.report.Passages, func(earlier Passage) bool { return strings.Contains(earlier.Text, p.Text) }) {
			continue
		}
		if !strings.Contains(p.Text, b.sequel) && strings.HasSuffix(p.Text, lastLine(b.text)) {
			p.Text += "\n\n" + b.sequel
		}
		if room -= len(p.label()) + 2; i == 0 && len(p.Text) > room {
			p.Text = w.narrow(p.Text, room, found)
		}
		if room -= len(p.Text); i > 0 && room < 0 {
			w.note("%s did not fit; raise maxLength, or add words", count(len(blocks)-i, "weaker passage"))
			return
		}
		w.report.Passages = append(w.report.Passages, p)
	}
}

// noteMissing keeps a passage that has a part of the question from passing for its answer.
func (w *walk) noteMissing(has termSet) {
	var missing []string
	for i, word := range w.query.words {
		if !has.has(i) {
			missing = append(missing, word)
		}
	}
	if missing != nil {
		w.note("the best passage lacks some of the words: %s", text.Brief(strings.Join(missing, ", "), 100))
	}
}

// passage returns b as page.Matches gives it, which adds what it needs to be understood, such as a table's header.
func (w *walk) passage(b block) Passage {
	// Matches looks for words as they are spelled, so it is given those of the block.
	var spelled []string
	var seen termSet
	for i, word := range w.query.matches(fold(b.text)) {
		if !seen.has(i) {
			seen, spelled = seen|1<<i, append(spelled, word)
		}
	}
	for _, asked := range []string{strings.Join(spelled, " "), lastLine(b.text)} {
		var best Passage
		most := 0
		for _, m := range page.Matches(b.doc.content, asked) {
			p := Passage{Text: strings.TrimLeft(m.Text, "\n")}
			if !strings.HasPrefix(p.Text, "#") {
				p.Heading = m.Heading
			}
			if shared := sharedBytes(p.Text, b.text); shared > most && w.query.termsIn(fold(p.Text))&b.terms == b.terms {
				best, most = p, shared
			}
		}
		if best.URL = b.doc.url; most > 0 {
			return best
		}
	}
	return Passage{URL: b.doc.url, Text: b.text}
}

func lastLine(s string) string { return s[strings.LastIndexByte(s, '\n')+1:] }

// sharedBytes returns the size of the lines of passage that are in block.
func sharedBytes(passage, block string) (n int) {
	for line := range strings.Lines(passage) {
		if line = strings.TrimSpace(line); strings.Contains(block, line) {
			n += len(line)
		}
	}
	return n
}

// narrow returns about size bytes of s, around the rarest of the question's words.
func (w *walk) narrow(s string, size int, found *corpus) string {
	const shortest, ellipsis = 80, "…"
	size = max(size, shortest) - 2*len(ellipsis)
	lower, at, most := strings.ToLower(s), 0, 0.0
	for i, word := range w.query.matches(lower) {
		if weight := found.weight(1 << i); weight > most {
			at, most = strings.Index(lower, word), weight
		}
	}
	start := max(min(at-size/3, len(s)-size), 0)
	end := min(start+size, len(s))
	part := strings.ToValidUTF8(s[start:end], "")
	if start > 0 {
		part = ellipsis + part
	}
	if end < len(s) {
		part += ellipsis
	}
	return part
}
