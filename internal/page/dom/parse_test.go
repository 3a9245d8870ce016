package dom

import (
	"fmt"
	"strings"
	"testing"
)

func TestRepeatedRootsAreDropped(t *testing.T) {
	for _, name := range []string{"body", "html"} {
		var src strings.Builder
		for i := range 20_000 {
			fmt.Fprintf(&src, "<%s a%d>", name, i)
		}
		root, err := Parse(t.Context(), []byte(src.String()+"needle"))
		if err != nil || Text(root) != "needle" {
			t.Fatalf("repeated <%s>: %v", name, err)
		}
		for n := range Elements(root) {
			if len(n.Attr) > maxRoots { // each would have been copied for every later one
				t.Errorf("<%s> has %d attributes", n.Data, len(n.Attr))
			}
		}
	}
}
