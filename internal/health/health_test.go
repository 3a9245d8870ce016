package health

import (
	"strings"
	"testing"

	"pacfetch/internal/service/llm"
	"pacfetch/internal/verdict"
)

func TestWarningIsANote(t *testing.T) {
	got := checkResult("page", verdict.Result{OK: true, Status: 200, Warnings: []string{"the page is empty"}})
	if !got.OK || !got.Note || !strings.Contains(got.Detail, "warning: the page is empty") {
		t.Errorf("check = %+v, want a note with the warning", got)
	}
}

func TestCheckModel(t *testing.T) {
	for _, tt := range []struct {
		model    llm.Model
		ok, note bool
		detail   string
	}{
		{llm.Model{Name: "m"}, true, false, "m"},
		{llm.Model{Name: "m", Window: 8192, NoTools: true}, true, true, "m, with a context of 8192 tokens; it cannot call tools"},
		{llm.Model{Name: "m", NoChat: true, NoTools: true}, false, false, "m cannot chat"},
	} {
		if got := checkModel(tt.model, nil); got.OK != tt.ok || got.Note != tt.note || got.Detail != tt.detail {
			t.Errorf("checkModel(%+v) = %+v, want ok %t, note %t and %q", tt.model, got, tt.ok, tt.note, tt.detail)
		}
	}
}
