package pac

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"modernc.org/quickjs"
)

// partSize is small because the time to compile a part grows with the square of its names.
const partSize = 16 << 10

// tooManyNames reports whether err is QuickJS refusing to compile more than
// 65,534 global names at once. Browsers have no such limit.
func tooManyNames(err error) bool {
	return err != nil && strings.HasPrefix(err.Error(), "InternalError: too many closure variables")
}

// compileParts compiles a valid script that has too many names as several
// scripts of size bytes or more, cut between top-level statements. Every var and
// function is declared before the first part runs, as in one script. Two things
// differ: "use strict" holds for the first part only, and a function is set
// again when its part starts.
func compileParts(js *quickjs.VM, text string, size int) ([][]byte, error) {
	declaration := regexp.MustCompile(`[;}\n]\s*(?:var|let|const|function)\s`)
	deadline := time.Now().Add(compileTimeout)
	var declare, run [][]byte
	for start, end := 0, 0; start < len(text); {
		end = min(end+size, len(text))
		if at := declaration.FindStringIndex(text[end:]); at != nil {
			end += at[0] + 1
		} else {
			end = len(text)
		}
		// What compiles cannot be continued by a declaration, so the compiler is
		// the judge of the cut. A stray @ compiles only inside a comment.
		if _, err := js.Compile(text[start:end]+"@", quickjs.EvalGlobal); err == nil && end < len(text) {
			continue
		}
		source := strings.Repeat("\n", strings.Count(text[:start], "\n")) + text[start:end]
		part, err := js.Compile(source, quickjs.EvalGlobal)
		switch {
		case tooManyNames(err):
			return nil, errors.New("one statement has more than 65,534 global names; divide it into several")
		case err != nil && (end == len(text) || time.Now().After(deadline)):
			return nil, err
		case err != nil:
			continue
		}
		quoted, _ := json.Marshal("throw 0;\n" + text[start:end]) // a string always marshals
		hoist, err := js.Compile(fmt.Sprintf("try { (0, eval)(%s) } catch {}", quoted), quickjs.EvalGlobal)
		if err != nil {
			return nil, err
		}
		declare, run, start = append(declare, hoist), append(run, part), end
	}
	return append(declare, run...), nil
}
