package trust

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
)

// The bounds on fetching the certificates that a site left out of its chain.
const (
	maxIssuerFetches = 5
	maxIssuerBytes   = 64 << 10
	maxChainLength   = 10
	maxIssuers       = 256
	issuerLimit      = 10 * time.Second
	issuerLife       = time.Hour
	issuerPause      = 5 * time.Second // after a failure
)

// An issuer is what one caIssuers address served.
type issuer struct {
	certs []*x509.Certificate
	err   error
}

// Verify checks a site's chain as crypto/tls does, with more intermediates to draw on.
func (r *Roots) Verify(host string, sent, more []*x509.Certificate) error {
	opts := x509.VerifyOptions{DNSName: host, Roots: r.pool(), Intermediates: x509.NewCertPool()}
	for _, cert := range slices.Concat(sent[1:], more) {
		opts.Intermediates.AddCert(cert)
	}
	if _, err := sent[0].Verify(opts); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: sent, Err: err}
	}
	return nil
}

// An issuerError says why a missing intermediate could not be had.
type issuerError struct{ cause string }

func (e issuerError) Error() string { return e.cause }

func newIssuerError(address string, err error) issuerError {
	e := fail.From(err, fail.TLS)
	if e.Kind != fail.Policy {
		e = e.WithFix("") // only the policy is the user's to change
	}
	return issuerError{fmt.Sprintf("fetching it from %.200q failed (%v)", address, e)}
}

// LacksIssuer reports whether more certificates could mend a failed verification.
func LacksIssuer(err error) bool {
	_, wrongHost := errors.AsType[x509.HostnameError](err)
	_, invalid := errors.AsType[x509.CertificateInvalidError](err)
	return !wrongHost && !invalid
}

// CompleteChain follows the addresses in a chain that failed to the intermediates that lead
// from it to a trusted root, and returns them. If they lead to none, the error is that of
// verification. Nobody has vouched for those addresses, so transport should have the least access.
func (r *Roots) CompleteChain(
	ctx context.Context, transport http.RoundTripper, host string, failed *tls.CertificateVerificationError,
) ([]*x509.Certificate, error) {
	sent := failed.UnverifiedCertificates
	var fetched []*x509.Certificate
	var err error = failed
	cert, fetches := sent[0], 0
	for range maxChainLength {
		signed := func(parent *x509.Certificate) bool { return cert.CheckSignatureFrom(parent) == nil }
		known := slices.Concat(sent, fetched)
		for _, address := range cert.IssuingCertificateURL {
			if slices.ContainsFunc(known, signed) || fetches == maxIssuerFetches || !strings.HasPrefix(address, "http://") {
				continue
			}
			fetches++
			certs, lost := r.issuer(ctx, transport, address)
			if lost != nil {
				err = errors.Join(failed, newIssuerError(address, lost))
				continue
			}
			fetched, known = append(fetched, certs...), append(known, certs...)
			if err = r.Verify(host, slices.Concat(sent, fetched), nil); err == nil {
				return fetched, nil
			}
		}
		i := slices.IndexFunc(known, signed)
		if i < 0 || known[i] == cert {
			break
		}
		cert = known[i]
	}
	return nil, err
}

// issuer returns the certificates at address. A failure is remembered too, unless ctx's end caused it.
func (r *Roots) issuer(ctx context.Context, transport http.RoundTripper, address string) ([]*x509.Certificate, error) {
	got, err := r.issuers.Get(ctx, address, func() (issuer, time.Duration, error) {
		// Of ctx only the end counts: its values belong to the page's request.
		limited, cancel := context.WithTimeout(context.Background(), issuerLimit)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		certs, err := fetchIssuer(limited, transport, address)
		if err != nil {
			return issuer{err: err}, issuerPause, ctx.Err()
		}
		return issuer{certs: certs}, issuerLife, nil
	})
	return got.certs, cmp.Or(got.err, err)
}

// fetchIssuer keeps to plain HTTP, where it cannot come to need itself.
func fetchIssuer(ctx context.Context, transport http.RoundTripper, address string) ([]*x509.Certificate, error) {
	u, err := weburl.Parse(address)
	if err != nil {
		return nil, err
	}
	client := http.Client{Transport: transport, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		if req.URL.Scheme != "http" || len(via) > maxIssuerFetches {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	u.User = nil
	req := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"User-Agent": {"pacfetch"}}}
	resp, err := client.Do(req.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d", resp.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxIssuerBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxIssuerBytes:
		return nil, fmt.Errorf("it is longer than %d bytes", maxIssuerBytes)
	}
	return parseCertificates(unbundle(data))
}

// unbundle returns the certificates in a PKCS #7 bundle (.p7c), and any other data as it is.
func unbundle(data []byte) []byte {
	var bundle struct {
		Type   asn1.ObjectIdentifier
		Signed struct {
			Version          int
			Digests, Content asn1.RawValue
			Certificates     asn1.RawValue `asn1:"tag:0"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(data, &bundle); err != nil {
		return data
	}
	return bundle.Signed.Certificates.Bytes
}
