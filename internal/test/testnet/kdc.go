package testnet

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The names in a KDC's realm.
const (
	KerberosUser      = "user@CORP.TEST"
	KerberosProxyHost = "proxy.direct.test" // has the principal HTTP/proxy.direct.test
)

// A KDC is a running MIT Kerberos key server.
type KDC struct {
	*Process
	ConfigFile string // a krb5.conf for its clients
	Keytab     string // the keys of HTTP/proxy.direct.test
	Addr       string

	dir, config string
}

const krb5Conf = `[libdefaults]
  default_realm = CORP.TEST
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  rdns = false
[realms]
  CORP.TEST = {
    kdc = %s
  }
[domain_realm]
  .test = CORP.TEST
`

const kdcConf = `[kdcdefaults]
  kdc_listen = %[1]s
  kdc_tcp_listen = %[1]s
[realms]
  CORP.TEST = {
    database_name = %[2]s/principals
    key_stash_file = %[2]s/stash
  }
[logging]
  kdc = STDERR
`

// KerberosPassword is that of KerberosUser.
const KerberosPassword = "test-only"

// StartKDC starts a KDC that knows KerberosUser and the proxy.
func StartKDC(t testing.TB) *KDC {
	t.Helper()
	program, addr, dir := Program(t, "krb5kdc"), loopback(FreePort(t)), tempDir(t)
	k := &KDC{dir: dir, config: fmt.Sprintf(krb5Conf, addr), Addr: addr, Keytab: filepath.Join(dir, "proxy.keytab")}
	k.ConfigFile = WriteFile(t, dir, "krb5.conf", k.config)
	WriteFile(t, dir, "kdc.conf", fmt.Sprintf(kdcConf, addr, dir))

	k.run(t, "", "kdb5_util", "create", "-s", "-P", KerberosPassword)
	k.run(t, "", "kadmin.local", "addprinc", "-pw", KerberosPassword, KerberosUser)
	k.run(t, "", "kadmin.local", "addprinc", "-randkey", "HTTP/"+KerberosProxyHost)
	k.run(t, "", "kadmin.local", "ktadd", "-k", k.Keytab, "HTTP/"+KerberosProxyHost)

	cmd := exec.Command(program, "-n")
	cmd.Env = k.env()
	k.Process = Start(t, cmd)
	k.WaitListening(addr)
	return k
}

// Login runs kinit, with any extra flags, and returns the variables
// KRB5_CONFIG and KRB5CCNAME of the logged-in user.
func (k *KDC) Login(t testing.TB, flags ...string) []string {
	t.Helper()
	cache := "FILE:" + filepath.Join(tempDir(t), "tickets")
	k.run(t, KerberosPassword+"\n", "kinit", append(flags, "-c", cache, KerberosUser)...)
	return []string{"KRB5_CONFIG=" + k.ConfigFile, "KRB5CCNAME=" + cache}
}

func (k *KDC) env() []string {
	return []string{"KRB5_CONFIG=" + k.ConfigFile, "KRB5_KDC_PROFILE=" + filepath.Join(k.dir, "kdc.conf")}
}

func (k *KDC) run(t testing.TB, stdin, name string, args ...string) {
	t.Helper()
	cmd := exec.Command(Program(t, name), args...)
	cmd.Env, cmd.Stdin = k.env(), strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
}
