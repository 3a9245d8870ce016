package pac

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"modernc.org/quickjs"
)

// maxAnswer bounds the length of a script's answer.
const maxAnswer = 64 << 10

// A vm is one running copy of a script. It serves one goroutine at a time.
type vm struct {
	id    int // counts up in order of creation
	prog  *program
	world *world
	js    *quickjs.VM // nil until started
	entry quickjs.Value
	// sound means that the VM may be used again: it has started, and has not
	// been stopped halfway through a statement.
	sound     bool
	idleSince time.Time

	// The rest describes the current call.
	started time.Time
	yield   func() // lets another call start, since this one will take a while
	alerts  int
}

// run calls f, first starting v if it is new.
func (v *vm) run(f func(*vm) (string, error)) (string, error) {
	if v.js == nil {
		if err := v.start(); err != nil {
			return "", err
		}
	}
	return f(v)
}

// start runs the helpers and the script's top-level code.
func (v *vm) start() (err error) {
	if v.js, err = quickjs.NewVM(); err != nil {
		return scriptError(err)
	}
	v.js.SetMemoryLimit(v.prog.memoryLimit)
	if err := v.js.RegisterHostFunc("__pacNative", v.native); err != nil {
		return scriptError(err)
	}
	// Code given to eval has another file name, so an error inside a helper names the script's line.
	if v.entry, err = v.js.CallValue("eval", helpersJS); err != nil {
		return scriptError(err)
	}
	if _, err := v.js.Call("eval", regexpJS); err != nil {
		return scriptError(err)
	}
	v.begin()
	for _, part := range v.prog.parts {
		last, err := v.js.EvalBytecodeValue(part)
		if err != nil {
			return v.failure(err)
		}
		last.Free()
	}
	if _, err := v.entry.Call(quickjs.UndefinedValue); err != nil {
		return v.failure(err)
	}
	v.sound = true
	return nil
}

// begin starts the time and the count of alerts that one call is allowed.
func (v *vm) begin() {
	v.started, v.alerts = time.Now(), 0
	_ = v.js.SetEvalTimeout(v.world.Timeout) // cannot fail
}

func (v *vm) findProxy(url, host string) (string, error) {
	v.begin()
	result, err := v.entry.Call(quickjs.UndefinedValue, url, host)
	if err != nil {
		return "", v.failure(err)
	}
	raw, _ := result.(string)
	if len(raw) > maxAnswer {
		return "", &Error{Message: fmt.Sprintf("FindProxyForURL returned more than %d KB", maxAnswer>>10)}
	}
	return raw, nil
}

func (v *vm) close() {
	if v.js == nil {
		return
	}
	if v.entry.VM() != nil {
		v.entry.Free()
	}
	_ = v.js.Close()
}

// failure describes an exception, and retires the VM if a limit caused it.
func (v *vm) failure(err error) error {
	e := scriptError(err)
	switch {
	case time.Since(v.started) >= v.world.Timeout:
		e.Message, v.sound = tooLong(v.world.Timeout), false
	// With no memory left for an error, QuickJS throws null.
	case strings.HasPrefix(e.Message, "InternalError: out of memory"), e.Message == "null":
		e.Message, v.sound = fmt.Sprintf("the script was stopped at its memory limit of %d MB", v.prog.memoryLimit>>20), false
	}
	return e
}

func tooLong(limit time.Duration) string {
	return fmt.Sprintf("the script was stopped after running for %v", limit.Round(time.Second/10))
}

func scriptError(err error) *Error {
	e := &Error{Message: printable(err.Error())}
	if js, ok := errors.AsType[*quickjs.Error](err); ok {
		e.Line = scriptLine(js.Stack)
	}
	return e
}

// scriptLine returns the line of the innermost frame that is the script's own.
func scriptLine(stack string) int {
	for frame := range strings.Lines(stack) {
		if _, position, ok := strings.Cut(frame, "<eval>:"); ok {
			digits, _, _ := strings.Cut(strings.TrimRight(position, ")\n"), ":")
			if line, _ := strconv.Atoi(digits); line > 0 {
				return line
			}
		}
	}
	return 0
}

// await runs f on a goroutine of its own and waits at most limit for it. QuickJS
// checks its own deadline only between instructions, not while compiling or
// inside a built-in function, and a fault in it must not end the process.
func await[T any](ctx context.Context, limit time.Duration, f func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		debug.SetPanicOnFault(true)
		var r result
		defer func() {
			if p := recover(); p != nil {
				r.err = &Error{Message: fmt.Sprintf("the JavaScript engine failed: %v", p)}
			}
			done <- r
		}()
		r.value, r.err = f()
	}()
	var zero T
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(limit):
		return zero, &Error{Message: tooLong(limit)}
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
