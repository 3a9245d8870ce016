package auth

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"software.sslmate.com/src/go-pkcs12"

	"pacfetch/internal/config"
	"pacfetch/internal/fail"
	"pacfetch/internal/route/trust"
	"pacfetch/internal/textfile"
)

const maxCertFile = 1 << 20

// LoadCert reads a client certificate, with its chain and key.
func LoadCert(c config.ClientCert) (*tls.Certificate, error) {
	cert, fix, err := loadCert(c)
	if err != nil {
		return nil, fail.New(fail.Invalid, "the [[client-cert]] for %s: %w", c.Host, err).WithFix(fix)
	}
	return &cert, nil
}

func loadCert(c config.ClientCert) (cert tls.Certificate, fix string, err error) {
	const formats = "give cert and key as PEM files that belong together, or cert alone as a .p12 or .pfx file"
	data, err := textfile.ReadRaw(c.Cert, maxCertFile)
	if err != nil {
		return cert, "check the path, which starts at the config file's folder", err
	}
	chain := trust.TidyPEM(data)
	if !bytes.Contains(chain, []byte("-----BEGIN ")) {
		cert, err = decodePKCS12(data, c.Password)
		if errors.Is(err, pkcs12.ErrIncorrectPassword) {
			return cert, "give the right one in password-env", fmt.Errorf("the password does not open %s", c.Cert)
		} else if err != nil {
			return cert, formats, fmt.Errorf("%s is neither PEM nor readable PKCS#12 (%.100s)", c.Cert, err)
		}
		return cert, "", nil
	}
	key := chain
	if c.Key != "" {
		if data, err = textfile.ReadRaw(c.Key, maxCertFile); err != nil {
			return cert, "check the path, which starts at the config file's folder", err
		}
		key = trust.TidyPEM(data)
	}
	if bytes.Contains(key, []byte("BEGIN ENCRYPTED")) || bytes.Contains(key, []byte("4,ENCRYPTED")) {
		return cert, "put both in one file with `openssl pkcs12 -export -in CERT -inkey KEY -out me.p12`, " +
			"and give that as cert, with password-env", errors.New("its PEM key is encrypted")
	}
	cert, err = tls.X509KeyPair(chain, key)
	return cert, formats, err
}

func decodePKCS12(data []byte, password string) (tls.Certificate, error) {
	key, first, rest, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return tls.Certificate{}, err
	}
	cert := tls.Certificate{PrivateKey: key}
	signer, _ := key.(crypto.Signer)
	// The file may list its certificates in any order, and TLS wants the key's own first.
	for _, c := range append([]*x509.Certificate{first}, rest...) {
		public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		if ok && signer != nil && public.Equal(signer.Public()) {
			cert.Leaf, cert.Certificate = c, slices.Insert(cert.Certificate, 0, c.Raw)
		} else {
			cert.Certificate = append(cert.Certificate, c.Raw)
		}
	}
	if cert.Leaf == nil {
		return cert, errors.New("it has no certificate for its key")
	}
	return cert, nil
}
