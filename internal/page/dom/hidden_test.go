package dom

import (
	"strings"
	"testing"
)

func TestStrip(t *testing.T) {
	story := strings.Repeat("<p>A sentence that belongs to the story.</p>", 50)
	for _, tt := range []struct {
		markup string
		shown  bool
	}{
		{`<p hidden>word`, false},
		{`<i class=material-icons aria-hidden=true>word</i>`, false},
		{`<p class=u-hidden>word`, false},
		{`<input type=password value=word><input type=hidden value=word><input hidden value=word>`, false},
		{`<p style="color:red; DISPLAY : none !important">word`, false},
		{`<p style="visibility:hidden">word`, false},
		{`<p style="opacity:0">word`, false},
		{`<p style="font-size:0px">word`, false},
		{`<p style="position:absolute;left:-9999px">word`, false},
		{`<p class="a sr-only">word`, false},
		{`<style>a{b:c} .x, #y {display:none}</style><p class=x>word<p id=y>word`, false},
		{`<template>word</template><!-- word --><script>word</script><dialog>word</dialog>`, false},
		{`<noscript>word</noscript>`, false},
		{story + `<script></script><div hidden>word` + story + `</div>`, false},

		{`<p style="opacity:0.5;font-size:0.9em">word`, true},
		{`<p style="opacity:0;transform:scale(2)">word`, true},
		{`<span class=sr-only>word $9.50</span><span aria-hidden=true>$950</span>`, true},
		{`<a aria-label="word 4 of 5, details"><i aria-hidden=true>word 4 of 5</i></a>`, true},
		{`<p class="hidden md:block">word`, true},
		{`<p aria-hidden=true>word`, true},
		{`<p class="md-hidden overflow-hidden">word`, true},
		{`<input value=word>`, true},
		{`<select><option>a<option selected>word</select>`, true},
		{`<p hidden=until-found>word`, true},
		{`<div role=tabpanel hidden>word</div>`, true},
		{`<style>@media print{.x{display:none}}</style><p class=x>word`, true},
		{`<style>.x{display:none}@media(min-width:9px){.x{display:block}}</style><p class=x>word`, true},
		{`<script></script><div style="visibility:hidden">word` + story + `</div>`, true},
		{`<noscript>word` + story + `</noscript>`, true},
	} {
		root, err := Parse(t.Context(), []byte("<p>Visible.</p>"+tt.markup))
		if err != nil {
			t.Fatal(err)
		}
		NewStripper(root).Strip(root)
		if got := strings.Contains(Text(root), "word"); got != tt.shown {
			t.Errorf("%.100s: shown = %v, want %v", tt.markup, got, tt.shown)
		}
	}
}
