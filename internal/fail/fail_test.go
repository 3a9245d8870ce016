package fail

import (
	"errors"
	"io/fs"
	"testing"
)

func TestCausesLoseTheirFullStop(t *testing.T) {
	denied := &fs.PathError{Op: "open", Path: "a.txt", Err: errors.New("Access is denied.")} // as Windows writes it
	for want, err := range map[string]*Error{
		"open a.txt: Access is denied":                From(denied, Invalid),
		"no file (open a.txt: Access is denied) here": New(Invalid, "no file (%v) here", denied),
		"it said: No; ask again":                      New(HTTP, "it said: %s", "No.").WithFix("ask again"),
		"cannot write in .; choose another":           New(Invalid, "cannot write in %s", ".").WithFix("choose another"),
		"and so on...; wait":                          New(HTTP, "%w", errors.New("and so on...")).WithFix("wait"),
	} {
		if got := err.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
