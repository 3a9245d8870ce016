//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// writeSecret starts a shell that removes dir when its standard input closes.
// That happens at release, and also if pacfetch is killed.
func writeSecret(dir, path string, data []byte) (release func(), err error) {
	keeper := exec.Command("/bin/sh", "-c", `read -r _; rm -rf "$0"`, dir)
	keeper.Env = []string{"PATH=/usr/bin:/bin"}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the way of a signal to pacfetch's group
	lifeline, err := keeper.StdinPipe()
	if err == nil {
		err = keeper.Start()
	}
	if err != nil {
		return func() {}, err
	}
	return func() {
		_ = lifeline.Close()
		_ = keeper.Wait()
	}, os.WriteFile(path, data, 0o600)
}
