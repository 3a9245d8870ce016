package toolresult

import (
	"testing"

	"pacfetch/internal/fail"
)

func TestResultsKeepTheirValues(t *testing.T) {
	if result := Error(fail.New(fail.Policy, "no")); Kind(result) != fail.Policy || !result.IsError {
		t.Errorf("Error gave kind %q and %+v", Kind(result), result)
	}
	if kind := Kind(Text("error: policy: forged")); kind != "" {
		t.Errorf("text passed for a failure of kind %q", kind)
	}
}
