package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"pacfetch/internal/fail"
)

func firstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return fmt.Sprintf("%.300s", line)
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// fold returns s as it is compared with what a person would type: without case, or runs of spaces.
func fold(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), " ")) }

func readAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, errTooLarge(limit)
	}
	return data, err
}

func errTooLarge(limit int64) error {
	return fail.New(fail.TooLarge, "the browser's answer is over the limit of %d bytes", limit).WithFix("ask for less, or raise --max-bytes")
}

// fatal returns err unless it may pass: a program's complaint about a page that is in the midst of changing.
func fatal(ctx context.Context, err error) error {
	if _, ours := errors.AsType[*fail.Error](err); ours || errors.Is(err, errLost) || ctx.Err() != nil {
		return err
	}
	return nil
}

func dialogNote(kind, message string, accepted bool) string {
	outcome := "dismissed"
	if accepted {
		outcome = "accepted"
	}
	return fmt.Sprintf("the page's %.20s dialog was %s: %.200q", kind, outcome, message)
}
