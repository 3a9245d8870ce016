package trust

import (
	"bytes"
	"encoding/pem"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pacfetch/internal/test/testnet"
)

// newRoots returns three roots, each as PEM.
func newRoots(t *testing.T) (a, b, c string) {
	root := func() string {
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: testnet.NewCA(t).DER()}))
	}
	return root(), root(), root()
}

func wantRoots(t *testing.T, name, file, want string) {
	t.Helper()
	certs, err := parseCertificates([]byte(file))
	if got := string(encodeCertificates(certs)); got != want || (err == nil) != (want != "") {
		t.Errorf("%s: got %d certificates and %v, want %d", name, len(certs), err, strings.Count(want, pemStart))
	}
}

func TestJoinedFiles(t *testing.T) {
	a, b, c := newRoots(t)
	_, key := testnet.NewCA(t).PEM(t, "a.test")
	wantRoots(t, "no line end", a+strings.TrimSpace(b)+c, a+b+c)
	wantRoots(t, "marks", a+strings.TrimSpace(b)+"\ufeff"+strings.TrimSpace(c)+"\x1a", a+b+c)
	wantRoots(t, "text and a key", "subject=a\n"+a+key+"# b\n"+b, a+b)
	wantRoots(t, "only a key", key, "")
}

func TestFilesThatOpenSSLWrites(t *testing.T) {
	a, b, _ := newRoots(t)
	file := testnet.WriteFile(t, t.TempDir(), "roots.pem", a+b)
	openssl := func(command string) string {
		out, err := exec.Command(testnet.Program(t, "openssl"), append(strings.Fields(command), file)...).Output()
		if err != nil {
			t.Fatalf("openssl %s: %v", command, err)
		}
		return string(out)
	}
	for command, want := range map[string]string{
		"crl2pkcs7 -nocrl -certfile":              a + b,
		"crl2pkcs7 -nocrl -outform DER -certfile": a + b,
		"x509 -outform DER -in":                   a,
		"x509 -trustout -in":                      a,
		"x509 -setalias corp -in":                 a,
		"x509 -addtrust serverAuth -in":           a,
		"x509 -addreject emailProtection -in":     a,
		"x509 -addtrust emailProtection -in":      "",
		"x509 -addreject serverAuth -in":          "",
		"x509 -addreject anyExtendedKeyUsage -in": "",
	} {
		wantRoots(t, command, openssl(command), want)
	}
	wantRoots(t, "Windows' label", strings.ReplaceAll(openssl("crl2pkcs7 -nocrl -certfile"), "PKCS7", "CERTIFICATE"), a+b)
}

func TestDamagedBlockIsNamed(t *testing.T) {
	a, b, c := newRoots(t)
	lines := strings.SplitAfter(b, "\n")
	for name, damaged := range map[string]string{
		"no end":      strings.Join(lines[:3], ""),
		"a lost line": strings.Replace(b, lines[2], "", 1),
		"not base64":  strings.Replace(b, lines[2], "> "+lines[2], 1),
	} {
		file := testnet.WriteFile(t, t.TempDir(), "roots.pem", a+damaged+c)
		var log bytes.Buffer
		logger := slog.New(slog.NewTextHandler(&log, nil))
		if _, err := Load(file, nil, logger); err == nil || !strings.Contains(err.Error(), "number 2") {
			t.Errorf("%s: --ca-file gave %v, want an error that names the second", name, err)
		}
		roots, _ := Load("", []string{"NODE_EXTRA_CA_CERTS=" + file}, logger)
		if string(roots.ExtraRoots()) != a+c || !strings.Contains(log.String(), "number 2") {
			t.Errorf("%s: want the variable's other roots and a warning, got the log %q", name, &log)
		}
	}
}

func TestKeychainGivesOnlyWhatTheSystemTrusts(t *testing.T) {
	known, _, _ := newRoots(t)
	system := systemRoots(os.Environ())
	if system == nil {
		t.Skip("the system has no roots")
	}
	got := string(trustedAuthorities(append([]byte(known), system...)))
	if got == "" || strings.Contains(got, known) {
		t.Errorf("got %d roots, want the system's and not the one that is merely known", strings.Count(got, pemStart))
	}
}
