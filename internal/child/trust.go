package child

import (
	"errors"
	"os"
)

// TrustEnv writes roots, a PEM bundle, to a temporary file, and returns the
// variables that make common programs trust it. With no roots it does nothing.
func TrustEnv(roots []byte) (env []string, cleanUp func(), err error) {
	if roots == nil {
		return nil, func() {}, nil
	}
	f, err := os.CreateTemp("", "pacfetch-roots-*.pem")
	if err != nil {
		return nil, nil, err
	}
	cleanUp = func() { _ = os.Remove(f.Name()) }
	_, err = f.Write(roots)
	if err := errors.Join(err, f.Close()); err != nil {
		cleanUp()
		return nil, nil, err
	}
	for _, name := range []string{
		"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
	} {
		env = append(env, name+"="+f.Name())
	}
	return env, cleanUp, nil
}
