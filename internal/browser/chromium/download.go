package chromium

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"sync"

	"pacfetch/internal/browser/driver"
)

// downloads follows the files that a session's pages download.
type downloads struct {
	mu        sync.Mutex
	contextID string            // of the session's browser context
	limit     int64             // of a file's bytes
	list      []driver.Download // by Path, which ends in Chromium's id
}

const (
	downloadsFolder = "downloads"
	// maxDownloads bounds those that have begun and have not been told of.
	maxDownloads = 20
)

// record applies one of the Browser domain's events.
func (l *downloads) record(d *devtools, msg message) {
	var e struct {
		GUID, SuggestedFilename, State string
		TotalBytes, ReceivedBytes      float64
	}
	_ = json.Unmarshal(msg.Params, &e)
	l.mu.Lock()
	defer l.mu.Unlock()
	path := filepath.Join(downloadsFolder, e.GUID)
	cancel := func() {
		d.post("", "Browser.cancelDownload", driver.Object{"guid": e.GUID, "browserContextId": l.contextID})
	}
	switch i := slices.IndexFunc(l.list, func(d driver.Download) bool { return d.Path == path }); {
	case msg.Method == "Browser.downloadWillBegin" && len(l.list) < maxDownloads:
		l.list = append(l.list, driver.Download{Name: e.SuggestedFilename, Path: path})
	case i < 0 && e.State != "canceled":
		cancel()
	case i < 0 || l.list[i].Done:
	case max(e.TotalBytes, e.ReceivedBytes) > float64(l.limit):
		l.list[i].Done, l.list[i].TooLarge = true, true
		cancel()
	case e.State == "canceled":
		l.list[i].Done, l.list[i].Failure = true, "it broke off"
	case e.State == "completed":
		l.list[i].Done = true
	}
}

// allowDownloads has Chromium report a session's downloads, and keep them if the host does.
func (c *Browser) allowDownloads(ctx context.Context) error {
	l := &c.devtools.watcher.downloads
	l.mu.Lock()
	l.contextID, l.limit = c.contextID, c.host.MaxBytes
	l.mu.Unlock()
	behavior := driver.Object{"behavior": "deny", "eventsEnabled": true}
	if c.host.KeepsDownloads {
		behavior["behavior"], behavior["downloadPath"] = "allowAndName", filepath.Join(c.dir, downloadsFolder)
	}
	_, err := c.call(ctx, "Browser.setDownloadBehavior", behavior)
	return err
}

// Downloads knows of every tab's.
func (c *Browser) Downloads(context.Context) []driver.Download {
	l := &c.devtools.watcher.downloads
	l.mu.Lock()
	defer l.mu.Unlock()
	all := slices.Clone(l.list)
	l.list = slices.DeleteFunc(l.list, func(d driver.Download) bool { return d.Done })
	return all
}
