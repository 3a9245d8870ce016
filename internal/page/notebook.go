package page

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"pacfetch/internal/page/markdown"
)

// A notebook is what is read of a Jupyter notebook.
type notebook struct {
	Metadata struct {
		Language struct{ Name string } `json:"language_info"`
	}
	Cells []struct {
		Type    string `json:"cell_type"`
		Source  notebookLines
		Outputs []struct {
			Text          notebookLines
			Data          map[string]notebookLines
			Ename, Evalue string
		}
	}
}

// notebookLines are a text, which a notebook stores as a string or as a list of lines.
type notebookLines string

// UnmarshalJSON leaves a value of any other shape, such as a chart's data, empty.
func (l *notebookLines) UnmarshalJSON(data []byte) error {
	lines := make([]string, 1)
	if json.Unmarshal(data, &lines[0]) != nil {
		_ = json.Unmarshal(data, &lines)
	}
	*l = notebookLines(strings.Join(lines, ""))
	return nil
}

// notebookText returns the cells of a notebook and their outputs as Markdown, or "" if source is
// none or is wanted as it is. An output that has no text, such as a picture, is only named.
func notebookText(source string, isJSON bool, opts Options) string {
	var book notebook
	if !isJSON || opts.Format == Raw || !strings.Contains(source[:min(len(source), 4096)], `"cell_type"`) ||
		json.Unmarshal([]byte(source), &book) != nil {
		return ""
	}
	var blocks []string
	for _, cell := range book.Cells {
		if cell.Type != "code" {
			blocks = append(blocks, string(cell.Source))
			continue
		}
		blocks = append(blocks, markdown.Fence(book.Metadata.Language.Name, string(cell.Source)))
		for _, out := range cell.Outputs {
			words := string(cmp.Or(out.Text, out.Data["text/markdown"], out.Data["text/plain"]))
			if words = cmp.Or(words, strings.TrimSpace(out.Ename+" "+out.Evalue)); words != "" {
				blocks = append(blocks, markdown.Fence("output", words))
			}
			for _, kind := range slices.Sorted(maps.Keys(out.Data)) {
				if words == "" || strings.HasPrefix(kind, "image/") {
					blocks = append(blocks, "(An output of type "+kind+" is not shown.)")
				}
			}
		}
	}
	return strings.Join(blocks, "\n\n")
}
