package e2e

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

func readProject(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testnet.Root(t), name))
	if err != nil {
		t.Error(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestLinksOfTheDocsLeadSomewhere(t *testing.T) {
	t.Parallel()
	var (
		code    = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
		link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
		heading = regexp.MustCompile(`(?m)^#+ (.*)`)
		dropped = regexp.MustCompile(`[^\pL\pN _-]`)
	)
	project := os.DirFS(testnet.Root(t))
	top, _ := fs.Glob(project, "*.md")
	manual, _ := fs.Glob(project, "docs/*.md")
	for _, page := range slices.Concat(top, manual) {
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(readProject(t, page), ""), -1) {
			target, anchor := page, m[2]
			if m[1] != "" {
				target = path.Join(path.Dir(page), m[1])
			}
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}
			_, err := fs.Stat(project, target)
			if err != nil || anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(readProject(t, target), -1), isAnchor) {
				t.Errorf("%s has a broken link: %s", page, m[0])
			}
		}
	}
}
