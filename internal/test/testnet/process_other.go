//go:build !linux

package testnet

import (
	"os"
	"os/exec"
	"testing"
)

func isolate(*exec.Cmd) {}

func killGroup(p *os.Process) {
	_ = p.Kill() // it may just have ended
}

func dropRoot(testing.TB, *exec.Cmd, string) {}
