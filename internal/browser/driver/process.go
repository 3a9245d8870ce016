package driver

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"pacfetch/internal/child"
	"pacfetch/internal/textfile"
	"pacfetch/proxyenv"
)

// dirVariable names a browser's folder in the environment of its processes, and so marks them as ours.
const dirVariable = "PACFETCH_BROWSER_DIR"

// A Runner starts the processes of one browser.
type Runner struct {
	host Host
	dir  string
	env  []string
}

// NewRunner builds the environment from an allow-list, since the programs
// would obey the user's proxy variables and their own settings over ours.
func NewRunner(h Host, environ []string, dir, program string, env ...string) Runner {
	// A script's interpreter is often beside it, and MCP clients often give no useful PATH.
	const separator = string(os.PathListSeparator)
	path := strings.Trim(child.Getenv(environ, "PATH")+separator+filepath.Dir(program), separator)
	base := append(proxyenv.Child(environ, nil),
		"PATH="+path, dirVariable+"="+dir, "TMPDIR="+dir, "TMP="+dir, "TEMP="+dir, "XDG_CONFIG_HOME="+dir)
	return Runner{host: h, dir: dir, env: append(base, env...)}
}

// Command returns a command that runs in the browser's environment and sandbox.
func (r Runner) Command(ctx context.Context, argv ...string) *exec.Cmd {
	if r.host.Sandbox != nil {
		argv = r.host.Sandbox(argv, []string{r.dir})
	}
	return child.Command(ctx, r.env, argv[0], argv[1:]...)
}

// A Process is the command that lives as long as a browser does.
type Process struct {
	dir, log string
	cancel   context.CancelFunc
	exited   chan struct{}
}

const maxLogTail = 64 << 10

// Keep starts argv under keeper, which ends it if pacfetch dies. adjust, which may
// be nil, can change the command first. Its standard output is dropped: camofox logs the addresses it visits.
func (r Runner) Keep(keeper string, argv []string, adjust func(*exec.Cmd) error) (*Process, error) {
	ctx, cancel := context.WithCancel(context.Background())
	cmd := r.Command(ctx, kept(keeper, argv)...)
	outliveParent(cmd)
	log, err := os.CreateTemp(r.dir, "start-*.log")
	if err != nil {
		cancel()
		return nil, err
	}
	defer log.Close()
	cmd.Stderr = log
	if adjust != nil {
		err = adjust(cmd)
	}
	if err == nil {
		_, err = cmd.StdinPipe() // cmd holds it open, and the keeper waits for it to close
	}
	var wait func() error
	if err == nil {
		wait, err = child.Start(cmd)
	}
	if err != nil {
		cancel()
		return nil, err
	}
	p := &Process{dir: r.dir, log: log.Name(), cancel: cancel, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		holdUntil(ctx, keeper)
		_ = wait()
	}()
	return p, nil
}

// HasExited reports whether the command has ended.
func (p *Process) HasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Log returns what the process has written to its standard error, unless that is very much.
func (p *Process) Log() string {
	text, _ := textfile.ReadRaw(p.log, maxLogTail)
	return string(text)
}

// Complaint returns the most telling line of what the process wrote to its standard error.
func (p *Process) Complaint() string {
	last := "it gave no reason"
	for line := range strings.Lines(p.Log()) {
		line = strings.TrimSpace(line)
		if strings.Contains(strings.ToLower(line), "error:") {
			return line
		}
		last = cmp.Or(line, last)
	}
	return last
}

// Kill ends the process and all that it started, in whatever process group.
func (p *Process) Kill() {
	p.cancel()
	_ = PollFor(context.Background(), 5*time.Second, func() (bool, error) { return killStrays(p.dir) == 0, nil })
	<-p.exited
}
