package auth

import (
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pacfetch/internal/test/testnet"
	"pacfetch/internal/test/testnet/ntlm"
)

func TestParseOffers(t *testing.T) {
	got := ParseOffers([]string{`basic realm="a, Digest b", charset=x`, "NTLM AQI=", "NTLM, negotiate"})
	if got.String() != "Basic, NTLM, Negotiate" || !slices.Equal(got.Token(NTLM), []byte{1, 2}) || got.Token(Negotiate) != nil {
		t.Errorf("got %#v", got)
	}
}

func TestAnyChallengeIsAnsweredOrRefused(t *testing.T) {
	next := Password{`CORP\李`, "密码"}.Handshake(NTLM, Server{Host: "a.test", Cert: new(x509.Certificate)})
	rapid.Check(t, func(rt *rapid.T) {
		challenge := ntlm.Challenge()
		for range rapid.IntRange(0, 3).Draw(rt, "faults") {
			at := rapid.IntRange(12, len(challenge)-2).Draw(rt, "at")
			binary.LittleEndian.PutUint16(challenge[at:], rapid.Uint16().Draw(rt, "value"))
		}
		challenge = challenge[:rapid.IntRange(32, len(challenge)).Draw(rt, "size")]
		if token, err := next(t.Context(), challenge); err == nil {
			if login, err := ntlm.Verify(challenge, token, "密码"); err != nil || login.User != "李" || len(login.Binding) != 16 {
				rt.Errorf("the answer to %x says %+v, %v", challenge, login, err)
			}
		}
	})
}

func TestProfile(t *testing.T) {
	dir := t.TempDir()
	self := filepath.Join(dir, "krb5.conf")
	text := "\ufeff[realms]\r\nA.TEST =\r\n{\r\n kdc = one.test # the first\r\n kdc = [::1]:750\r\n}*\r\n}\r\n[domain_realm]\r\n.A.test = A.TEST\r\n"
	for _, text := range []string{text, text + "include " + self} {
		c := readProfile(testnet.WriteFile(t, dir, "krb5.conf", text)).settings()
		if got := fmt.Sprint(c.Realms[0].KDC[:2], c.ResolveRealm("wiki.a.test")); got != "[one.test:88 [::1]:750]A.TEST" {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestUnreadableCacheSaysWhatToType(t *testing.T) {
	conf := profile{"libdefaults kcm_socket": {filepath.Join(t.TempDir(), "none")}}
	for _, name := range []string{"MEMORY:x", "KCM:", "KEYRING:thread:x"} {
		if _, err := readCache(t.Context(), name, conf); err == nil || !strings.Contains(err.Error(), "export KRB5CCNAME=FILE:$HOME/.krb5cc; kinit") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Every later release must read a version 1 item.
func TestKeychainItem(t *testing.T) {
	if p, err := parseItem("a.test", `{"version":1,"user":"CORP\\li","password":"p w"}`); err != nil || p != (Password{`CORP\li`, "p w"}) {
		t.Errorf("got %v, %v", p, err)
	}
	for _, secret := range []string{"hunter2", `{"version":2,"password":"hunter2"}`} {
		if _, err := parseItem("a.test", secret); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", secret, err)
		}
	}
}
