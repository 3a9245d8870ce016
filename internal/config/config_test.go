package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"

	"pacfetch/internal/fail"
)

// load reads settings from a config file with the given text, env and args.
func load(t *testing.T, file string, env map[string]string, args ...string) (*Settings, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	s := Define(flags, Engine{Name: "curl", Settings: []EngineSetting{{Flag: "curl-bin", Kind: "path"}}})
	if err := flags.Parse(append(args, "--config", path)); err != nil {
		t.Fatal(err)
	}
	return s, s.Load(func(name string) string { return env[name] })
}

func TestVersion1FileReadsHoweverItIsSaved(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.toml")
	if err != nil {
		t.Fatal(err)
	}
	clean := strings.ReplaceAll(string(data), "\r\n", "\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": utf16, "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"spaces": strings.ReplaceAll(clean, "\n", " \u00a0\n\u3000"), "GBK comment": "# \xb4\xfa\xc0\xed\n" + clean,
		"GBK after each line": strings.ReplaceAll(clean, "\n", " # \xb4\xfa\xc0\xed\n"),
	} {
		s, err := load(t, text, map[string]string{"BACKUP_PASSWORD": "b"})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		got := fmt.Sprint(s.PACMaxAge, s.Timeout, s.AllowPrivate, s.DenyHost, s.MaxBytes, s.Rate, []string{s.EngineSettings()["curl-bin"]})
		const want = "10m0s 45s [*.corp.test 10.0.0.0/8] [ads.test tracker.test] 5242880 0.5 [curl]"
		logins := []Credential{
			{Proxy: "proxy.corp.test:3128", User: `CORP\li`, Password: "p@ss:w%rd#1"},
			{Proxy: "backup.corp.test", User: "li", Password: "b", PasswordEnv: "BACKUP_PASSWORD"},
		}
		if got != want || s.PAC != filepath.Join(filepath.Dir(s.File), "office.pac") || !slices.Equal(s.Credentials, logins) {
			t.Errorf("%s: got %s, PAC %s and logins %v", name, got, s.PAC, s.Credentials)
		}
	}
}

func TestFlagThenEnvironmentThenFile(t *testing.T) {
	s, err := load(t, "timeout = 1\nengine = 'auto'\nrobots = 'enforce'\ndeny-host = ['file.test']",
		map[string]string{"PACFETCH_TIMEOUT": "2", "PACFETCH_ENGINE": " Curl ", "PACFETCH_DENY_HOST": "env.test", "PACFETCH_ROBOTS": ""},
		"--timeout=2.5", "--deny-host=a.test,b.test", "--deny-host", "c.test")
	if err != nil {
		t.Fatal(err)
	}
	if s.Timeout != 2500*time.Millisecond || s.Engine != "curl" || s.Robots != "enforce" || fmt.Sprint(s.DenyHost) != "[a.test b.test c.test]" {
		t.Errorf("got timeout %v, engine %s, robots %s, deny-host %v", s.Timeout, s.Engine, s.Robots, s.DenyHost)
	}
	for name, want := range map[string]string{"timeout": FromFlag, "engine": "PACFETCH_ENGINE", "robots": s.File, "pac": FromDefault} {
		if got := s.Source(name); got != want {
			t.Errorf("Source(%s) = %s, want %s", name, got, want)
		}
	}
}

func TestBackslashInDoubleQuotes(t *testing.T) {
	const entry = "# a \"C:\\temp\" isn't read\n[[proxy-auth]]\nproxy = 'p.test'\n"
	for _, lines := range []string{
		`user = "CORP\tom"`, `user = "CORP\nina"`, `user = "CORP\bob"`, `user = "CORP\rita"`, `user = "CORP\fay"`,
		`user = "CORP\eve"`, `user = "CORP\\\tom"`, `user = """CORP\tom"""`, `password = "hunter2\t"`,
	} {
		_, err := load(t, entry+lines, nil)
		if got := fmt.Sprint(err); !strings.Contains(got, "config.toml:4:") || !strings.Contains(got, "single quotes") ||
			strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %v, want its line and the advice to use single quotes", lines, err)
		}
	}
	for lines, want := range map[string]string{
		`user = 'CORP\tom'`: `CORP\tom`, `user = "CORP\\tom" # not "CORP\tom"`: `CORP\tom`,
		`user = 'a"b\t"'`: `a"b\t"`, `user = "\u674e\"t"`: `李"t`, `user = '''it's "\t"'''`: `it's "\t"`,
	} {
		if s, err := load(t, entry+lines, nil); err != nil || s.Credentials[0].User != want {
			t.Errorf("%s: got %v, %v; want the user %s", lines, s.Credentials, err, want)
		}
	}
}

func TestErrorsNameThePlaceAndNoPassword(t *testing.T) {
	for file, want := range map[string]string{
		"\n\ntimout = 3":                           `config.toml:3: "timout": there is no such setting`,
		"timeout = 'soon'":                         "number of seconds",
		"timeout = [1]":                            "a string or a number",
		"no-proxy = 'a'\nno_proxy = 'b'":           "set twice",
		`ca-file = "C:\Users\li\ca.pem"`:           "single quotes",
		"version = 2\nnew-thing = 1":               "upgrade pacfetch",
		"[[proxy-auth]]\npassword = hunter2":       "config.toml:2:",
		"[[proxy-auth]]\npassword='hunter2'":       "incomplete",
		"\ntimeout\u00a0= 3":                       "config.toml:2: the line has a no-break space (U+00A0)",
		"timeout = 3\u3000# 秒":                     "a full-width space",
		"time\u200bout = 3":                        "an invisible character (U+200B)",
		"pac = “hunter2”":                          "a curly quote",
		"pac = \"hunter2”":                         "a curly quote",
		"pac ＝ 'x'":                                "a full-width ＝ (U+FF1D); type = in its place",
		"deny-host = [\n'甲，'，'b']":                 "config.toml:2: the line has a full-width ，",
		"【【proxy-auth】】":                           "type [ in its place",
		"ca–file = 'x'":                            "a dash",
		"timeout = '４５'":                           "a full-width ４",
		"pac = '“a”' b # ，":                        "straight quotes",
		"\nversion = \"1\"":                        `config.toml:2: "version" is a string; write a whole number, without quotes`,
		"version = 1.0":                            "is a decimal number",
		"version = 0":                              "write version = 1",
		"allow-private = true":                     "it is true or false",
		"proxy-auth = 'li:hunter2'":                "write it as a [[proxy-auth]] section",
		"[[proxy-auth]]\npassword = 123":           `config.toml:2: "password" is a number; put it in quotes`,
		"[[oauth]]\nscopes = 'openid'":             `"scopes" is a string; write a list`,
		"[[oauth]]\nauth-params = {max_age = 1}":   `"max_age" is a number`,
		"ca-file = '\xb4\xfa#.pem'":                `config.toml:1: "ca-file" has text that is not in UTF-8`,
		"[[proxy-auth]]\npassword = 'hunter2\xe9'": "not in UTF-8",
		"timeout\xa0= 3":                           "not in UTF-8",
		"p\x00a\x00c\x00":                          "UTF-16 without a byte order mark",
		"[[proxy-auth]]\npac = 'x'":                `config.toml:2: "proxy-auth.pac" is not a setting`,
	} {
		_, err := load(t, file, nil)
		if !fail.Is(err, fail.Invalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: error = %v, want it to say %q", file, err, want)
		}
	}
}

func TestEntriesHoldNoPassword(t *testing.T) {
	s, err := load(t, "[[proxy-auth]]\nproxy='p.test'\nuser='u'\npassword='hunter2'",
		map[string]string{"PACFETCH_PROXY_AUTH": "u:hunter2", "PACFETCH_PROXY": "u:1/hunter2@x@p.test:1"},
		"--pac=http://u:hunter2@p.test/a.pac", "--llm-url=https://u:hunter2@llm.test/v1")
	if text := fmt.Sprint(s.Entries()); err != nil || strings.Contains(text, "hunter2") || !strings.Contains(text, "http://p.test/a.pac") {
		t.Errorf("entries = %s, %v", text, err)
	}
}

func TestSitesAndCertificates(t *testing.T) {
	s, err := load(t, `[[site-auth]]
host = " *.corp.test "
[[site-auth]]
host = "https://wiki.test/"
user = 'CORP\li'
password-env = "PW"
[[client-cert]]
host = "https://billing.test:8443"
cert = "li.p12"
password = "hunter2"`, map[string]string{"PW": "hunter2\r\n"})
	if err != nil {
		t.Fatal(err)
	}
	sites := []SiteLogin{{Host: "*.corp.test"}, {Host: "wiki.test:443", User: `CORP\li`, Password: "hunter2", PasswordEnv: "PW"}}
	certs := []ClientCert{{Host: "billing.test:8443", Cert: filepath.Join(filepath.Dir(s.File), "li.p12"), Password: "hunter2"}}
	if !slices.Equal(s.SiteLogins, sites) || !slices.Equal(s.ClientCerts, certs) {
		t.Errorf("got %+v and %+v", s.SiteLogins, s.ClientCerts)
	}
	if text := fmt.Sprint(s.Entries()); strings.Contains(text, "hunter2") || !strings.Contains(text, "the signed-in user for *.corp.test") {
		t.Errorf("entries = %s", text)
	}
	for file, want := range map[string]string{
		"[[site-auth]]\nuser = 'li'":                                     "give it a host",
		"[[site-auth]]\nhost = 'a.test'\npassword = 'hunter2'":           "a user if it has a password",
		"[[site-auth]]\nhost = 'a.test'\nuser = 'u'\npassword-env = 'X'": `the variable "X"`,
		"[[site-auth]]\nhost = ['a.test']":                               "as one string",
		"[[site-auth]]\nhosts = 'a.test'":                                `"site-auth.hosts" is not a setting`,
		"[[client-cert]]\nhost = 'a.test'":                               "a host and a cert",
	} {
		if _, err := load(t, file, nil); !fail.Is(err, fail.Invalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: error = %v, want it to say %q", file, err, want)
		}
	}
}

func TestBrowsers(t *testing.T) {
	for written, want := range map[string]string{`["Servo", "chromium"]`: "servo,chromium", `"none"`: "none", `["http"]`: ""} {
		file := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(file, []byte("browsers = "+written), 0o600); err != nil {
			t.Fatal(err)
		}
		s := Define(pflag.NewFlagSet("", pflag.ContinueOnError),
			Engine{Name: "http"}, Engine{Name: "chromium", Browser: true}, Engine{Name: "servo", Browser: true})
		err := s.Load(func(name string) string { return map[string]string{"PACFETCH_CONFIG": file}[name] })
		if got := strings.Join(s.Browsers, ","); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("browsers = %s gives %q, %v; want %q", written, got, err, want)
		}
	}
}
