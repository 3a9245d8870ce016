// Package engines holds the ways to load a page, behind one small interface.
// Every engine connects through a route.Client, directly or by way of a relay.
//
// Its signatures use pacfetch's internal types, so other modules cannot use it.
package engines

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"pacfetch/internal/child"
	"pacfetch/internal/cookie"
	"pacfetch/internal/login"
	"pacfetch/internal/route"
)

// An Engine loads pages. It is safe for concurrent use.
type Engine interface {
	Traits() Traits
	// Installed returns nil, or an error that says how to install the engine. It starts no program.
	Installed() error
	// Version runs the engine to see that it works, and describes it.
	Version(ctx context.Context) (string, error)
	// Fetch loads a page through client. Its errors are *fail.Error. A
	// status of 400 or more is not one; but when the page is a proxy's
	// notice, or was cut off, both it and the error are returned.
	// Only a browser follows redirects.
	Fetch(ctx context.Context, client *route.Client, req Request) (*Response, error)
}

// Traits say what an engine is and can do.
type Traits struct {
	Name     string
	Browser  bool // it runs scripts and takes screenshots
	Snapshot bool // it gives the accessibility tree
	Stealth  bool // it is the best choice against a bot challenge
	// Supervised means that pacfetch can refuse its requests one by one, so it obeys Request.ReadOnly and MayVisit.
	Supervised bool
	// Leak, if not empty, is why the engine cannot be kept safe on this system, so that the user must name it.
	Leak string
}

// A Request asks for one page.
type Request struct {
	URL *url.URL // canonical, without credentials
	// Header goes to URL's origin, and beyond it only as far as Portable allows.
	Header    http.Header
	UserAgent string // empty for the engine's own
	MaxBytes  int64  // of the body, once decompressed

	// Reserve, if not nil, is called before a body grows to size bytes, and may wait for memory.
	Reserve func(ctx context.Context, size int64) error

	// Login is the session's, or nil. The engine starts from it, and leaves in it what the site renews.
	Login *login.Loan

	// These three are for the engines that are no browsers, and may be nil. Jar is Login's, if there is one.
	// From is the page that sent the reader on to URL.
	// Wrap is given the transport that sends the request.
	Jar  *cookie.Jar
	From *url.URL
	Wrap func(http.RoundTripper) http.RoundTripper

	// The rest is for browsers.
	JS     string        // run once the page has loaded
	Settle time.Duration // to wait after the load event
	Await  time.Duration // to wait at most, for content that scripts add later

	Screenshot, FullPage, Snapshot bool

	// Shell, if not nil, is the answer that the built-in engine got at the end of URL's redirects, through the same
	// client and with the same Jar. A browser that is Supervised starts from it, and from Jar's cookies, without
	// asking the site again. Others ignore it.
	Shell *Response

	// ReadOnly lets the page send only GET and HEAD from when JS starts, and keeps JS from changing Login.
	// It is only for an engine that is Supervised.
	ReadOnly bool
	// MayVisit, if not nil, says where the page may lead the browser.
	MayVisit func(*url.URL) bool

	sandbox func(argv, writable []string) []string // set by Confined
}

// A Response is a loaded page.
type Response struct {
	URL      *url.URL // after redirects
	Status   int      // 0 when the engine cannot know it
	Header   http.Header
	Route    string // the hop that carried it
	Body     []byte
	Rendered bool // Body is a browser's DOM, in UTF-8

	// Redirects means that the page is to be asked for at the header's Location.
	Redirects bool

	// Value is the result of JS: a string as it is, anything else as JSON. It is nil for undefined.
	Value      *string
	Screenshot []byte // PNG
	Snapshot   string
	// Notes tell the reader what the result would otherwise hide.
	Notes []string
	// Warnings are the engine's reasons to doubt that this is the whole page.
	Warnings []string
	// AsGuest means that the engine could not show the request's login to the page where it ended up.
	AsGuest bool
}

// ErrNotPage means that a browser was sent to something other than HTML, of
// which it shows only its own viewer or an apology.
var ErrNotPage = errors.New("is not an HTML page")

// Config is what the engines that spawn a program share.
type Config struct {
	// Environ is pacfetch's environment. Children get an allow-listed part of it.
	Environ []string
	// Slots bound the children of all engines together.
	Slots child.Slots
	// Spare, if not nil, keeps a servo-fetch started between calls. Its owner must close it.
	Spare *Spare
}
