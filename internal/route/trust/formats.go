package trust

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"slices"
	"strconv"

	"software.sslmate.com/src/go-pkcs12"

	"pacfetch/internal/textfile"
)

const pemStart = "-----BEGIN "

// parseCertificates reads certificates and PKCS #7 bundles, as DER or as PEM however it
// was saved or pasted. If a PEM block is damaged, it returns the others with the error.
func parseCertificates(data []byte) (certs []*x509.Certificate, err error) {
	if certs, _ = parseDER(data); certs != nil {
		return certs, nil
	}
	// pem.Decode passes over a damaged block in silence, so it gets one at a time.
	for i, text := range bytes.Split(TidyPEM(data), []byte(pemStart))[1:] {
		block, _ := pem.Decode(append([]byte(pemStart), text...))
		whole := block != nil
		if whole && block.Headers["Proc-Type"] == "" { // which marks an encrypted key
			// The label is no guide: Windows calls a PKCS #7 bundle a CERTIFICATE.
			var found []*x509.Certificate
			found, whole = parseDER(block.Bytes)
			certs = append(certs, found...)
		}
		if !whole {
			err = fmt.Errorf("what follows its BEGIN line number %d is damaged or cut short", i+1)
		}
	}
	if certs == nil && err == nil {
		err = fmt.Errorf("no certificate for servers can be read in its %d bytes", len(data))
	}
	return certs, err
}

// parseDER returns the certificates in der, and reports whether it starts with a whole value.
// Exported system stores hold a few certificates that Go cannot read, and those are left out.
func parseDER(der []byte) (certs []*x509.Certificate, whole bool) {
	if certs, _ = x509.ParseCertificates(der); certs != nil {
		return certs, true
	}
	var first asn1.RawValue
	rest, err := asn1.Unmarshal(der, &first)
	// OpenSSL's TRUSTED CERTIFICATE is followed by what it is trusted for.
	var uses struct {
		Trusted  []asn1.ObjectIdentifier `asn1:"optional"`
		Rejected []asn1.ObjectIdentifier `asn1:"optional,tag:0"`
	}
	_, _ = asn1.Unmarshal(rest, &uses)
	if coversServers(uses.Rejected) || uses.Trusted != nil && !coversServers(uses.Trusted) {
		return nil, true
	}
	var pkcs7 struct { // RFC 2315, section 9.1
		Type   asn1.RawValue
		Signed struct {
			Version, Digests, Content asn1.RawValue
			Certificates              []asn1.RawValue `asn1:"tag:0"`
		} `asn1:"explicit,tag:0"`
	}
	_, _ = asn1.Unmarshal(der, &pkcs7)
	for _, value := range append(pkcs7.Signed.Certificates, first) {
		found, _ := x509.ParseCertificates(value.FullBytes)
		certs = append(certs, found...)
	}
	return certs, err == nil
}

// coversServers reports whether uses has serverAuth or anyExtendedKeyUsage.
func coversServers(uses []asn1.ObjectIdentifier) bool {
	return slices.ContainsFunc(uses, func(use asn1.ObjectIdentifier) bool {
		return use.String() == "1.3.6.1.5.5.7.3.1" || use.String() == "2.5.29.37.0"
	})
}

// TidyPEM undoes what saving, pasting and joining do to a PEM file.
func TidyPEM(data []byte) (text []byte) {
	data = bytes.ReplaceAll(textfile.Decode(data), []byte(pemStart), []byte("\n"+pemStart))
	for line := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r == '\r' || r == '\n' }) {
		text = append(append(text, bytes.Trim(line, " \t\u00a0\ufeff\x00\x1a")...), '\n')
	}
	return text
}

// encodeCertificates returns certs as PEM, without repeats.
func encodeCertificates(certs []*x509.Certificate) (text []byte) {
	seen := make(map[string]bool)
	for _, cert := range certs {
		if !seen[string(cert.Raw)] {
			seen[string(cert.Raw)] = true
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
		}
	}
	return text
}

// JavaStore returns a PEM bundle as a trust store that Java opens with any password or none.
func JavaStore(bundle []byte) []byte {
	certs, _ := parseCertificates(bundle)
	var entries []pkcs12.TrustStoreEntry
	for i, cert := range certs {
		// Java keeps one entry for each name, and a renewed root has the subject of the old one.
		entries = append(entries, pkcs12.TrustStoreEntry{Cert: cert, FriendlyName: strconv.Itoa(i)})
	}
	store, _ := pkcs12.Passwordless.EncodeTrustStoreEntries(entries, "") // only a bad name or password fails
	return store
}
