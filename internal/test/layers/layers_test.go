// Package layers checks the module's imports against docs/architecture.md.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"strings"
	"testing"
)

// folderOf returns the name that a package or a file goes by in the list of layers.
func folderOf(path string) string {
	folder, _, _ := strings.Cut(strings.TrimPrefix(path, "internal/"), "/")
	return folder
}

func TestImportsPointDown(t *testing.T) {
	module := os.DirFS("../../..")
	doc, err := fs.ReadFile(module, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, packages, _ := strings.Cut(string(doc), "## Packages")
	rows := map[string]int{"main.go": -1}
	for i, row := range strings.Split(strings.Split(packages, "```")[1], "\n") {
		for _, folder := range strings.Fields(row) {
			rows[folder] = i
		}
	}
	seen := map[string]bool{}
	err = fs.WalkDir(module, ".", func(path string, _ fs.DirEntry, err error) error {
		from := folderOf(path)
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || from == "test" {
			return err
		}
		row, listed := rows[from]
		if seen[from] = true; !listed {
			t.Errorf("%s is in no row", path)
		}
		source, err := fs.ReadFile(module, path)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports { // whatever system the file is for
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "pacfetch/")
			if to := folderOf(imported); ours && to != from && rows[to] <= row {
				t.Errorf("%s imports %s, which is not in a row below it", path, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for folder := range rows {
		if !seen[folder] {
			t.Errorf("%s is listed, and has no code", folder)
		}
	}
}
