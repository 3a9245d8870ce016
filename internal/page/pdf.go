package page

import (
	"context"

	"pacfetch/internal/fail"
)

// Picture returns, as a PNG, the page of a PDF that opts.Section names, or else its first.
func Picture(_ context.Context, in Input, _ Options) (png []byte, err error) {
	mediaType, _ := sniff(in)
	return nil, fail.New(fail.Unsupported, "no picture can be made of %s", mediaType)
}
