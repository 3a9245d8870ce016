package testnet

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// SquidOptions configure Squid. The schemes of authentication may be combined.
type SquidOptions struct {
	Hosts    []string // the names that it resolves; others get its DNS failure page
	SSLPorts []int    // where CONNECT may go besides 443, under the stock rule
	Deny     []string // hosts that it refuses with 403
	// DenyInfo gives hosts that it refuses in another way, each with the argument
	// of its deny_info rule, such as "302:http://filter.test/notice".
	DenyInfo map[string]string

	User, Password string // if User is set, it offers Basic
	NTLM           bool   // it offers NTLM
	NegotiateNTLM  bool   // it offers Negotiate, and takes NTLM inside it
	// NTLMPassword is what NTLM must prove, for any user. If it is empty, Squid's own helper checks only the handshake.
	NTLMPassword string
	KDC          *KDC // if set, it offers Negotiate, and Addr has the name KerberosProxyHost

	TLS   *CA    // if set, it is an HTTPS proxy
	Extra string // more lines of squid.conf, put before the access rules
}

// A Squid is a running Squid.
type Squid struct {
	*Process
	Addr string
	Hop  string // as a PAC names it

	dir string
}

// StartSquid starts Squid, with no cache.
func StartSquid(t testing.TB, opts SquidOptions) *Squid {
	t.Helper()
	program, port := Program(t, "squid"), FreePort(t)
	s := &Squid{Addr: loopback(port), dir: tempDir(t)}
	if opts.KDC != nil {
		s.Addr = fmt.Sprintf("%s:%d", KerberosProxyHost, port)
	}
	s.Hop = "PROXY " + s.Addr
	listen := "http_port " + loopback(port)
	if opts.TLS != nil {
		cert, key := opts.TLS.PEM(t, "127.0.0.1", KerberosProxyHost)
		s.Hop = "HTTPS " + s.Addr
		listen = fmt.Sprintf("https_port %s tls-cert=%s tls-key=%s", loopback(port),
			WriteFile(t, s.dir, "cert.pem", cert), WriteFile(t, s.dir, "key.pem", key))
	}
	config := fmt.Sprintf(squidBase, listen, s.dir, hostsFile(t, s.dir, opts.Hosts)) +
		opts.Extra + "\n" + squidRules(opts, squidAuth(t, s.dir, opts))

	// Squids of one name would share their memory segments.
	name := "testnet" + rand.Text()[:12]
	t.Cleanup(func() {
		segments, _ := filepath.Glob("/dev/shm/" + name + "-*")
		for _, file := range segments {
			os.Remove(file)
		}
	})
	cmd := exec.Command(program, "-N", "-n", name, "-f", WriteFile(t, s.dir, "squid.conf", config))
	cmd.Dir, cmd.Env = s.dir, []string{}
	if opts.KDC != nil {
		cmd.Env = []string{"KRB5_CONFIG=" + WriteFile(t, s.dir, "krb5.conf", opts.KDC.config)}
	}
	dropRoot(t, cmd, s.dir)
	s.Process = Start(t, cmd)
	t.Cleanup(func() {
		if t.Failed() {
			log := s.Log()
			t.Logf("the end of the access log of %s: %v", s.Hop, log[max(0, len(log)-20):])
		}
	})
	s.WaitListening(loopback(port))
	return s
}

const squidBase = `%s
visible_hostname squid.test
pid_filename none
pinger_enable off
max_filedescriptors 4096
cache deny all
cache_mem 0 MB
cache_log /dev/null
logformat brief %%>Hs %%rm %%ru %%[un
access_log stdio:%s/access.log brief
strip_query_terms off
hosts_file %s
dns_nameservers 127.0.0.1
`

// squidAuth returns the lines that set up authentication, strongest scheme first.
func squidAuth(t testing.TB, dir string, opts SquidOptions) string {
	t.Helper()
	var b strings.Builder
	scheme := func(name, helper string) {
		fmt.Fprintf(&b, "auth_param %[1]s program %s\nauth_param %[1]s children 20 startup=1 idle=1 queue-size=200\n", name, helper)
	}
	var kerberos, ntlm string
	if opts.KDC != nil || opts.NegotiateNTLM {
		kerberos = Program(t, "negotiate_kerberos_auth") + " -s GSS_C_NO_NAME -t none"
	}
	if opts.KDC != nil {
		keytab, err := os.ReadFile(opts.KDC.Keytab)
		check(t, err)
		kerberos += " -k " + WriteFile(t, dir, "proxy.keytab", string(keytab))
	}
	if opts.NTLM || opts.NegotiateNTLM {
		ntlm = ntlmHelper(t, dir, opts.NTLMPassword)
	}
	if opts.NegotiateNTLM {
		scheme("negotiate", Program(t, "negotiate_wrapper_auth")+" --ntlm "+ntlm+" --kerberos "+kerberos)
	} else if opts.KDC != nil {
		scheme("negotiate", kerberos)
	}
	if opts.NTLM {
		scheme("ntlm", ntlm)
	}
	if opts.User != "" {
		scheme("basic", Program(t, "basic_ncsa_auth")+" "+WriteFile(t, dir, "passwords", opts.User+":"+hashPassword(t, opts.Password)+"\n"))
	}
	return b.String()
}

// ntlmHelper returns the command that checks NTLM logins for the Squid in dir.
func ntlmHelper(t testing.TB, dir, password string) string {
	t.Helper()
	if password == "" {
		return Program(t, "ntlm_fake_auth")
	}
	program, err := ntlmHelperProgram()
	check(t, err)
	path := filepath.Join(dir, "ntlm-helper") // Squid's user may not read the module's folder
	check(t, os.WriteFile(path, program, 0o755))
	return path + " " + WriteFile(t, dir, ntlmPasswordFile, password)
}

const ntlmPasswordFile = "ntlm-password"

// ChangePassword replaces SquidOptions.NTLMPassword.
func (s *Squid) ChangePassword(t testing.TB, password string) {
	t.Helper()
	WriteFile(t, s.dir, ntlmPasswordFile, password)
}

// FailedLogons counts the wrong passwords that NTLM has been given.
func (s *Squid) FailedLogons() int {
	marks, _ := os.ReadFile(filepath.Join(s.dir, ntlmPasswordFile+".failures")) // absent until there is one
	return len(marks)
}

var ntlmHelperProgram = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "tn")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "helper")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "pacfetch/internal/test/testnet/ntlm/squidhelper")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build: %w\n%s", err, out)
	}
	return os.ReadFile(path)
})

func squidRules(opts SquidOptions, auth string) string {
	var b strings.Builder
	for _, port := range append([]int{443}, opts.SSLPorts...) {
		fmt.Fprintf(&b, "acl SSL_ports port %d\n", port)
	}
	b.WriteString("http_access deny CONNECT !SSL_ports\n")
	if auth != "" {
		b.WriteString(auth + "acl users proxy_auth REQUIRED\nhttp_access deny !users\n")
	}
	for _, host := range opts.Deny {
		fmt.Fprintf(&b, "acl denied dstdomain -n %s\nhttp_access deny denied\n", host)
	}
	noticed := slices.Sorted(maps.Keys(opts.DenyInfo))
	for i, host := range noticed {
		fmt.Fprintf(&b, "acl noticed%[1]d dstdomain -n %s\ndeny_info %s noticed%[1]d\nhttp_access deny noticed%[1]d\n", i, host, opts.DenyInfo[host])
	}
	// Squid cannot be given a name server's port, so a rule stands in for the failed lookup.
	for _, host := range slices.Concat([]string{"127.0.0.1"}, opts.Hosts, opts.Deny, noticed) {
		fmt.Fprintf(&b, "acl known dstdomain -n %s\n", host)
	}
	return b.String() + squidUnknownHosts
}

const squidUnknownHosts = `deny_info 503:ERR_DNS_FAIL known
reply_header_access X-Squid-Error deny !known
reply_header_replace X-Squid-Error ERR_DNS_FAIL 0
http_access deny !known
http_access allow all
`

func hostsFile(t testing.TB, dir string, hosts []string) string {
	t.Helper()
	var b strings.Builder
	for _, host := range append([]string{"localhost"}, hosts...) {
		fmt.Fprintf(&b, "127.0.0.1 %s\n", host)
	}
	return WriteFile(t, dir, "hosts", b.String())
}

// An Access is a line of Squid's access log.
type Access struct {
	Status string
	Method string
	URL    string // host:port for CONNECT
	User   string // "-" if none
}

// Log returns the access log. Squid logs a request once it has ended, and so
// a tunnel once it is closed: see [Squid.WaitLog].
func (s *Squid) Log() []Access {
	data, _ := os.ReadFile(filepath.Join(s.dir, "access.log")) // absent if Squid never started
	var log []Access
	for line := range strings.Lines(string(data)) {
		if f := strings.Fields(line); len(f) == 4 && !strings.HasPrefix(f[2], "error:") {
			log = append(log, Access{f[0], f[1], f[2], f[3]})
		}
	}
	return log
}

// WaitLog waits for a log line with the given status whose URL contains text, and returns it.
func (s *Squid) WaitLog(t testing.TB, status, text string) Access {
	t.Helper()
	var found Access
	Eventually(t, fmt.Sprintf("Squid to log status %s for %s", status, text), func() bool {
		return slices.ContainsFunc(s.Log(), func(a Access) bool {
			found = a
			return a.Status == status && strings.Contains(a.URL, text)
		})
	})
	return found
}

func hashPassword(t testing.TB, password string) string {
	t.Helper()
	cmd := exec.Command(Program(t, "openssl"), "passwd", "-apr1", "-stdin")
	cmd.Stdin = strings.NewReader(password + "\n")
	hash, err := cmd.Output()
	check(t, err)
	return strings.TrimSpace(string(hash))
}
