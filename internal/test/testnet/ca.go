package testnet

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// A CA is a certificate authority that no system trusts.
type CA struct {
	Name string         // its common name
	File string         // its certificate, in PEM
	Pool *x509.CertPool // holds only its certificate

	cert *x509.Certificate
	key  *ecdsa.PrivateKey
	url  string // where its certificates say that its own is published
}

// NewCA makes a CA.
func NewCA(t testing.TB) *CA {
	t.Helper()
	return newCA(t, "Testnet Root ", nil)
}

// Intermediate makes a CA under ca. Like a public CA's, its certificates say
// where its own is published. Servers that it configures do not send that one.
func (ca *CA) Intermediate(t testing.TB) *CA {
	t.Helper()
	return ca.IntermediateAt(t, "http://ca.test/intermediate.der")
}

// IntermediateAt is like Intermediate, for a CA whose certificate is published at url.
func (ca *CA) IntermediateAt(t testing.TB, url string) *CA {
	t.Helper()
	child := newCA(t, "Testnet Intermediate ", ca)
	child.url = url
	return child
}

// DER returns the CA's certificate as it is published.
func (ca *CA) DER() []byte { return ca.cert.Raw }

func newCA(t testing.TB, name string, parent *CA) *CA {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	ca := &CA{Name: name + rand.Text()[:6], Pool: x509.NewCertPool(), key: key}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: ca.Name},
		NotBefore:             time.Now().Add(-72 * time.Hour),
		NotAfter:              time.Now().Add(72 * time.Hour),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	parent = cmp.Or(parent, &CA{cert: template, key: key})
	if parent.url != "" {
		template.IssuingCertificateURL = []string{parent.url}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.cert, key.Public(), parent.key)
	check(t, err)
	ca.cert, err = x509.ParseCertificate(der)
	check(t, err)
	ca.Pool.AddCert(ca.cert)
	ca.File = WriteFile(t, tempDir(t), "ca.pem", encodePEM("CERTIFICATE", der))
	return ca
}

// Issue returns a server certificate for hosts that is valid until notAfter.
func (ca *CA) Issue(notAfter time.Time, hosts ...string) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	return ca.issue(key, notAfter, hosts)
}

func (ca *CA) issue(key crypto.Signer, notAfter time.Time, hosts []string) (*tls.Certificate, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: hosts[0]},
		NotBefore:   ca.cert.NotBefore,
		NotAfter:    notAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if _, ok := key.(*rsa.PrivateKey); ok {
		template.KeyUsage |= x509.KeyUsageKeyEncipherment
	}
	if ca.url != "" {
		template.IssuingCertificateURL = []string{ca.url}
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.cert, key.Public(), ca.key)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, nil
}

// PEM issues a certificate for hosts and returns it and its key as PEM text.
func (ca *CA) PEM(t testing.TB, hosts ...string) (cert, key string) {
	t.Helper()
	c, err := ca.Issue(ca.cert.NotAfter, hosts...)
	check(t, err)
	return encodePair(t, c)
}

// RSAPEM is like PEM, with an RSA key.
func (ca *CA) RSAPEM(t testing.TB, hosts ...string) (cert, key string) {
	t.Helper()
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	c, err := ca.issue(private, ca.cert.NotAfter, hosts)
	check(t, err)
	return encodePair(t, c)
}

func encodePair(t testing.TB, c *tls.Certificate) (cert, key string) {
	t.Helper()
	der, err := x509.MarshalPKCS8PrivateKey(c.PrivateKey)
	check(t, err)
	return encodePEM("CERTIFICATE", c.Certificate[0]), encodePEM("PRIVATE KEY", der)
}

// ServerConfig returns a configuration with a certificate for whatever name a
// client asks for, except that expired.test gets an expired one and
// wrong-name.test gets another host's.
func (ca *CA) ServerConfig() *tls.Config {
	return &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		switch hello.ServerName {
		case "expired.test":
			return ca.Issue(time.Now().Add(-24*time.Hour), hello.ServerName)
		case "wrong-name.test":
			return ca.Issue(ca.cert.NotAfter, "other.test")
		}
		return ca.Issue(ca.cert.NotAfter, cmp.Or(hello.ServerName, "127.0.0.1"))
	}}
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
