package health

import (
	"fmt"
	"strings"
)

func milliseconds(ms float64) string {
	if ms < 10 {
		return fmt.Sprintf("%.1f ms", ms)
	}
	return fmt.Sprintf("%.0f ms", ms)
}

// Text lays the report out for a reader, in colour if asked.
func (r Report) Text(colour bool) string {
	paint := func(code, s string) string {
		if !colour {
			return s
		}
		return "\x1b[" + code + "m" + s + "\x1b[0m"
	}
	const green, yellow, red = "32", "33", "1;31"
	var b strings.Builder
	failed := 0
	for _, c := range r.Checks {
		mark := paint(green, "ok  ")
		if c.Note {
			mark = paint(yellow, "note")
		} else if !c.OK {
			mark = paint(red, "FAIL")
			failed++
		}
		fmt.Fprintf(&b, "%s  %s: %s\n", mark, c.Name, c.Detail)
		var stages []string
		for _, s := range c.Stages {
			if s.OK {
				stages = append(stages, s.Name+" "+milliseconds(s.ElapsedMs))
			} else {
				stages = append(stages, paint(red, s.Name+" FAILED after "+milliseconds(s.ElapsedMs)))
			}
		}
		if len(stages) > 0 {
			fmt.Fprintf(&b, "      %s\n", strings.Join(stages, " > "))
		}
		if c.Fix != "" {
			fmt.Fprintf(&b, "      fix: %s\n", c.Fix)
		}
	}
	if failed > 0 {
		fmt.Fprintf(&b, "%d of %d checks failed\n", failed, len(r.Checks))
	} else {
		b.WriteString("healthy\n")
	}
	return b.String()
}
