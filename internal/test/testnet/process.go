package testnet

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// A Process is a program running in the background. It and its process group
// are killed when the test ends, and its output is logged if the test failed.
type Process struct {
	Stdout, Stderr Buffer // filled unless the command had its own

	t    testing.TB
	cmd  *exec.Cmd
	done chan struct{}
	kill sync.Once
}

// Start starts cmd.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := start(t, cmd)
	t.Cleanup(func() {
		if out := p.Stdout.String() + p.Stderr.String(); t.Failed() && out != "" {
			t.Logf("%s printed:\n%s", filepath.Base(cmd.Path), out[max(0, len(out)-2000):])
		}
	})
	return p
}

func start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.Stderr
	}
	cmd.WaitDelay = 5 * time.Second
	isolate(cmd)
	check(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // Wait reports the exit code
		close(p.done)
	}()
	t.Cleanup(p.Kill)
	return p
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends sig to the process alone.
func (p *Process) Signal(sig os.Signal) {
	p.t.Helper()
	check(p.t, p.cmd.Process.Signal(sig))
}

// Kill ends the process and its group without warning.
func (p *Process) Kill() {
	p.kill.Do(func() {
		// Once the process is gone, its id may be another's.
		if !p.Exited() {
			killGroup(p.cmd.Process)
		}
		<-p.done
	})
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end and returns its exit code, or -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(2 * Patience):
		p.t.Fatalf("%v did not end; its stderr:\n%s", p.cmd, &p.Stderr)
	}
	return p.cmd.ProcessState.ExitCode()
}

// WaitListening waits until addr accepts connections.
func (p *Process) WaitListening(addr string) {
	p.t.Helper()
	if !poll(func() bool { return p.Exited() || listening(addr) }) || p.Exited() {
		p.t.Fatalf("%v is not listening on %s; its stderr:\n%s", p.cmd, addr, &p.Stderr)
	}
}

// A Buffer collects output, and may be read while it is written.
type Buffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// Reset empties the buffer.
func (b *Buffer) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.buf.Reset()
}
