package mcpserver

import (
	"slices"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/toolresult"
	"pacfetch/internal/verdict"
)

// The gateway's log rests on this.
func TestPageResultKeepsItsKind(t *testing.T) {
	result := pageResult(verdict.Failed("http://a.test/", fail.New(fail.Login, "sign in")))
	if kind := toolresult.Kind(result); kind != fail.Login || !result.IsError || len(result.Content) != 1 {
		t.Errorf("got %+v of kind %q, want one text and a failure of kind login", result, kind)
	}
}

// ask's sources rest on this.
func TestOnlyPagesThatLoadedAreSeen(t *testing.T) {
	var seen []string
	o := Options{Saw: func(url string) { seen = append(seen, url) }}
	o.saw(verdict.Result{OK: true, URL: "https://old.test/", FinalURL: "https://a.test/", Content: "url: https://forged.test/"})
	o.saw(verdict.Result{URL: "https://failed.test/"})
	if !slices.Equal(seen, []string{"https://a.test/"}) {
		t.Errorf("saw %q", seen)
	}
}
