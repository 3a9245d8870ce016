// Package child finds and runs the programs that pacfetch drives. A child
// runs without a shell, in a process group of its own, and dies with its context.
package child

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
)

const (
	maxStderr = 16 << 10
	// pipeDelay is how long a grandchild may hold the output open after the child has ended.
	pipeDelay = time.Second
)

// Command returns a command that dies, with its descendants, when ctx ends.
// Start it with Start. Its environment is env alone. On Windows it runs the
// program behind an npm shim, and fails to start rather than give args to a batch file.
func Command(ctx context.Context, env []string, path string, args ...string) *exec.Cmd {
	if onWindows {
		if full, err := exec.LookPath(path); err == nil {
			path = full // with the extension that starting it would add
		}
	}
	argv, err := withoutShell(path, args)
	if err != nil {
		argv = []string{path}
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Err = cmp.Or(err, cmd.Err)
	cmd.Env = append([]string{}, env...)
	cmd.WaitDelay = pipeDelay
	isolate(cmd)
	return cmd
}

// Start starts a Command, and returns a function that waits for it and then
// kills whatever it left running.
func Start(cmd *exec.Cmd) (wait func() error, err error) { return StartConfined(cmd, 0) }

// StartConfined is Start for a program that may connect to no TCP port but onlyPort.
// Port 0 confines nothing, and neither does a system without the Landlock of Linux 6.7.
func StartConfined(cmd *exec.Cmd, onlyPort uint16) (wait func() error, err error) {
	// Linux kills a child when the thread that started it ends, so each has a thread to itself while it lives.
	started, ended := make(chan error), make(chan struct{})
	release := sync.OnceFunc(func() { close(ended) })
	go func() {
		runtime.LockOSThread()
		if onlyPort == 0 {
			defer runtime.UnlockOSThread()
		} else {
			confineThread(onlyPort) // for good, so the thread stays locked and ends here
		}
		started <- cmd.Start()
		<-ended
	}()
	if err := <-started; err != nil {
		release()
		return nil, err
	}
	sweep := adopt(cmd.Process)
	return func() error {
		defer release()
		defer sweep()
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			return err
		}
		return nil
	}, nil
}

// Output is what a program printed, and how it ended.
type Output struct {
	Stdout []byte
	Stderr string // its first 16 KB
	Code   int    // -1 if a signal ended it
}

// ErrTooMuchOutput means that a program was stopped for passing its output limit.
var ErrTooMuchOutput = errors.New("too much output")

// Run runs a Command to its end, keeping at most limit bytes of its output. A
// non-zero exit is not an error.
func Run(cmd *exec.Cmd, limit int64) (Output, error) { return RunConfined(cmd, limit, 0) }

// RunConfined is Run for a program that is confined as by StartConfined.
func RunConfined(cmd *exec.Cmd, limit int64, onlyPort uint16) (Output, error) {
	stdout := &capped{limit: limit, full: cmd.Cancel}
	stderr := &capped{limit: maxStderr}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	wait, err := StartConfined(cmd, onlyPort)
	if err != nil {
		return Output{}, err
	}
	err = wait()
	out := Output{Stdout: stdout.buf.Bytes(), Stderr: stderr.buf.String(), Code: cmd.ProcessState.ExitCode()}
	if stdout.overflowed {
		return out, ErrTooMuchOutput
	}
	if _, ok := errors.AsType[*exec.ExitError](err); ok {
		err = nil
	}
	return out, err
}

// Complaint returns the last line of Stderr that is not blank, with the exit status.
func (o Output) Complaint() string {
	text := strings.TrimSpace(o.Stderr)
	status := fmt.Sprintf("exit status %d", o.Code)
	if o.Code < 0 {
		status = "ended by a signal"
	}
	if text == "" {
		return status
	}
	return fmt.Sprintf("%.300q (%s)", text[strings.LastIndexByte(text, '\n')+1:], status)
}

// A capped buffer drops what exceeds its limit.
type capped struct {
	buf        bytes.Buffer
	limit      int64
	full       func() error // called once on overflow; may be nil
	overflowed bool
}

func (c *capped) Write(p []byte) (int, error) {
	room := c.limit - int64(c.buf.Len())
	c.buf.Write(p[:min(int64(len(p)), room)])
	if int64(len(p)) > room && !c.overflowed {
		c.overflowed = true
		if c.full != nil {
			_ = c.full()
		}
	}
	return len(p), nil
}

// Slots bound how many children run at once.
type Slots chan struct{}

// Take waits for a slot, and returns the function that frees it.
func (s Slots) Take(ctx context.Context) (free func(), err error) {
	select {
	case s <- struct{}{}:
		return func() { <-s }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Getenv returns name's value in environ. As in a child that is given environ,
// the last entry counts, and on Windows names ignore case.
func Getenv(environ []string, name string) (value string) {
	for _, entry := range environ {
		n, v, _ := strings.Cut(entry, "=")
		if n == name || runtime.GOOS == "windows" && strings.EqualFold(n, name) {
			value = v
		}
	}
	return value
}
