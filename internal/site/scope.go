package site

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"pacfetch/internal/weburl"
)

// The endings of names, in lower case.
var (
	// A start with one of leafEndings stands for its folder.
	leafEndings = strings.Fields(".html .htm .xhtml .shtml .php .asp .aspx .jsp .md .txt .xml .gz")
	// assetEndings name files with no text to read.
	assetEndings = strings.Fields(
		".png .jpg .jpeg .gif .webp .avif .svg .ico .bmp .css .woff .woff2 .ttf .mp3 .mp4 .webm .mov " +
			".zip .gz .tgz .bz2 .xz .zst .7z .rar .tar .jar .whl .deb .rpm .exe .msi .dmg .pkg .apk .iso .epub")
	// documentEndings name files that are costly to read, and lead nowhere.
	documentEndings = strings.Fields(".pdf .docx .xlsx .pptx")
)

func hasEnding(u *url.URL, endings []string) bool {
	return slices.Contains(endings, strings.ToLower(path.Ext(u.Path)))
}

// A scope is the part of a site that a job stays in.
type scope struct {
	start  *url.URL
	login  *url.Userinfo
	folder string // decoded, and ending in a slash
}

func newScope(start *url.URL) scope {
	s := scope{start: pageAt(start), login: start.User, folder: strings.TrimSuffix(start.Path, "/") + "/"}
	if hasEnding(start, leafEndings) {
		s.folder, _ = path.Split(start.Path)
	}
	return s
}

func (s scope) String() string { return weburl.String(s.at(s.folder)) }

func (s scope) at(path string) *url.URL {
	return &url.URL{Scheme: s.start.Scheme, Host: s.start.Host, Path: path}
}

// onSite reports whether u has the start's origin, or is its upgrade to https.
func (s scope) onSite(u *url.URL) bool {
	return u.Host == s.start.Host && (u.Scheme == s.start.Scheme || u.Scheme == "https")
}

// holds goes by the decoded path, since some servers take %2F for a slash.
func (s scope) holds(u *url.URL) bool {
	return s.onSite(u) && strings.HasPrefix(strings.TrimSuffix(path.Clean(u.Path), "/")+"/",
		strings.TrimSuffix(path.Clean(s.folder), "/")+"/")
}

// resolve returns the address that ref stands for at base, or nil. A site that
// has moved to https often keeps http in its lists.
func (s scope) resolve(base *url.URL, ref string) *url.URL {
	u, err := weburl.Resolve(base, ref)
	if err != nil {
		return nil
	}
	if u.Host == s.start.Host && s.start.Scheme == "https" {
		u.Scheme = "https"
	}
	return pageAt(u)
}

// routeOf returns u's fragment as a path if it names a page of a single-page application, as #/keys does, and else "".
func routeOf(u *url.URL) string {
	if route := strings.TrimPrefix(u.Fragment, "!"); strings.HasPrefix(route, "/") {
		return strings.TrimSuffix(route, "/")
	}
	return ""
}

// pageAt returns u without its login, and without a fragment that is only a place in the page.
func pageAt(u *url.URL) *url.URL {
	if routeOf(u) != "" {
		return weburl.WithoutLogin(u)
	}
	return weburl.Resource(u)
}

// identity is the same for the usual spellings of one page's address.
func identity(u *url.URL) string {
	name := weburl.Path(u)
	for _, index := range []string{"/index.html", "/index.htm", "/"} {
		name = strings.TrimSuffix(name, index)
	}
	return name + "?" + u.RawQuery + "#" + routeOf(u)
}
