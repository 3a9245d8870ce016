package testnet

import (
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// These tests check the rig with curl, so that a failure elsewhere is the product's.

// curl returns the status of a fetch, after that of its CONNECT: "200 200".
func curl(t *testing.T, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command(Program(t, "curl"), append([]string{"-q", "-s", "-w", "\n%{http_connect} %{http_code}"}, args...)...)
	cmd.Env = append([]string{}, env...)
	out := Run(t, cmd).Stdout
	return out[strings.LastIndex(out, "\n")+1:]
}

func TestProxies(t *testing.T) {
	t.Parallel()
	ca, page := NewCA(t), HTML(Article("Tides", ""))
	plain, secure := NewSite(t, page), NewTLSSite(t, ca, page)
	const password = "p@ss:w%rd"
	hosts, ports := []string{"a.test"}, []int{secure.Port}
	toy := ProxyOptions{Hosts: hosts, User: "u", Password: password}
	for name, start := range map[string]func(*testing.T) string{
		"http":   func(t *testing.T) string { return "http://" + NewProxy(t, toy).Addr },
		"https":  func(t *testing.T) string { return "https://" + NewHTTPSProxy(t, ca, toy).Addr },
		"socks4": func(t *testing.T) string { return "socks4a://" + NewSOCKS4Proxy(t, ProxyOptions{Hosts: hosts}).Addr },
		"socks5": func(t *testing.T) string { return "socks5h://" + NewSOCKS5Proxy(t, toy).Addr },
		"microsocks": func(t *testing.T) string {
			return "socks5h://" + StartMicrosocks(t, DaemonOptions{hosts, "u", password}).Addr
		},
		"tinyproxy": func(t *testing.T) string { return "http://" + StartTinyproxy(t, DaemonOptions{Hosts: hosts}).Addr },
		"squid": func(t *testing.T) string {
			return "http://" + StartSquid(t, SquidOptions{Hosts: hosts, SSLPorts: ports, User: "u", Password: password}).Addr
		},
		"squid-https": func(t *testing.T) string {
			return "https://" + StartSquid(t, SquidOptions{Hosts: hosts, SSLPorts: ports, TLS: ca}).Addr
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flags := []string{"-x", start(t), "-U", "u:" + password, "--cacert", ca.File, "--proxy-cacert", ca.File}
			for _, site := range []*Site{plain, secure} {
				for host, want := range map[string]bool{"a.test": true, "b.test": false} {
					url := site.URL(host, "/")
					if got := curl(t, nil, append(flags, url)...); strings.HasSuffix(got, " 200") != want {
						t.Errorf("curl %s: statuses %q, want success %v", url, got, want)
					}
				}
			}
		})
	}
}

func TestSquidRules(t *testing.T) {
	t.Parallel()
	site, kdc := NewSite(t, HTML("ok")), StartKDC(t)
	squid := StartSquid(t, SquidOptions{
		Hosts: []string{"a.test"}, Deny: []string{"denied.test"}, User: "u", Password: "p", NTLM: true, KDC: kdc,
	})
	env := slices.Concat(HostsEnv(t, KerberosProxyHost), kdc.Login(t))
	for _, tt := range []struct{ host, flags, want string }{
		{"a.test", "-U u:p", "000 200"},
		{"a.test", "-U u:wrong", "000 407"},
		{"a.test", "-U u:p --proxytunnel", "403 000"},
		{"denied.test", "-U u:p", "000 403"},
		{"unknown.test", "-U u:p", "000 503"},
		{"a.test", `-U CORP\u:p --proxy-ntlm`, "000 200"},
		{"a.test", "-U : --proxy-negotiate", "000 200"},
	} {
		args := append(strings.Fields(tt.flags), "-x", squid.Addr, site.URL(tt.host, "/"+tt.flags[len(tt.flags)-3:]))
		if got := curl(t, env, args...); got != tt.want {
			t.Errorf("curl %q: statuses %q, want %q", args, got, tt.want)
		}
	}
	if got := squid.WaitLog(t, "200", "/ate"); got.User != KerberosUser {
		t.Errorf("Squid logged %+v, want the user %s", got, KerberosUser)
	}
}

func TestDNS(t *testing.T) {
	t.Parallel()
	dns := NewDNS(t)
	for host, want := range map[string]bool{"direct.test": true, "a.direct.test": true, "indirect.test": false} {
		addrs, err := dns.Resolver().LookupHost(t.Context(), host)
		if slices.Equal(addrs, []string{"127.0.0.1"}) != want || !dns.Asked(host) {
			t.Errorf("LookupHost(%q) = %v, %v; want found %v", host, addrs, err, want)
		}
	}
}

func TestDeadAddr(t *testing.T) {
	t.Parallel()
	addr := DeadAddr(t)
	if listening(addr) {
		t.Errorf("%s accepts connections", addr)
	}
	if ln, err := net.Listen("tcp", addr); err == nil {
		ln.Close()
		t.Errorf("%s is free for another test to take", addr)
	}
}
