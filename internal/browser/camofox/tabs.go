package camofox

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/weburl"
)

func (c *camofox) Tabs(ctx context.Context) ([]driver.Tab, error) {
	reply, err := c.call(ctx, http.MethodGet, "/tabs", nil)
	switch {
	case err != nil:
		return nil, err
	case len(reply.Tabs) == 0 && !c.attached() && !slices.Contains(c.own, c.tab):
		if err := c.reopen(ctx); err != nil {
			return nil, err
		}
		return c.Tabs(ctx)
	case len(reply.Tabs) == 0:
		return nil, driver.ErrLost
	}
	var tabs []driver.Tab
	for _, t := range reply.Tabs {
		tabs = append(tabs, driver.Tab{ID: t.TabID, URL: t.URL, Title: t.Title, Active: t.TabID == c.tab})
		if t.TabID == c.opener.ID {
			c.opener.URL = t.URL
		}
	}
	c.listed = time.Now()
	return tabs, nil
}

// reopen recovers from a popup that closed itself, as one does after a login.
// The server goes on listing it, and at the next command for it destroys the
// session, first writing out its cookies.
func (c *camofox) reopen(ctx context.Context) error {
	var written bool
	err := driver.PollFor(ctx, 3*time.Second, func() (bool, error) {
		const clockSlack = 20 * time.Millisecond // files are stamped by a coarser clock
		info, err := os.Stat(c.statePath())
		written = err == nil && info.ModTime().After(c.listed.Add(-clockSlack))
		return written, nil
	})
	if err != nil || !written {
		return cmp.Or(err, driver.ErrLost)
	}
	saved, unread := c.readState()
	u, badURL := weburl.Parse(c.opener.URL)
	if unread != nil || badURL != nil {
		return driver.ErrLost
	}
	// The old user's name is not free until some time that the server does not tell.
	if err := c.Begin(ctx, saved); err != nil {
		return err
	}
	c.notes = append(c.notes,
		"the popup closed, and camofox dropped every tab with it; the page that opened it was loaded anew")
	return driver.Fatal(ctx, c.Open(ctx, u))
}

// NewTab opens a blank one. Given an address that fails, the server would leave a tab and not name it.
func (c *camofox) NewTab(ctx context.Context) error {
	reply, err := c.call(ctx, http.MethodPost, "/tabs", driver.Object{"sessionKey": "pacfetch"})
	if err != nil {
		return err
	}
	c.own = append(c.own, reply.TabID)
	return c.ShowTab(ctx, reply.TabID)
}

func (c *camofox) ShowTab(_ context.Context, id string) error {
	c.tab = id
	if slices.Contains(c.own, id) {
		c.opener = driver.Tab{ID: id}
	}
	return nil
}

func (c *camofox) CloseTab(ctx context.Context, id string) error {
	c.own = slices.DeleteFunc(c.own, func(own string) bool { return own == id })
	_, err := c.send(ctx, http.MethodDelete, "/tabs/"+url.PathEscape(id), nil)
	return err
}

func (c *camofox) Notes() []string {
	notes := c.notes
	c.notes = nil
	if c.attached() {
		notes = append(notes, notRouted)
	}
	return notes
}
