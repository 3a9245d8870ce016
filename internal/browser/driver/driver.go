// Package driver is the contract between package browser and the programs that
// it drives, with the plumbing that they all need. Each program has a package of
// its own, which exports its Name and a constructor.
package driver

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"pacfetch/engines"
	"pacfetch/internal/cookie"
	"pacfetch/internal/fail"
	"pacfetch/internal/login"
	"pacfetch/internal/route"
)

// A Driver is an outside program that runs browsers. It holds only settings, so many users can share one.
type Driver interface {
	Traits() engines.Traits
	Quirks() Quirks
	// Installed returns nil, or an error that says how to install the program. It starts nothing.
	Installed() error
	Version(context.Context, Host) (string, error)
	// Launch starts a browser that keeps its files in dir and has g for its
	// proxy. g is shut, and stays so until Begin or BeginFetch.
	Launch(ctx context.Context, h Host, dir string, g *Gate) (Browser, error)
}

// A WindowOpener is a Driver that can also open a browser for a person to use.
type WindowOpener interface {
	Driver
	// OpenWindow is like Launch.
	// asUser lets the browser show the system's logon to the hosts that its own policy lists.
	OpenWindow(ctx context.Context, h Host, dir string, g *Gate, asUser bool) (Window, error)
}

// A Window is a browser on the screen. Its Begin, Open, Export and Close are as a Browser's.
type Window interface {
	Begin(ctx context.Context, saved *login.Login) error
	Open(ctx context.Context, u *url.URL) error
	// IsOpen reports whether it still has a tab.
	IsOpen() bool
	// Export works until the person quits the program, even with no tab open.
	Export(ctx context.Context) (*login.Login, error)
	Close()
}

// Quirks are the ways in which drivers differ that their callers must allow for.
type Quirks struct {
	// StableRefs means that a ref stays with its element. Otherwise every tree numbers them anew.
	StableRefs bool
	// Watches means that Document, Received and Abort know what happened. Otherwise they return zero values.
	Watches bool
	// NeedsTrial means that Version does not show that a browser can start.
	NeedsTrial bool
	// Attached means that the browser is in a server that pacfetch neither starts, routes nor confines.
	Attached bool
	// Folder, if not empty, is where the browser's own folder must be, as it is confined and can read no other.
	Folder string
}

// A Host is what a user's browsers run under. The fields are as in browser.Options.
type Host struct {
	Router      *route.Router
	MaxBytes    int64
	IdleTimeout time.Duration
	Sandbox     func(argv, writable []string) []string
	Log         *slog.Logger
	// KeepsDownloads means that there is a folder for them. Otherwise only their names matter.
	KeepsDownloads bool
}

// A Browser takes commands, one at a time, and reports what its program says.
// Judging that is left to its caller, since the programs claim successes that are none.
type Browser interface {
	// Begin readies the browser for a session, with a saved login if that is not nil.
	Begin(ctx context.Context, saved *login.Login) error
	// BeginFetch readies it for one fetch through client, with the login that req has.
	BeginFetch(ctx context.Context, client *route.Client, req engines.Request) (Fetch, error)
	// Export returns the cookies and local storage of the session, or of the fetch.
	// Another goroutine may call it, or SetCookies, while any command but Begin or BeginFetch is running.
	Export(ctx context.Context) (*login.Login, error)
	// SetCookies stores cookies. One that has expired deletes the cookie that it replaces.
	SetCookies(ctx context.Context, cookies []cookie.Cookie) error
	// SetStorage makes changes to local storage, or returns errors.ErrUnsupported.
	SetStorage(ctx context.Context, origins []login.Storage) error

	// Open returns once u's document has begun to arrive, or with a *LoadError.
	Open(ctx context.Context, u *url.URL) error
	// Back and Reload only start the navigation.
	Back(ctx context.Context) error
	Reload(ctx context.Context) error
	// Document returns what is known of the last response that was meant to be the tab's page.
	Document() Document
	// Received returns the bytes that arrived of a Document that broke off, or nil.
	Received(ctx context.Context) []byte
	// Eval returns the value of script, which must be a string or a promise of one.
	Eval(ctx context.Context, script string) (string, error)
	// Markup returns the page as plain HTML that reads as the page looks, as far as the browser can tell. Shadow
	// roots and frames are in place, generated content is text, and fields have their live values, but for passwords.
	// What is not displayed is hidden, and what is struck out or preformatted says so in its style attribute.
	Markup(ctx context.Context) (string, error)
	// Snapshot returns the accessibility tree, with refs written [ref=e1], and the value of script.
	Snapshot(ctx context.Context, script string) (tree, value string, err error)
	// Perform acts on a ref such as e1, or on a CSS selector. Press and Type act on what has the focus.
	Perform(ctx context.Context, v Verb, element, text string) error
	Screenshot(ctx context.Context, fullPage bool) ([]byte, error)
	// Downloads returns those that are under way, and those that have ended since it was last called.
	Downloads(ctx context.Context) []Download

	Tabs(ctx context.Context) ([]Tab, error)
	NewTab(ctx context.Context) error
	ShowTab(ctx context.Context, id string) error
	CloseTab(ctx context.Context, id string) error

	// Abort frees the browser from a load that its caller has given up on.
	// It reports whether it found a script that would not end, and stopped it.
	Abort() (looping bool)
	// Notes returns what the agent should know and has not been told.
	Notes() []string
	Close()
}

// A Fetch is one fetch's use of a Browser.
type Fetch struct {
	// End cuts the page off, and leaves no tab, cookie or storage of it for the next fetch.
	End func(context.Context) error
	// RefuseWrites lets the browser send only GET and HEAD until End. Its result describes the first thing that
	// was refused, or gives "". It is nil unless the request is ReadOnly.
	RefuseWrites func() (refused func() string)
	// SetBySite reports whether a response, and not a script, has set c. It is nil if RefuseWrites is.
	SetBySite func(c cookie.Cookie) bool
}

// A Document is the response that a page came from.
type Document struct {
	URL    string // without a fragment
	Status int
	Header http.Header
	// Failure is the browser's word for why the body broke off, if it did.
	Failure string
	// Open are the page's requests for data and scripts that have not ended.
	Open []Request
}

// A Request is one that a page has made.
type Request struct {
	ID, URL string
	// Due is when it is no longer worth waiting for.
	Due time.Time
}

// A Download is a file that a page has had the browser fetch.
type Download struct {
	Name string // as the site suggests it
	Path string // inside the browser's folder
	// Done means that it has ended: at the host's MaxBytes if TooLarge, or else badly if there is a Failure.
	Done, TooLarge bool
	Failure        string
}

// A Tab is one of a browser's tabs.
type Tab struct {
	ID, URL, Title string
	Active         bool
}

// A Verb is something done to an element.
type Verb string

// The verbs.
const (
	Click  Verb = "click"
	Focus  Verb = "focus"
	Fill   Verb = "fill"
	Choose Verb = "select"
	Press  Verb = "press" // a key or a chord, such as Control+a
	Type   Verb = "type"  // key by key
)

var (
	// ErrLost means that the browser, or its page, is gone or will not answer.
	ErrLost = errors.New("the browser crashed or stopped answering")
	// ErrReplaced means that an element was gone when an action reached for it.
	ErrReplaced = errors.New("the page has replaced it")
	// ErrCovered means that a click was not made, because another element was in the way.
	ErrCovered = errors.New("it is covered")
	// ErrLoop is the failure to report when Abort has stopped a script.
	ErrLoop error = fail.New(fail.Timeout,
		"the page arrived, but a script kept the browser busy until it was stopped: it seems to loop forever").
		WithFix("if the script is yours, correct it; " +
			"if it is the page's, read the page without scripts, with fetch and the engine http")
)

// A LoadError is a browser's own account of a page that did not load.
type LoadError struct{ Text string }

func (e *LoadError) Error() string { return e.Text }

// An Object is a JSON object to send to a program or a page.
type Object = map[string]any
