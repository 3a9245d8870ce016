package camofox

import (
	"slices"
	"testing"
)

func TestSplitCommand(t *testing.T) {
	got, ok := splitCommand(` "C:\Program Files\node.exe"  --x='a b' "" server.js`)
	if want := []string{`C:\Program Files\node.exe`, "--x=a b", "", "server.js"}; !ok || !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, ok := splitCommand(`node "server.js`); ok {
		t.Error("an open quote was accepted")
	}
}
