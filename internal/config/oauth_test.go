package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"pacfetch/internal/weburl"
)

const providerTable = "[[oauth]]\nname = 'corp'\nauth-url = 'https://login.test/auth'\ntoken-url = 'https://login.test/token'\nclient-id = 'id'\n"

func loadProviders(t *testing.T, text string) ([]Provider, error) {
	file := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	getenv := func(name string) string { return map[string]string{"PACFETCH_CONFIG": file}[name] }
	s := Define(pflag.NewFlagSet("test", pflag.ContinueOnError))
	if err := s.Load(getenv); err != nil {
		return nil, err
	}
	return s.Providers(getenv)
}

func TestProviderHosts(t *testing.T) {
	providers, err := loadProviders(t, providerTable+`hosts = [" API.corp.test ", "*.wiki.test, http://old.test:8080/", "例子.test:443"]`)
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{
		"https://api.corp.test/a": true, "https://api.corp.test.:443/": true, "https://a.b.wiki.test": true,
		"http://old.test:8080/": true, "https://例子.test/": true,
		"http://api.corp.test/": false, "https://api.corp.test:8443/": false, "https://x.api.corp.test/": false,
		"https://api.corp.test.other.test/": false, "https://api.corp.test@other.test/": false,
		"https://wiki.test/": false, "https://mywiki.test/": false, "http://old.test/": false,
	} {
		u, err := weburl.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		got := false
		for _, o := range providers[0].Origins {
			got = got || o.Covers(u)
		}
		if got != want {
			t.Errorf("%s is covered: %t, want %t", address, got, want)
		}
	}
}

func TestProviderMistakes(t *testing.T) {
	good := providerTable + "client-secret = 'hush'\nhosts = ['*.corp.test']\n"
	for _, tt := range []struct{ text, want string }{
		{providerTable, "list the hosts"},
		{providerTable + "hosts = ['*']", "is not a host"},
		{providerTable + "hosts = ['*.com']", "anyone's site"},
		{providerTable + "hosts = ['*.github.io']", "anyone's site"},
		{providerTable + "hosts = ['https://u:hush@api.test/v1']", "with no path"},
		{good + "client-secret-env = 'UNSET'", "is not set"},
		{good + "client-auth = 'jwt'", `"basic" or "post"`},
		{good + "auth-params = {state = 'fixed'}", "pacfetch's to set"},
		{good + "revoke-url = 'login.test/revoke'", "set revoke-url"},
		{good + "scope = ['a']", "is not a setting"},
		{strings.Replace(good, "'corp'", "'a/b'", 1), "give it a name"},
		{good + good, "has this name"},
		{good + strings.Replace(providerTable, "'corp'", "'other'", 1) + "hosts = ['api.corp.test']", "overlaps"},
	} {
		if _, err := loadProviders(t, tt.text); err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s\ngave %v, want %q", tt.text, err, tt.want)
		}
	}
}

func TestOriginString(t *testing.T) {
	for written, want := range map[string]string{
		"A.test.:443": "https://a.test", "*.a.test:8443": "https://*.a.test:8443",
		"http://[::1]": "http://[::1]", "http://a.test:443": "http://a.test:443",
	} {
		if o, err := parseOrigin(written); err != nil || o.String() != want {
			t.Errorf("parseOrigin(%q) = %v, %v, want %s", written, o, err, want)
		}
	}
}
