package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"pacfetch/internal/batch"
)

// A progressBar keeps a line of progress at the bottom of the terminal.
type progressBar struct {
	total   int // 0 if unknown
	summary *batch.Summary
	shown   int // the width of what is on the screen
}

// newProgressBar returns nil unless stderr is a terminal. It counts the list if that can be read twice.
func newProgressBar(in *os.File, column string, shard batch.Shard) *progressBar {
	if !isTerminal(os.Stderr) || isTerminal(in) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	bar := new(progressBar)
	if info, err := in.Stat(); err == nil && info.Mode().IsRegular() {
		bar.total = batch.Count(io.NewSectionReader(in, 0, info.Size()), column, shard)
	}
	return bar
}

func (b *progressBar) update(s *batch.Summary) {
	b.summary = s
	b.draw()
}

func (b *progressBar) draw() {
	width, _, _ := term.GetSize(int(os.Stderr.Fd()))
	text := b.summary.Bar(b.total, cmp.Or(width, 80))
	fmt.Fprintf(os.Stderr, "\r%-*s", b.shown, text)
	b.shown = max(b.shown, len(text))
}

// clear uses no escape sequence, which older consoles of Windows would print.
func (b *progressBar) clear() {
	if b != nil && b.shown > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", b.shown, "")
		b.shown = 0
	}
}

// Write prints p above the bar.
func (b *progressBar) Write(p []byte) (int, error) {
	b.clear()
	defer b.draw()
	return os.Stdout.Write(p)
}
