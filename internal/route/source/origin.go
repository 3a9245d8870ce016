package source

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
	"pacfetch/internal/weburl"
	"pacfetch/pac"
)

const (
	// The resolver tries the name under each search domain. Parent domains,
	// which strangers may own, are never tried.
	wpadURL = "http://wpad/wpad.dat"

	headerTimeout   = 10 * time.Second
	downloadTimeout = 30 * time.Second
)

// An origin is where a script comes from: a URL, a path or the setting itself, or none of them if err is set.
type origin struct {
	url, path string
	inline    []byte
	name      string // fit to show
	err       error
}

// A document is a script's bytes, with what is needed to ask for a newer one.
type document struct {
	Fetched      time.Time `json:"fetched"`
	ETag         string    `json:"etag,omitempty"`
	LastModified string    `json:"lastModified,omitempty"`

	body []byte
}

func parseOrigin(location string) origin {
	location = strings.TrimSpace(location)
	if strings.EqualFold(location, "wpad") {
		location = wpadURL
	}
	if kind, data, _ := strings.Cut(location, ","); strings.HasPrefix(kind, "data:") {
		return inlineOrigin(kind, data)
	}
	isURL := strings.Contains(location, "://")
	if strings.HasPrefix(strings.ToLower(location), "file:") {
		location, isURL = filePath(location[len("file:"):]), false
	}
	if !isURL {
		return origin{path: location, name: location}
	}
	u, err := url.Parse(location)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		scheme, _, rest := weburl.CutLogin(location)
		name, _, _ := strings.Cut(scheme+rest, "?")
		return origin{name: name, err: fail.New(fail.PAC, "cannot get a PAC from %q", name).
			WithFix("give --pac an http, https or file URL, or a path")}
	}
	// A query often holds the user's access token.
	shown := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	return origin{url: location, name: shown.String()}
}

// inlineOrigin returns the script in a data URL, which is how a policy holds one. A damaged one fails to load.
func inlineOrigin(kind, data string) origin {
	if plain, err := url.PathUnescape(data); err == nil {
		data = plain
	}
	script := []byte(data)
	if strings.HasSuffix(kind, ";base64") {
		script, _ = base64.RawStdEncoding.DecodeString(strings.TrimRight(data, "="))
	}
	return origin{inline: script, name: "data:…"}
}

// filePath returns the path in what follows "file:" in a URL. Windows settings
// hold many forms that net/url refuses, such as file://C:\proxy.pac.
func filePath(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		s = plain
	}
	if rest, ok := strings.CutPrefix(s, "//localhost/"); ok {
		s = "/" + rest
	}
	switch bare := strings.TrimLeft(s, "/"); {
	case len(bare) > 1 && bare[1] == ':':
		s = bare
	case strings.HasPrefix(s, "///"):
		s = s[2:]
	}
	return filepath.FromSlash(s)
}

func (o origin) loadFix() string {
	if o.path != "" {
		return "correct the file"
	}
	return "check the address, sign in if the network has a portal, or name a route with --pac-fallback"
}

// get returns the current document. It is old with a new date if the server says that nothing changed.
func (o origin) get(ctx context.Context, client *http.Client, old document) (document, error) {
	if o.err != nil {
		return document{}, o.err
	}
	if o.inline != nil {
		return document{Fetched: time.Now(), body: o.inline}, nil
	}
	if o.path != "" {
		body, err := readFile(o.path)
		if err != nil {
			return document{}, fail.New(fail.PAC, "cannot read the PAC at %s: %w", o.name, err).
				WithFix("give --pac the path of a PAC file, or a URL that starts with http:// or https://")
		}
		return document{Fetched: time.Now(), body: body}, nil
	}
	doc, err := download(ctx, client, o.url, old)
	if failed, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		chain := failed.UnverifiedCertificates
		return document{}, fail.New(fail.PAC,
			"cannot download the PAC at %s: its certificate from %.200q is not trusted (%w)",
			o.name, chain[len(chain)-1].Issuer, failed.Err).
			WithFix("if that is your network's own issuer, pass its root certificate with --ca-file")
	}
	if err != nil {
		return document{}, fail.New(fail.PAC, "cannot download the PAC at %s: %w", o.name, err).
			WithFix("check the address and the network or VPN, or name a route with --pac-fallback")
	}
	return doc, nil
}

func readFile(path string) ([]byte, error) {
	// Opening a pipe could block for ever.
	info, err := os.Stat(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	if err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return textfile.ReadRaw(path, pac.MaxSize)
}

func download(ctx context.Context, client *http.Client, location string, old document) (document, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silent := time.AfterFunc(headerTimeout, func() { cancel(fmt.Errorf("no answer in %v", headerTimeout)) })
	defer time.AfterFunc(downloadTimeout, func() { cancel(fmt.Errorf("not finished in %v", downloadTimeout)) }).Stop()
	resp, err := request(ctx, client, location, old)
	silent.Stop()
	if err != nil {
		return document{}, err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotModified && old.body != nil:
		old.Fetched = time.Now()
		return old, nil
	case resp.StatusCode != http.StatusOK:
		return document{}, fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, pac.MaxSize+1))
	if err != nil {
		return document{}, fmt.Errorf("the download was cut short: %w", err)
	}
	if len(body) > pac.MaxSize {
		return document{}, fmt.Errorf("it is larger than the limit of %d MB", pac.MaxSize>>20)
	}
	return document{
		Fetched:      time.Now(),
		ETag:         resp.Header.Get("ETag"),
		LastModified: lastModified(resp.Header),
		body:         applyCharset(body, resp.Header.Get("Content-Type")),
	}, nil
}

func request(ctx context.Context, client *http.Client, location string, old document) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	req.Close = true // the next request is far off, and perhaps on another network
	req.Header.Set("User-Agent", "pacfetch")
	req.Header.Set("Accept", "application/x-ns-proxy-autoconfig, */*")
	if old.ETag != "" {
		req.Header.Set("If-None-Match", old.ETag)
	}
	if old.LastModified != "" {
		req.Header.Set("If-Modified-Since", old.LastModified)
	}
	resp, err := client.Do(req)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return nil, urlErr.Err // without the URL and its query
	}
	return resp, err
}

// lastModified returns the header of that name, unless it names the second of
// the response itself: a further change in that second would never be noticed.
func lastModified(h http.Header) string {
	if modified := h.Get("Last-Modified"); modified != h.Get("Date") {
		return modified
	}
	return ""
}

// applyCharset converts body to UTF-8 from the charset in contentType. A byte
// order mark outranks the label. Unlabelled text is left to pac.Load.
func applyCharset(body []byte, contentType string) []byte {
	_, params, _ := mime.ParseMediaType(contentType)
	encoding, err := htmlindex.Get(params["charset"])
	if err != nil {
		return body
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), body) // decoders replace bad input
	return text
}
