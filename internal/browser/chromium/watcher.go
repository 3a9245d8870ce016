package chromium

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pacfetch/internal/browser/driver"
)

// A watcher listens to every tab over DevTools. It notes how each one's document
// arrived and what it stores, closes each dialog as it opens, and hangs up if a tab crashes.
type watcher struct {
	attended  atomic.Bool // a person sees to dialogs and crashes
	storage   journal
	downloads downloads

	mu    sync.Mutex
	tabs  map[string]*tab // by target, which is also the id of the tab's main frame
	seen  int             // how many tabs there have been
	notes []string
}

// A tab is a page, or a frame that has a process of its own.
type tab struct {
	number   int    // counts from 1, in the order of opening; 0 for a frame
	session  string // lasts as long as the tab
	request  string // for document
	document driver.Document
}

// maxReceived bounds what Chromium keeps of a body, for when it breaks off.
const maxReceived = 8 << 20

// An event has the fields that are read from any event about a tab.
type event struct {
	SessionID, TargetID, FrameID, RequestID, LoaderID string
	Frame                                             struct{ ID string }
	Type, Message, ErrorText                          string
	StatusCode                                        int
	Request                                           struct{ URL string }
	Headers                                           map[string]string
	Canceled                                          bool
	TargetInfo                                        struct{ TargetID, Type string }
	Response                                          struct {
		URL, MimeType string
		Status        int
		Headers       map[string]string
	}
}

// handle takes an event, or the answer to a command that was sent with post.
func (w *watcher) handle(d *devtools, msg message) {
	var e event
	_ = json.Unmarshal(msg.Params, &e) // a reply has none
	switch method := msg.Method; {
	case method == "":
		w.storage.recordWhole(msg)
	case strings.HasPrefix(method, "DOMStorage."):
		w.storage.record(msg)
	case method == "Network.webSocketCreated", method == "Network.webSocketClosed":
		d.writes.Load().refuses("the messages of", "a WebSocket")
	case method == "Page.domContentEventFired":
		askStorage(d, msg.SessionID)
	case strings.HasPrefix(method, "Browser.download"):
		w.downloads.record(d, msg)
	case method == "Target.detachedFromTarget":
		d.abandon(e.SessionID)
	case method == "Target.targetCrashed" && !w.attended.Load() && w.tab(e.TargetID).number > 0:
		d.hangUp()
	case method == "Page.javascriptDialogOpening" && !w.attended.Load():
		accept := e.Type == "alert" || e.Type == "beforeunload"
		w.note(driver.DialogNote(e.Type, e.Message, accept))
		d.post(msg.SessionID, "Page.handleJavaScriptDialog", driver.Object{"accept": accept})
	default:
		d.writes.Load().noteResponse(e.Headers)
		w.record(d, msg.SessionID, msg.Method, e)
	}
}

func (w *watcher) record(d *devtools, session, method string, e event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch method {
	case "Target.targetCreated":
		t := new(tab)
		if e.TargetInfo.Type == "page" {
			w.seen++
			t.number = w.seen
		}
		w.tabs[e.TargetInfo.TargetID] = t
		d.post("", "Target.attachToTarget", driver.Object{"targetId": e.TargetInfo.TargetID, "flatten": true})
	case "Target.attachedToTarget":
		t := w.tabs[e.TargetInfo.TargetID]
		if t == nil || t.session != "" {
			return
		}
		t.session = e.SessionID
		if t.number > 0 {
			d.post(t.session, "Page.enable", nil)
			d.post(t.session, "DOMStorage.enable", nil)
			askStorage(d, t.session)
			d.post(t.session, "Network.enable", driver.Object{
				"maxTotalBufferSize": 2 * maxReceived, "maxResourceBufferSize": maxReceived, "maxPostDataSize": 1,
			})
		}
	case "Target.targetDestroyed":
		delete(w.tabs, e.TargetID)
	default:
		for id, t := range w.tabs {
			if t.session == session {
				t.followRequests(id, method, e)
			}
			if method == "Network.requestWillBeSent" && e.Type == "Document" && e.FrameID == id {
				t.request, t.document = e.RequestID, driver.Document{URL: e.Request.URL}
			} else if t.request == e.RequestID {
				t.advance(method, e)
			}
		}
	}
}

// How long a request is worth waiting for. A long poll looks like any other until then.
const (
	requestGrace = 4 * time.Second
	streamGrace  = 300 * time.Millisecond // from a stream's start, for its first events
)

// followRequests keeps the list of the requests for data and scripts that the page in the tab id has open.
func (t *tab) followRequests(id, method string, e event) {
	const maxOpen = 100
	// The list is never changed in place, since callers have copies of it.
	others := slices.DeleteFunc(slices.Clone(t.document.Open), func(r driver.Request) bool { return r.ID == e.RequestID })
	isData := slices.Contains([]string{"XHR", "Fetch", "EventSource", "Script"}, e.Type)
	open := func(grace time.Duration) {
		request := driver.Request{ID: e.RequestID, URL: cmp.Or(e.Request.URL, e.Response.URL), Due: time.Now().Add(grace)}
		t.document.Open = slices.Concat(others, []driver.Request{request})
	}
	// An answer that may not be stored never ends if the page leaves it unread. A short one came with its head.
	header := headerOf(e.Response.Headers)
	length := header.Get("Content-Length")
	isWhole := strings.Contains(header.Get("Cache-Control"), "no-store") && length != "" && len(length) <= 3
	switch {
	case method == "Page.frameNavigated" && e.Frame.ID == id:
		t.document.Open = nil
	case method == "Network.loadingFinished", method == "Network.loadingFailed", isWhole:
		t.document.Open = others
	case !isData || e.LoaderID == "" || len(others) == maxOpen: // a worker's script ends in the worker's own session
	case method == "Network.requestWillBeSent":
		open(requestGrace)
	case e.Response.MimeType == "text/event-stream":
		open(streamGrace)
	}
}

// advance applies an event of the request for t's document.
func (t *tab) advance(method string, e event) {
	switch {
	case method == "Network.responseReceived":
		t.document.Status, t.document.Header = e.Response.Status, headerOf(e.Response.Headers)
	case method == "Network.responseReceivedExtraInfo" && t.document.Header == nil:
		// This is the only event for a response that is not shown.
		t.document.Status = e.StatusCode
	case method == "Network.loadingFailed" && !e.Canceled:
		t.document.Failure = e.ErrorText
	}
}

func headerOf(fields map[string]string) http.Header {
	header := make(http.Header)
	for name, values := range fields {
		header[http.CanonicalHeaderKey(name)] = strings.Split(values, "\n")
	}
	return header
}

func (w *watcher) tab(target string) tab {
	w.mu.Lock()
	defer w.mu.Unlock()
	if t := w.tabs[target]; t != nil {
		return *t
	}
	return tab{}
}

func (w *watcher) hasTabs() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.tabs) > 0
}

func (w *watcher) note(text string) {
	const maxNotes = 3
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.notes) < maxNotes && !slices.Contains(w.notes, text) {
		w.notes = append(w.notes, text)
	}
}

func (w *watcher) takeNotes() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	notes := w.notes
	w.notes = nil
	return notes
}
