package agent

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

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
	notes []string
}

type tab struct {
	session  string // lasts as long as the tab
	request  string // for document
	document driver.Document
}

// maxReceived bounds what Chromium keeps of a body, for when it breaks off.
const maxReceived = 8 << 20

// An event has the fields that are read from any event about a tab.
type event struct {
	SessionID, TargetID, FrameID, RequestID string
	Type, Message, ErrorText                string
	StatusCode                              int
	Request                                 struct{ URL string }
	Headers                                 map[string]string
	Canceled                                bool
	TargetInfo                              struct{ TargetID, Type string }
	Response                                struct {
		URL     string
		Status  int
		Headers map[string]string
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
	case method == "Target.targetCreated":
		d.post("", "Target.attachToTarget", driver.Object{"targetId": e.TargetInfo.TargetID, "flatten": true})
	case method == "Target.targetCrashed" && !w.attended.Load():
		d.hangUp()
	case method == "Page.javascriptDialogOpening" && !w.attended.Load():
		accept := e.Type == "alert" || e.Type == "beforeunload"
		w.note(driver.DialogNote(e.Type, e.Message, accept))
		d.post(msg.SessionID, "Page.handleJavaScriptDialog", driver.Object{"accept": accept})
	default:
		d.writes.Load().noteResponse(e.Headers)
		w.record(d, msg.Method, e)
	}
}

func (w *watcher) record(d *devtools, method string, e event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch method {
	case "Target.attachedToTarget":
		if _, known := w.tabs[e.TargetInfo.TargetID]; !known && e.TargetInfo.Type == "page" {
			w.tabs[e.TargetInfo.TargetID] = &tab{session: e.SessionID}
			d.post(e.SessionID, "Page.enable", nil)
			d.post(e.SessionID, "DOMStorage.enable", nil)
			askStorage(d, e.SessionID)
			d.post(e.SessionID, "Network.enable", driver.Object{
				"maxTotalBufferSize": 2 * maxReceived, "maxResourceBufferSize": maxReceived, "maxPostDataSize": 1,
			})
		}
	case "Target.targetDestroyed":
		delete(w.tabs, e.TargetID)
	case "Network.requestWillBeSent":
		if t := w.tabs[e.FrameID]; t != nil && e.Type == "Document" {
			t.request, t.document = e.RequestID, driver.Document{URL: e.Request.URL}
		}
	default:
		for _, t := range w.tabs {
			if t.request == e.RequestID {
				t.advance(method, e)
			}
		}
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
