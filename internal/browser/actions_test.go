//go:build linux

package browser_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pacfetch/internal/browser/camofox"
	"pacfetch/internal/test/testnet"
)

func addFilePages(mux *http.ServeMux) {
	mux.HandleFunc("/fields", func(w http.ResponseWriter, req *http.Request) { http.ServeFile(w, req, "testdata/fields.html") })
	mux.HandleFunc("/file", func(w http.ResponseWriter, req *http.Request) {
		size, _ := strconv.Atoi(req.FormValue("size"))
		w.Header().Set("Content-Disposition", "attachment; filename*=UTF-8''"+url.PathEscape(req.FormValue("name")))
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprint(w, strings.Repeat("x", size))
	})
	mux.HandleFunc("POST /upload", func(w http.ResponseWriter, req *http.Request) {
		parts, err := req.MultipartReader()
		fmt.Fprint(w, "<title>")
		for err == nil {
			part, end := parts.NextPart()
			if err = end; err == nil {
				data, _ := io.ReadAll(part)
				fmt.Fprintf(w, "%s=%s:%.4x ", part.FormName(), part.FileName(), sha256.Sum256(data))
			}
		}
		fmt.Fprint(w, "</title>Received.")
	})
}

func testFields(t *testing.T, r *rig, c client) {
	c.ok(t, "browser_navigate", args{"url": r.url("/fields")})
	c.fails(t, "browser_fill", args{"target": "Short", "text": "abcdef"}, "invalid", `it holds "abc"`)
	c.fails(t, "browser_fill", args{"target": "Pin", "text": "123456"}, "invalid", "it holds 4 characters")
	c.ok(t, "browser_fill", args{"target": "Phone", "text": "5551234"}, `warning: the page changed the text, and the field holds "(555) 1234"`)
	c.ok(t, "browser_fill", args{"target": "Keyed", "text": "--By key 字 (a+b ~.!#$%&|)"})
	c.fails(t, "browser_fill", args{"target": "Terms", "text": "true"}, "invalid", "did not change")

	c.ok(t, "browser_fill", args{"target": "Keys", "text": "old"})
	for _, tt := range [][2]string{{"esc", "Escape"}, {"F2", "F2"}, {"Shift+Left", "shift ArrowLeft"}, {"Ctrl+A", "ctrl a"}, {"+", "+"}, {"B", "B"}, {"-", "-"}} {
		c.ok(t, "browser_press", args{"key": tt[0]}, "title: "+tt[1]+"\n")
	}
	c.ok(t, "browser_evaluate", args{"js": "keys.value"}, "\n\n+B-")
	c.fails(t, "browser_press", args{"key": "Hyper+x"}, "invalid", "is not a key")
	c.fails(t, "browser_press", args{"key": "Enter", "target": "These fields"}, "invalid", "does not take the focus")
	c.ok(t, "browser_fill", args{"target": "Look up", "text": "tides"})
	c.ok(t, "browser_press", args{"key": "Enter", "target": "Look up"}, "title: Echo", "words=tides")
}

func testFiles(t *testing.T, r *rig, c client) {
	files, big := filepath.Join(r.Home, "files"), strings.Repeat("\x00\xff字", 150_000)
	secret := r.WriteFile("secret.txt", "secret")
	r.WriteFile("files/报告.csv", "mine")
	r.WriteFile("files/sub/big.bin", big)
	r.WriteFile("files/over.bin", strings.Repeat("x", 3<<20))
	for _, err := range []error{os.Symlink(secret, files+"/link"), os.Symlink(r.Home+"/planted", files+"/made.txt"), syscall.Mkfifo(files+"/fifo", 0o600)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	c.ok(t, "browser_navigate", args{"url": r.url("/fields")})
	c.ok(t, "browser_click", args{"target": "Export"}, "title: Fields", "downloaded "+files+"/报告 (1).csv (5 bytes)")
	c.ok(t, "browser_click", args{"target": "Make"}, "downloaded "+files+"/made (1).txt (4 bytes)")
	c.ok(t, "browser_click", args{"target": "Climb"}, "downloaded "+files+"/")
	c.fails(t, "browser_click", args{"target": "Huge"}, "too_large", "huge.bin", "--max-bytes")
	if r.engine != camofox.Name {
		c.ok(t, "browser_click", args{"target": "In a tab"}, "downloaded "+files+"/tab.csv")
	}
	c.ok(t, "browser_navigate", args{"url": r.url("/data.zip")}, "downloaded "+files+"/data.zip (4 bytes)")
	for name, want := range map[string]string{"报告.csv": "mine", "报告 (1).csv": "xxxxx", "huge.bin": "", "../planted": "", "../.profile": ""} {
		if got, _ := os.ReadFile(filepath.Join(files, name)); string(got) != want {
			t.Errorf("%s holds %.20q, want %q", name, got, want)
		}
	}

	c.ok(t, "browser_navigate", args{"url": r.url("/fields")})
	for _, name := range []string{"../secret.txt", secret, "link", "fifo", "sub", "absent"} {
		c.fails(t, "browser_fill", args{"target": "Cover", "text": name}, "invalid", "inside --files-dir")
	}
	c.fails(t, "browser_fill", args{"target": "Cover", "text": "over.bin"}, "too_large", "--max-bytes")
	c.fails(t, "browser_fill", args{"target": "Cover", "text": "报告.csv\ndata.zip"}, "invalid", "takes one file")
	c.ok(t, "browser_fill", args{"target": refOf(t, c.ok(t, "browser_snapshot", nil).Text, "Cover", 0), "text": files + "/报告.csv"}, "with 报告.csv")
	sum := func(s string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(s))) }
	c.ok(t, "browser_fill", args{"target": "Papers", "text": "sub/big.bin\r\n报告.csv", "submit": true},
		"cover=报告.csv:"+sum("mine")+" papers=big.bin:"+sum(big)+" papers=报告.csv:"+sum("mine"))
}

func testWidgets(t *testing.T, r *rig, c client) {
	folder := filepath.Dir(testnet.NodeModule(t, "monaco-editor"))
	for _, name := range []string{"quill", "codemirror", "react-select", "react-dom"} {
		testnet.NodeModule(t, name)
	}
	packer, _ := filepath.Abs("testdata/modules.cjs")
	modules := testnet.Run(t, r.Other(testnet.Program(t, "node"), packer, folder, "react", "react-dom/client", "react-select", "codemirror"))
	if modules.Code != 0 {
		t.Fatal(modules.Stderr)
	}
	mux := http.NewServeMux()
	mux.Handle("/npm/", http.StripPrefix("/npm", http.FileServer(http.Dir(folder))))
	mux.Handle("/modules.js", testnet.Content("text/javascript; charset=utf-8", modules.Stdout))
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, req *http.Request) { http.ServeFile(w, req, "testdata/widgets.html") })
	c.ok(t, "browser_navigate", args{"url": testnet.NewSite(t, mux).URL("app.test", "/")})
	c.ok(t, "browser_wait", args{"text": "All are ready"})

	c.ok(t, "browser_fill", args{"target": "Language", "text": "java"}, `with the option "Java"`) // JavaScript is offered first
	c.ok(t, "browser_fill", args{"target": "Fixed", "text": "Go"})
	c.ok(t, "browser_fill", args{"target": "Several", "text": "Go"})
	c.ok(t, "browser_fill", args{"target": "Several", "text": "仓颉"})
	if r.engine != camofox.Name { // these wait in vain, whichever the engine
		c.fails(t, "browser_fill", args{"target": "Language", "text": "Script"}, "invalid", "no such option", `"JavaScript"`)
		c.fails(t, "browser_fill", args{"target": "Stubborn", "text": "Go"}, "invalid", "was clicked, but")
		c.fails(t, "browser_fill", args{"target": "#frozen", "text": "new"}, "invalid")
	}
	c.ok(t, "browser_evaluate", args{"js": "[values.Language, values.Fixed, values.Several].join()"}, "\n\njava,go,go+仓颉")

	// It is longer than the editors show, and has what they would indent and close if it were typed.
	code := strings.Repeat("if (a[\"字\"]) {\n    <b>call('x'\n}\n", 40) + "end("
	for _, text := range []string{code, ""} {
		want := []string{text, text, text, text}
		if text != "" {
			want[1] = "First line\n第二 <b>line</b>"
		}
		for i, target := range []string{"Mirror", "#quill", "Code", "#legacy"} {
			if reply := c.ok(t, "browser_fill", args{"target": target, "text": want[i]}); strings.Contains(reply.Text, "warning") {
				t.Errorf("filling %s: %v", target, reply)
			}
		}
		var got []string
		_, value, _ := strings.Cut(c.ok(t, "browser_evaluate", args{"js": "texts()"}).Text, "\n\n")
		if err := json.Unmarshal([]byte(value), &got); err != nil || !slices.Equal(got, want) {
			t.Errorf("the editors hold %.100q, want %.100q", got, want)
		}
	}
}
