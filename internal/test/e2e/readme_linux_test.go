package e2e

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// commandBlock matches a block of Markdown that is for the reader to run.
var commandBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// The recipes name fixed hosts and ports, so they run on a network of their own, which has only loopback.
func TestReadmeRecipes(t *testing.T) {
	t.Parallel()
	testnet.Program(t, "curl")
	if !isOnOwnNetwork(t) {
		return
	}
	w := newWeb(t)
	hosts := testnet.ProxyOptions{Hosts: []string{"example.com", "www.example.com"}}
	office := testnet.NewProxy(t, hosts)
	forward(t, "80", testnet.NewSite(t, testnet.Content("text/plain", testnet.Routes{"*": office.Hop}.PAC())).Addr)
	forward(t, "443", w.secure.Addr)
	forward(t, "7890", testnet.NewProxy(t, hosts).Addr)
	forward(t, "10808", testnet.NewSOCKS5Proxy(t, hosts).Addr)
	root, err := os.ReadFile(w.ca.File)
	if err != nil {
		t.Fatal(err)
	}

	for name, want := range map[string]int{"README.md": 4, "README.zh-CN.md": 4} {
		recipes := 0
		for _, block := range commandBlock.FindAllStringSubmatch(readProject(t, name), -1) {
			recipe := block[1]
			if strings.HasPrefix(recipe, "go ") { // see TestReadmeFirstCommand
				continue
			}
			recipes++
			u := testnet.NewUser(t)
			u.Plain = true
			u.Setenv("PATH", filepath.Dir(u.Command().Path)+":/usr/bin:/bin")
			u.Setenv("XDG_CACHE_HOME", u.WriteFile("not a folder", "")) // so that no time goes on the PDF reader
			u.DNS.Offer("wpad.corp.example")
			// The network gives the user only what the recipe does not name.
			if file := u.WriteFile("corp-root.pem", string(root)); !strings.Contains(recipe, "--ca-file") {
				u.Setenv("SSL_CERT_FILE", file)
			}
			if !strings.Contains(recipe, "--proxy") && !strings.Contains(recipe, "--pac") {
				setKDE(u, "ProxyType=2\nProxy Config Script=http://wpad.corp.example/proxy.pac")
			}

			visits := len(w.secure.Visits("/"))
			got := testnet.Run(t, u.Other("sh", "-ec", recipe))
			wantExit(t, got, 0)
			if strings.Contains(recipe, "pacfetch install") {
				wantWords(t, got.Stdout, "\nhealthy\n")
			}
			if strings.Contains(recipe, "https://example.com/") && len(w.secure.Visits("/")) == visits {
				t.Errorf("the recipe did not reach the site: %v", got)
			}
		}
		if recipes != want {
			t.Errorf("%s has %d recipes, want %d", name, recipes, want)
		}
	}
}

func TestReadmeFirstCommand(t *testing.T) {
	t.Parallel()
	first, _, _ := strings.Cut(commandBlock.FindStringSubmatch(readProject(t, "README.md"))[1], "\n")
	cmd := exec.Command("sh", "-c", first)
	cmd.Dir, cmd.Env = testnet.Root(t), append(os.Environ(), "CGO_ENABLED=0") // as the tests' binary is compiled
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v", first, err)
	}
	wantWords(t, string(out), "**north pier**")
}

// isOnOwnNetwork reports whether t is in a network namespace. If not, it runs t in one.
func isOnOwnNetwork(t *testing.T) bool {
	const inside = "PACFETCH_TEST_OWN_NETWORK"
	if os.Getenv(inside) != "" {
		return true
	}
	bwrap := func(args ...string) *exec.Cmd {
		return exec.Command(testnet.Program(t, "bwrap"), append([]string{
			"--dev-bind", "/", "/", "--die-with-parent", "--unshare-user", "--unshare-net",
			"--cap-add", "CAP_NET_BIND_SERVICE", "--setenv", inside, "1",
		}, args...)...)
	}
	if out, err := bwrap("true").CombinedOutput(); err != nil {
		testnet.Missing(t, "a network namespace: "+string(out))
	}
	if out, err := bwrap(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// forward passes the connections to a fixed port on to addr.
func forward(t *testing.T, port, addr string) {
	ln, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ln.Close() })
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either end may leave
		to.Close()
	}
	go func() {
		for near, err := ln.Accept(); err == nil; near, err = ln.Accept() {
			if far, err := net.Dial("tcp", addr); err == nil {
				go pass(near, far)
				go pass(far, near)
			}
		}
	}()
}
