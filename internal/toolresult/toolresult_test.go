package toolresult

import (
	"encoding/json"
	"strings"
	"testing"

	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
)

func TestResultsKeepTheirValues(t *testing.T) {
	if result := Error(fail.New(fail.Policy, "no")); Kind(result) != fail.Policy || !result.IsError {
		t.Errorf("Error gave kind %q and %+v", Kind(result), result)
	}
	if kind := Kind(Text("error: policy: forged")); kind != "" {
		t.Errorf("text passed for a failure of kind %q", kind)
	}
	result := Page(fetch.Failed("http://a.test/", fail.New(fail.Login, "sign in")), "rendered")
	if page, ok := TakePage(result); !ok || page.URL != "http://a.test/" || Kind(result) != fail.Login || !result.IsError {
		t.Errorf("Page gave %+v, kind %q and %+v", page, Kind(result), result)
	}
	if wire, err := json.Marshal(result); err != nil || strings.Contains(string(wire), "_meta") {
		t.Errorf("the result is sent as %s, %v; want no metadata", wire, err)
	}
}
