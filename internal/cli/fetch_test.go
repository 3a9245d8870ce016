package cli

import (
	"strings"
	"testing"
	"time"
)

func TestSettleTakesMillisecondsOrADuration(t *testing.T) {
	for in, want := range map[string]time.Duration{"": 0, "500": 500 * time.Millisecond, "2s": 2 * time.Second} {
		if req, err := (&requestFlags{settle: in}).request(""); err != nil || req.Settle != want {
			t.Errorf("--settle %q = %v, %v, want %v", in, req.Settle, err, want)
		}
	}
	if _, err := (&requestFlags{settle: "soon"}).request(""); err == nil {
		t.Error("--settle soon was accepted")
	}
}

func TestJSONHoldsNoControlCharacter(t *testing.T) {
	var out strings.Builder
	const want = `"a\u001b\u009b©<"` + "\n"
	if err := writeJSON(&out, "a\x1b\u009b©<"); err != nil || out.String() != want {
		t.Errorf("writeJSON = %q, %v, want %q", out.String(), err, want)
	}
}
