package testnet

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// A Daemon is a running microsocks or tinyproxy. Its Stdout and Stderr hold its log.
type Daemon struct {
	*Process
	Addr string
	Hop  string // as a PAC names it
}

// DaemonOptions configure a Daemon.
type DaemonOptions struct {
	Hosts          []string // the names that it resolves
	User, Password string   // demanded if User is set
}

// StartMicrosocks starts microsocks, which speaks only SOCKS5.
func StartMicrosocks(t testing.TB, opts DaemonOptions) *Daemon {
	t.Helper()
	port := FreePort(t)
	cmd := exec.Command(Program(t, "microsocks"), "-i", "127.0.0.1", "-p", strconv.Itoa(port))
	if opts.User != "" {
		cmd.Args = append(cmd.Args, "-u", opts.User, "-P", opts.Password)
	}
	return startDaemon(t, cmd, "SOCKS5", port, opts.Hosts)
}

// StartTinyproxy starts tinyproxy, which allows CONNECT to any port.
func StartTinyproxy(t testing.TB, opts DaemonOptions) *Daemon {
	t.Helper()
	port := FreePort(t)
	config := fmt.Sprintf("Listen 127.0.0.1\nPort %d\nMaxClients 200\nTimeout 600\nLogLevel Connect\n", port)
	if opts.User != "" {
		config += fmt.Sprintf("BasicAuth %s %s\n", opts.User, opts.Password)
	}
	cmd := exec.Command(Program(t, "tinyproxy"), "-d", "-c", WriteFile(t, tempDir(t), "tinyproxy.conf", config))
	return startDaemon(t, cmd, "PROXY", port, opts.Hosts)
}

func startDaemon(t testing.TB, cmd *exec.Cmd, keyword string, port int, hosts []string) *Daemon {
	t.Helper()
	cmd.Env = HostsEnv(t, hosts...)
	d := &Daemon{Process: Start(t, cmd), Addr: loopback(port), Hop: keyword + " " + loopback(port)}
	d.WaitListening(d.Addr)
	return d
}

// HostsEnv returns the variables under which a program that uses the C library
// resolves hosts to 127.0.0.1, and asks DNS nothing.
func HostsEnv(t testing.TB, hosts ...string) []string {
	t.Helper()
	libraries, _ := filepath.Glob("/usr/lib/*/libnss_wrapper.so")
	if len(libraries) == 0 {
		Missing(t, "the library nss_wrapper")
	}
	return []string{
		"LD_PRELOAD=" + libraries[0],
		"NSS_WRAPPER_HOSTS=" + hostsFile(t, tempDir(t), hosts),
		"RES_OPTIONS=attempts:0", // nss_wrapper passes other names on to the resolver
	}
}
