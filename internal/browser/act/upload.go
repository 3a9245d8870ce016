package act

import (
	"cmp"
	"context"
	"mime"
	"path/filepath"
	"strings"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
)

// upload gives a file input the files that the text names, one a line.
func (f *filling) upload(ctx context.Context) error {
	var paths, names []string
	for line := range strings.Lines(f.text) {
		line = trimQuotes(strings.TrimSpace(line))
		if line != "" {
			paths, names = append(paths, line), append(names, filepath.Base(line))
		}
	}
	if len(paths) > 1 && !f.field.Multiple {
		return fail.New(fail.Invalid, "%v takes one file, not %d", f.element, len(paths)).WithFix("name one")
	}
	files, err := f.readFiles(paths)
	if err != nil {
		return err
	}
	for i, data := range files {
		kind, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(paths[i])), ";")
		const partBytes = 512 << 10 // camofox takes scripts of 1 MB
		for start := 0; start == 0 || start < len(data); start += partBytes {
			part := data[start:min(start+partBytes, len(data))]
			args := driver.Object{"index": i, "name": names[i], "type": kind, "data": part}
			if _, err := f.step(ctx, "receive", args); err != nil {
				return err
			}
		}
	}
	f.text = strings.Join(names, "\n")
	f.detail = " with " + cmp.Or(strings.Join(names, ", "), "no file")
	now, err := f.step(ctx, "attach", nil)
	if err == nil && now.Gone {
		return driver.ErrReplaced
	}
	now.Gone = err != nil // the page may have sent its form at once
	return f.verify(now, driver.Fatal(ctx, err))
}
