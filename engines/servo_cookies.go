package engines

import (
	"net/url"
	"path/filepath"
	"slices"

	"pacfetch/internal/child"
	"pacfetch/internal/cookie"
	"pacfetch/internal/login"
	"pacfetch/internal/textfile"
)

const maxCookieFile = 4 << 20

// lendCookies writes to a private folder the cookies of u's host, which are all that
// servo-fetch takes, and returns the arguments that name it. Call giveBack after the run. It
// keeps their new values, and removes the folder.
// A new cookie is not kept: it may be a guest's, and its SameSite is not told.
func lendCookies(jar *cookie.Jar, u *url.URL) (dir string, args []string, giveBack func(), err error) {
	lent := slices.DeleteFunc(jar.All(), func(c cookie.Cookie) bool { return !c.Covers(u.Hostname()) })
	in, remove, err := child.SecretFile(login.FormatCookies(lent))
	if err != nil {
		return "", nil, nil, err
	}
	out := in + ".out"
	return filepath.Dir(in), []string{"--cookies=" + in, "--cookie-jar=" + out}, func() {
		defer remove()
		text, _ := textfile.Read(out, maxCookieFile) // a run that failed writes none
		returned, _ := login.ParseCookies(string(text))
		for _, c := range returned {
			if i := slices.IndexFunc(lent, c.Replaces); i >= 0 && lent[i].Value != c.Value {
				c.SameSite = lent[i].SameSite
				jar.Put(c)
			}
		}
	}, nil
}

// isGuestAt reports whether the page at final has cookies in l that servo, which was sent to asked, did not get.
func isGuestAt(l *login.Loan, asked, final *url.URL) bool {
	return l != nil && slices.ContainsFunc(l.Lent.Live().Cookies, func(c cookie.Cookie) bool {
		return c.GoesTo(final) && !c.Covers(asked.Hostname())
	})
}
