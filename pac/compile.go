package pac

import (
	"bytes"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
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
	helpers     string // source
	script      []byte // bytecode
	memoryLimit uintptr
	// stateless means that no call can affect a later one.
	stateless bool
	// ignoresURL means that the answer cannot depend on the first argument.
	ignoresURL bool
	rules      []*ruleSet
}

// decode returns source as UTF-8.
func decode(source []byte) (string, error) {
	if len(source) > MaxSize {
		return "", &Error{Message: fmt.Sprintf("the script is larger than the limit of %d MB", MaxSize>>20)}
	}
	text := textfile.Decode(source)
	if !utf8.Valid(text) {
		text, _ = charmap.ISO8859_1.NewDecoder().Bytes(text) // every byte is valid
	}
	// Embedded servers send a C string's terminator, and DOS tools append Ctrl-Z.
	text = bytes.TrimRight(text, "\x00\x1a")
	switch head := bytes.TrimSpace(text); {
	case len(head) == 0:
		return "", &Error{Message: "the script is empty"}
	case head[0] == '<' && !bytes.HasPrefix(head, []byte("<!--")):
		return "", &Error{Message: "this is an HTML page, such as a sign-in or error page, not a PAC script"}
	}
	// QuickJS counts only \n as a line.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

func compile(text string) (*program, error) {
	ts := tokenize(text)
	prog := &program{helpers: helperSource(text), memoryLimit: uintptr(64<<20 + 32*len(text)), stateless: isStateless(ts)}
	prog.ignoresURL = prog.stateless && ignoresURL(ts)
	if prog.stateless {
		if indexed := indexScans(text, ts); indexed != text {
			text, ts = indexed, tokenize(indexed)
		}
	}
	text, prog.rules = indexRules(text, ts)
	// The compiler's garbage, many times the size of its output, goes with this VM.
	js, err := quickjs.NewVM()
	if err != nil {
		return nil, scriptError(err)
	}
	defer js.Close()
	js.SetMaxStackSize(parserDepth)
	if prog.script, err = js.Compile(text, quickjs.EvalGlobal); err != nil {
		return nil, scriptError(err)
	}
	return prog, nil
}
