package cli

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"pacfetch/internal/child"
	"pacfetch/internal/relay"
)

// The exit codes that shells give.
const (
	exitCannotRun exitCode = 126
	exitNotFound  exitCode = 127
	exitSignalled exitCode = 128
)

func (a *app) execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "exec [flags] -- COMMAND [ARG...]",
		Short:   "Run a program with its connections routed as the PAC says",
		Example: "  pacfetch exec -- git clone https://example.com/project.git",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.exec(args) },
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func (a *app) exec(args []string) error {
	router, proxy, err := a.startRelay(oneShot, relay.Options{AdmitOwner: true})
	if err != nil {
		return err
	}
	defer router.Close()
	defer proxy.Close()
	dir, err := os.MkdirTemp("", "pacfetch-exec-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd := child.Foreground(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env, err = execEnv(router, proxy.URL(), dir)
	if err != nil {
		return err
	}
	return runForwardingSignals(cmd)
}

func runForwardingSignals(cmd *exec.Cmd) error {
	signals := make(chan os.Signal, 8)
	// Catching a signal that nohup has set aside would expose the child to it.
	signal.Notify(signals, slices.DeleteFunc(forwardedSignals(), signal.Ignored)...)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		note(err.Error())
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return exitNotFound
		}
		return exitCannotRun
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case sig := <-signals:
			if !terminalSent(sig) {
				_ = cmd.Process.Signal(sig)
			}
		case err := <-done:
			return exitOf(err)
		}
	}
}

func exitOf(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitSignalled + exitCode(status.Signal())
	}
	return exitCode(exit.ExitCode())
}
