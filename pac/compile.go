package pac

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"modernc.org/quickjs"

	"pacfetch/internal/textfile"
)

const (
	// Compiling runs none of the script, and its time grows only with the size.
	compileTimeout = 30 * time.Second
	// The parser recurses once for each "else if". Its frames are small, unlike
	// the interpreter's, which would overflow Go's stack at this depth.
	parserDepth = 100_000
)

// A program is a compiled script, from which any number of VMs can start.
type program struct {
	parts       [][]byte // bytecode to run in order; see compileParts for why there may be several
	memoryLimit uintptr
}

// decode returns source as UTF-8.
func decode(source []byte) (string, error) {
	if len(source) > MaxSize {
		return "", &Error{Message: fmt.Sprintf("the script is larger than the limit of %d MB", MaxSize>>20)}
	}
	// Embedded servers send a C string's terminator, and DOS tools append Ctrl-Z.
	text := bytes.TrimRight(textfile.Decode(source), "\x00\x1a")
	switch head := bytes.TrimSpace(text); {
	case len(head) == 0:
		return "", &Error{Message: "the script is empty"}
	case head[0] == '<' && !bytes.HasPrefix(head, []byte("<!--")):
		return "", &Error{Message: "this is an HTML page, such as a sign-in or error page, not a PAC script"}
	case bytes.Contains(head[:min(2, len(head))], []byte{0}):
		return "", &Error{Message: "the script is not UTF-8, and has no byte order mark; save it as UTF-8"}
	}
	// QuickJS counts only \n as a line, and refuses a string that is not UTF-8.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(string(text), "\ufffd")), nil
}

func compile(text string) (*program, error) {
	// The compiler's garbage, many times the size of its output, goes with this VM.
	js, err := quickjs.NewVM()
	if err != nil {
		return nil, scriptError(err)
	}
	js.SetMaxStackSize(parserDepth)
	whole, err := js.Compile(text, quickjs.EvalGlobal)
	parts := [][]byte{whole}
	if tooManyNames(err) {
		parts, err = compileParts(js, text, partSize)
	}
	_ = js.Close() // not deferred, since a VM that has panicked cannot be freed safely
	if err != nil {
		e := scriptError(err)
		lines := strings.Split(text, "\n")
		if e.Line > 0 && e.Line <= len(lines) && strings.Contains(lines[e.Line-1], "\ufffd") {
			e.Message += " (the line is not UTF-8; save the script as UTF-8)"
		}
		return nil, e
	}
	return &program{parts, uintptr(64<<20 + 32*len(text))}, nil
}
