package testnet

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Children returns the ids of the process's children, zombies included.
func (p *Process) Children() []int {
	var children []int
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range stats {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		if _, parent := stat(pid); parent == p.PID() {
			children = append(children, pid)
		}
	}
	return children
}

// Running reports whether the process pid exists and is not a zombie.
func Running(pid int) bool {
	state, _ := stat(pid)
	return state != "" && state != "Z"
}

// stat returns zeros for a process that is gone.
func stat(pid int) (state string, parent int) {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	text := string(data)
	if _, err := fmt.Sscan(text[strings.LastIndex(text, ")")+1:], &state, &parent); err != nil {
		return "", 0
	}
	return state, parent
}

// Sockets returns the number of sockets that the process has open.
func (p *Process) Sockets() int {
	n := 0
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.PID()))
	for _, fd := range descriptors {
		if target, _ := os.Readlink(fd); strings.HasPrefix(target, "socket:") {
			n++
		}
	}
	return n
}

// Goroutines ends a Go program with SIGQUIT, and returns the stacks of the
// goroutines that it, and not the runtime, had started.
func (p *Process) Goroutines() []string {
	p.t.Helper()
	p.Signal(syscall.SIGQUIT)
	p.Wait()
	var stacks []string
	for stack := range strings.SplitSeq(p.Stderr.String(), "\n\n") {
		if strings.Contains(stack, "\ncreated by ") && !strings.Contains(stack, "\ncreated by runtime.") {
			stacks = append(stacks, stack)
		}
	}
	p.Stderr.Reset() // or a failed test would log the whole dump
	return stacks
}
