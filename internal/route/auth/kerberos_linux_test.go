package auth

import (
	"bytes"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"golang.org/x/sys/unix"

	"pacfetch/internal/test/testnet"
)

var boundServer = Server{Host: testnet.KerberosProxyHost, Cert: &x509.Certificate{Raw: []byte("a certificate")}}

// wantTicket checks that token proves the KDC's user to boundServer, and is bound to its certificate.
func wantTicket(t *testing.T, kdc *testnet.KDC, token []byte, err error) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	keys, err := keytab.Load(kdc.Keytab)
	must(err)
	var outer spnego.SPNEGOToken
	var inner spnego.KRB5Token
	must(outer.Unmarshal(token))
	must(inner.Unmarshal(outer.NegTokenInit.MechTokenBytes))
	_, who, err := service.VerifyAPREQ(&inner.APReq, service.NewSettings(keys, service.DecodePAC(false)))
	must(err)
	got, want := inner.APReq.Authenticator.Cksum.Checksum[4:20], boundServer.bindingHash()
	if user := who.UserName() + "@" + who.Realm(); user != testnet.KerberosUser || !bytes.Equal(got, want[:]) {
		t.Errorf("the token is %s's, with the binding %x; want %s's, with %x", user, got, testnet.KerberosUser, want)
	}
}

// stockProfile is laid out as Fedora's and Red Hat's are.
const stockProfile = `# To opt out of the system's policies, remove the link in this folder.
includedir %s

[logging]
    default = FILE:/var/log/krb5libs.log

[libdefaults]
    dns_lookup_realm = false
    ticket_lifetime = 24h
    spake_preauth_groups = edwards25519
    dns_canonicalize_hostname = fallback
    qualify_shortname = ""
    default_ccache_name = FILE:/overridden/by/the/included/file
#    default_realm = EXAMPLE.COM

[realms]
# EXAMPLE.COM = {
#     kdc = kerberos.example.com
# }
`

func TestStockProfileWithEachKindOfCache(t *testing.T) {
	kdc := testnet.StartKDC(t)
	for kind, prepare := range map[string]func(t *testing.T, dir string) (cache string){
		"FILE":    func(_ *testing.T, dir string) string { return "FILE:" + dir + "/krb5cc_%{uid}" },
		"DIR":     func(_ *testing.T, dir string) string { return "DIR:" + dir + "/%{username}" },
		"KEYRING": privateKeyring,
		"KCM":     privateKCM,
	} {
		t.Run(kind, func(t *testing.T) {
			dir, err := os.MkdirTemp("", "krb") // short enough for a socket
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { os.RemoveAll(dir) })
			testnet.WriteFile(t, dir, "conf.d/a.conf.rpmsave", "[libdefaults]\ndefault_ccache_name = FILE:/a/backup\n")
			testnet.WriteFile(t, dir, "conf.d/cache", fmt.Sprintf("[libdefaults]\ndefault_ccache_name = %s\nkcm_socket = %s/%s\n", prepare(t, dir), dir, kcmSocket))
			testnet.WriteFile(t, dir, "conf.d/realm.conf", "[realms]\nCORP.TEST = {\nauth_to_local_names = {\na = b\n}\nkdc = "+kdc.Addr+"\n}\n")
			k := &Kerberos{Environ: []string{"KRB5_CONFIG=" + testnet.WriteFile(t, dir, "krb5.conf", fmt.Sprintf(stockProfile, dir+"/conf.d/"))}}
			if _, err := k.Handshake(boundServer)(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "no ticket cache at "+kind) {
				t.Errorf("before kinit: %v, want no ticket cache", err)
			}
			kinit := exec.Command(testnet.Program(t, "kinit"), testnet.KerberosUser)
			kinit.Env, kinit.Stdin = k.Environ, strings.NewReader(testnet.KerberosPassword+"\n")
			if out := testnet.Run(t, kinit); out.Code != 0 {
				t.Fatal(out)
			}
			token, err := k.Handshake(boundServer)(t.Context(), nil)
			wantTicket(t, kdc, token, err)
		})
	}
}

func privateKeyring(t *testing.T, _ string) string {
	name := "pacfetch-test-" + rand.Text()
	id, err := unix.AddKey("keyring", "_krb_"+name, nil, unix.KEY_SPEC_USER_KEYRING)
	if err != nil {
		t.Skipf("the kernel's keyring is closed here, as in many containers: %v", err)
	}
	t.Cleanup(func() { _, _ = unix.KeyctlInt(unix.KEYCTL_UNLINK, id, unix.KEY_SPEC_USER_KEYRING, 0, 0) })
	return "KEYRING:user:" + name
}

const kcmSocket = ".heim_org.h5l.kcm-socket"

func privateKCM(t *testing.T, dir string) string {
	// Heimdal's daemon always listens in /run, so it is given one of its own.
	config := testnet.WriteFile(t, dir, "kcm.conf", "[logging]\nkcm = STDERR\n")
	testnet.Start(t, exec.Command(testnet.Program(t, "bwrap"), "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", dir, "/run",
		testnet.Program(t, "kcm"), "--config-file="+config))
	testnet.Eventually(t, "the KCM daemon's socket", func() bool {
		_, err := os.Stat(filepath.Join(dir, kcmSocket))
		return err == nil
	})
	return "KCM:"
}
