package auth

import (
	"cmp"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"

	"pacfetch/internal/child"
	"pacfetch/internal/textfile"
)

const (
	maxKerberosFile = 4 << 20
	maxProfileFiles = 100 // a file may include itself
)

// A profile holds the values of krb5.conf in the order read, under paths such
// as "realms CORP.EXAMPLE kdc". The Kerberos library's reader follows no
// include, and drops a whole file for one value that it does not know.
type profile map[string][]string

// readProfile reads a list of files, as in KRB5_CONFIG, or else the system's.
func readProfile(list string) profile {
	p, files := make(profile), 0
	for _, path := range filepath.SplitList(list) {
		p.read(path, &files)
	}
	if files == 0 {
		p.read("/etc/krb5.conf", &files)
	}
	return p
}

// includable matches the names that includedir reads, which leaves out editors' and packages' backups.
var includable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`) })

func (p profile) read(path string, files *int) {
	text, err := textfile.Read(path, maxKerberosFile)
	if err != nil || *files >= maxProfileFiles {
		return
	}
	*files++
	var within []string // the section, then each open brace's name
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		line = strings.TrimSpace(line)
		name, value, isSetting := strings.Cut(line, "=")
		name, value = strings.Trim(name, " \t*"), strings.TrimSpace(value)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case words[0] == "include":
			p.read(strings.TrimSpace(line[len(words[0]):]), files)
		case words[0] == "includedir":
			dir := strings.TrimSpace(line[len(words[0]):])
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if includable().MatchString(entry.Name()) {
					p.read(filepath.Join(dir, entry.Name()), files)
				}
			}
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			within = []string{section}
		case line[0] == '}' && len(within) > 1:
			within = within[:len(within)-1]
		case isSetting && (value == "" || value[0] == '{'): // the brace may be on the next line
			within = append(within, name)
		case isSetting:
			if end := strings.IndexAny(value, "#;"); end >= 0 {
				value = value[:end]
			}
			key := strings.Join(within, " ") + " " + name
			p[key] = append(p[key], strings.Trim(value, " \t\"*"))
		}
	}
}

// get returns a value of [libdefaults], or "".
func (p profile) get(name string) string { return cmp.Or(p["libdefaults "+name]...) }

// cacheName returns the ticket cache that kinit uses when KRB5CCNAME names none.
func (p profile) cacheName(environ []string) string {
	name := cmp.Or(p.get("default_ccache_name"), p.get("default_cc_name"), "FILE:/tmp/krb5cc_%{uid}")
	if strings.Contains(name, "%{username}") {
		if u, err := user.Current(); err == nil {
			name = strings.ReplaceAll(name, "%{username}", u.Username)
		}
	}
	uid := strconv.Itoa(os.Getuid())
	return strings.NewReplacer("%{uid}", uid, "%{USERID}", uid, "%{euid}", strconv.Itoa(os.Geteuid()),
		"%{TEMP}", cmp.Or(child.Getenv(environ, "TMPDIR"), "/tmp"), "%{null}", "").Replace(name)
}

// settings returns what the library needs to get a service's ticket.
func (p profile) settings() *config.Config {
	c := config.New()
	d := &c.LibDefaults
	d.DefaultRealm = p.get("default_realm")
	d.DNSLookupKDC = true // only for a realm whose KDC is not listed
	d.DefaultTGSEnctypeIDs = append(d.DefaultTGSEnctypeIDs,
		etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128)
	if n, err := strconv.Atoi(p.get("udp_preference_limit")); err == nil {
		d.UDPPreferenceLimit = max(n, 1) // the library takes only 1 to mean TCP
	}
	if n, err := strconv.Atoi(p.get("clockskew")); err == nil {
		d.Clockskew = time.Duration(n) * time.Second
	}
	for key, values := range p {
		switch path := strings.Fields(key); {
		case len(path) == 3 && path[0] == "realms" && path[2] == "kdc":
			realm := config.Realm{Realm: path[1]}
			for _, kdc := range values {
				if _, _, err := net.SplitHostPort(kdc); err != nil {
					kdc += ":88"
				}
				realm.KDC = append(realm.KDC, kdc)
			}
			c.Realms = append(c.Realms, realm)
		case len(path) == 2 && path[0] == "domain_realm":
			c.DomainRealm[strings.ToLower(path[1])] = values[0]
		}
	}
	return c
}
