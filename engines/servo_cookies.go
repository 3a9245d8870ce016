package engines

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pacfetch/internal/cookie"
	"pacfetch/internal/textfile"
)

const maxCookieFile = 4 << 20

// lendCookies writes jar to a private folder for servo-fetch, and returns the
// arguments that name it. Call giveBack after the run, to keep what the page at
// u renewed and remove the folder.
func lendCookies(jar *cookie.Jar, u *url.URL) (dir string, args []string, giveBack func(), err error) {
	if dir, err = os.MkdirTemp("", "pacfetch-cookies-"); err != nil {
		return "", nil, nil, err
	}
	lent := jar.All()
	var b strings.Builder
	for _, c := range lent {
		if strings.ContainsAny(c.Name+c.Value+c.Path, "\t\r\n") || c.Name == "" {
			continue // the format cannot hold it
		}
		if c.HTTPOnly {
			b.WriteString("#HttpOnly_")
		}
		flag := func(on bool) string { return strings.ToUpper(strconv.FormatBool(on)) }
		fmt.Fprintf(&b, "%s\t%s\t%s\t%s\t%.0f\t%s\t%s\n", c.Domain, flag(strings.HasPrefix(c.Domain, ".")), c.Path, flag(c.Secure), max(c.Expires, 0), c.Name, c.Value)
	}
	in, out := filepath.Join(dir, "in.txt"), filepath.Join(dir, "out.txt")
	if err := os.WriteFile(in, []byte(b.String()), 0o600); err != nil {
		_ = os.RemoveAll(dir)
		return "", nil, nil, err
	}
	return dir, []string{"--cookies=" + in, "--cookie-jar=" + out}, func() {
		defer os.RemoveAll(dir)
		data, _ := textfile.Read(out, maxCookieFile) // a run that failed writes none
		for line := range strings.Lines(string(data)) {
			fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
			if len(fields) != 7 {
				continue
			}
			i := slices.IndexFunc(lent, func(c cookie.Cookie) bool { return c.Name == fields[5] && c.Path == fields[2] && c.GoesTo(u) })
			if i >= 0 && lent[i].Value != fields[6] {
				lent[i].Value = fields[6]
				jar.Put(lent[i])
			}
		}
	}, nil
}
