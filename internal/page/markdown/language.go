package markdown

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pacfetch/internal/page/dom"
	"pacfetch/internal/text"
)

// language returns the language that the page gives a listing: on the listing itself,
// its <code> or its wrappers, or as the label of a toolbar in it or above it.
func language(listing *html.Node) string {
	const maxWrappers = 8
	var near []*html.Node // the listing's own elements, innermost first
	if code := dom.First(listing, atom.Code); code != nil {
		near = append(near, code)
	}
	bars := toolbars(listing)
	for n, alone := listing, true; n != nil && len(near) <= maxWrappers; n = n.Parent {
		near = append(near, n)
		bar := dom.PrevElement(n)
		if alone && bar != nil && bar.DataAtom != atom.P && dom.Rank(bar) == 0 && dom.Attr(bar, "class") != "" &&
			isShort(bar) {
			bars = append(bars, bar)
		}
		// A parent that has much else in it speaks for the listing only if it is a close and plain one.
		alone = alone && n.Parent != nil && wrapsOnly(n.Parent, n)
		if n.Parent == nil || n.Parent.DataAtom == atom.Body || !alone && (len(near) > 4 || !isWrapper(n.Parent)) {
			break
		}
	}
	for _, n := range near {
		if lang := ownLanguage(n); lang != "" {
			return lang
		}
	}
	for _, n := range near {
		for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
			// A wrapper called "markdown" or "js" says nothing of the code in it.
			name := class[strings.LastIndexByte(class, '-')+1:]
			isOwn := n == listing || n == near[0]
			if len(name) > 1 && isLanguage(name) && (isOwn || text.ContainsAny(class, "code", "syntax", "source", "script")) {
				return languageName(name)
			}
		}
	}
	for _, bar := range bars {
		// Several labels are tabs, and which of them is open is not to be seen here.
		if named := slices.DeleteFunc(labels(nil, bar),
			func(label string) bool { return !isLanguage(label) }); len(named) == 1 {
			return languageName(named[0])
		}
	}
	return ""
}

func isWrapper(n *html.Node) bool {
	return n.DataAtom == atom.Div || n.DataAtom == atom.Figure || n.DataAtom == atom.Code
}

// wrapsOnly reports whether parent has, besides child, no more than a few toolbars.
func wrapsOnly(parent, child *html.Node) bool {
	others := 0
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		others++
		if others > 12 || n != child && (!isShort(n) || n.DataAtom == atom.P || n.DataAtom == atom.Pre || dom.Rank(n) > 0) {
			return false
		}
	}
	return true
}

func ownLanguage(n *html.Node) string {
	for _, key := range [...]string{"data-language", "data-lang", "data-code-language", "data-code-lang",
		"data-highlight-language", "data-enlighter-language", "data-syntax", "language", "syntax"} {
		if lang := dom.Attr(n, key); lang != "" {
			return languageName(lang)
		}
	}
	if lang := dom.Attr(n, "lang"); lang != "" && n.DataAtom == atom.Pre {
		return languageName(lang)
	}
	classes := strings.Fields(dom.Attr(n, "class"))
	for _, class := range classes {
		for _, prefix := range [...]string{"language-", "lang-", "highlight-source-", "highlight-", "mw-highlight-lang-",
			"brush:", "src-", "lang:"} {
			if lang, ok := strings.CutPrefix(class, prefix); ok && lang != "" {
				return languageName(lang)
			}
		}
	}
	if len(classes) >= 2 {
		switch classes[0] {
		case "brush:", "sourceCode", "hljs", "highlight", "syntaxhighlighter":
			return languageName(classes[1])
		}
		if classes[1] == "hljs" || classes[0] == "rust" {
			return languageName(classes[0])
		}
	}
	return ""
}

// languageName returns s if it can label a fence and says something.
func languageName(s string) string {
	s = strings.ToLower(strings.TrimSuffix(s, ";"))
	switch s {
	case "default", "none", "auto", "plain", "plaintext", "nohighlight", "undefined", "notranslate", "highlight":
		return ""
	}
	if len(s) > 24 || strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "" {
		return ""
	}
	return s
}

// isLanguage reports whether a bare word, which might mean anything, is the name of a common language.
func isLanguage(word string) bool {
	switch strings.ToLower(word) {
	case "bash", "sh", "shell", "zsh", "powershell", "bat", "c", "cpp", "c++", "csharp", "c#", "objectivec", "go",
		"golang", "rust", "zig", "java", "kotlin", "scala", "groovy", "swift", "dart", "python", "py", "ruby",
		"perl", "php", "lua", "r", "julia", "matlab", "javascript", "js", "jsx", "typescript", "ts", "tsx", "vue",
		"svelte", "html", "xml", "css", "scss", "less", "json", "jsonc", "yaml", "yml", "toml", "ini", "sql",
		"graphql", "haskell", "ocaml", "elixir", "erlang", "clojure", "lisp", "dockerfile", "makefile", "cmake",
		"nginx", "hcl", "terraform", "protobuf", "markdown", "latex", "diff", "http", "solidity":
		return true
	}
	return false
}
