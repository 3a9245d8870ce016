package driver

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
)

// outliveParent lets a keeper do its work after pacfetch is killed.
func outliveParent(cmd *exec.Cmd) { cmd.SysProcAttr.Pdeathsig = 0 }

// processesWith returns the processes that have variable in their environment or flag in their arguments.
func processesWith(variable, flag string) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		holds := func(file, text string) bool {
			data, _ := os.ReadFile("/proc/" + entry.Name() + "/" + file)
			return bytes.Contains(data, []byte(text))
		}
		if holds("environ", variable+"\x00") || holds("cmdline", flag) {
			pids = append(pids, pid)
		}
	}
	return pids
}
