package page

import (
	"runtime"
	"strings"
	"testing"
)

// The tree is most of what reading holds at one time. What else it holds is no more than it allocates.
func TestCostIsHonest(t *testing.T) {
	bodies := shapes(300_000)
	bodies["closed table"] = "<table>" + strings.Repeat("<tr><td>1234</td><td>a name</td><td>a value</td></tr>\n", 6000)
	for _, name := range []string{"article", "thread", "table", "closed table"} {
		in := input("text/html", bodies[name])
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		mustRead(t, in, Options{})
		runtime.ReadMemStats(&after)
		if ratio := float64(cost(in, kindHTML, Options{})) / float64(after.TotalAlloc-before.TotalAlloc); ratio < 0.6 || ratio > 1.5 {
			t.Errorf("%s: the estimate is %.2f of what is allocated", name, ratio)
		}
	}
}
