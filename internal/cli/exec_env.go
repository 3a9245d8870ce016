package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"pacfetch/internal/route"
	"pacfetch/internal/route/trust"
	"pacfetch/internal/textfile"
	"pacfetch/proxyenv"
)

const maxRCBytes = 1 << 20

// javaProxy takes the relay's host and port. Java prints its options, so they hold no credential.
// Java adds the loopback addresses to nonProxyHosts, and Maven heeds the rest only if it is told to.
const javaProxy = " -Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]s -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]s" +
	" -Dhttp.nonProxyHosts=localhost -Daether.connector.http.useSystemProperties=true"

// condaRoots matches conda's setting for its roots. Its group is a value that only means the default.
var condaRoots = regexp.MustCompile(`(?mi)^\s*(?:ssl_verify|verify_ssl)\s*:\s*["']?((?:true|yes)\b)?`)

// execEnv returns the user's environment, with what makes common programs use
// proxy and trust the router's roots. It writes the files that it names in dir.
func execEnv(router *route.Router, proxy *url.URL, dir string) (env []string, err error) {
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(path, data, 0o600))
		return path
	}
	roots := router.AllRoots()
	hasAdded := roots != nil
	if !hasAdded {
		roots = router.SystemRoots()
	}
	bundle := write("roots.pem", roots)
	// Node adds these to its own roots, so it can always have them.
	env = append(proxyenv.Replace(os.Environ(), proxy), "NODE_USE_ENV_PROXY=1", "NODE_EXTRA_CA_CERTS="+bundle)
	// Of two values for a Java property, the later counts.
	java := os.Getenv("JAVA_TOOL_OPTIONS") + fmt.Sprintf(javaProxy, proxy.Hostname(), proxy.Port())

	// The other programs take a bundle in place of their own, so they get one only if there is a root to add.
	if hasAdded {
		java = `-Djavax.net.ssl.trustStore="` + write("roots.p12", trust.JavaStore(roots)) + `" ` + java
		// wget reads one file of the user's. It takes ca_certificate, which that may set, beside ca_directory.
		wgetrc := fmt.Appendf(nil, "ca_directory = %s\n%s", dir, userFile("WGETRC", ".wgetrc"))
		// The bundle holds what the last three named before.
		env = append(env, "WGETRC="+write("wgetrc", wgetrc),
			"SSL_CERT_FILE="+bundle, "CURL_CA_BUNDLE="+bundle, "REQUESTS_CA_BUNDLE="+bundle)
		// It does not hold what these name, so the user's own values follow them and count.
		env = slices.Insert(env, 0, "GIT_SSL_CAINFO="+bundle)
		if own := condaRoots.FindStringSubmatch(userFile("CONDARC", ".condarc")); own == nil || own[1] != "" {
			env = slices.Insert(env, 0, "CONDA_SSL_VERIFY="+bundle, "MAMBA_SSL_VERIFY="+bundle)
		}
	}
	return append(env, "JAVA_TOOL_OPTIONS="+java), err
}

// userFile returns the text of the file that variable names, or else of name in the home folder, or "".
func userFile(variable, name string) string {
	home, _ := os.UserHomeDir()
	text, _ := textfile.Read(cmp.Or(os.Getenv(variable), filepath.Join(home, name)), maxRCBytes)
	return string(text)
}
