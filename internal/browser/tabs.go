package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/weburl"
)

// A Tab is one of a session's tabs.
type Tab struct {
	id         string // the program's
	label      string // the agent's, such as t2
	URL, Title string
	Active     bool
}

// A tabList is a session's tabs as last seen.
type tabList struct {
	open   []Tab
	active string // an id
	opened int    // how many there have ever been
}

const maxTabs = 20

// syncTabs catches up with the tabs that pages have opened and closed. Like a
// person, it follows a new tab, and goes back when that one closes.
func (s *session) syncTabs(ctx context.Context) (moved bool, err error) {
	tabs, err := s.view.tabs(ctx)
	if err != nil {
		return false, err
	}
	if len(tabs) == 0 {
		return false, errLost
	}
	was := s.tabs.active
	for i := range tabs {
		t := &tabs[i]
		if known := slices.IndexFunc(s.tabs.open, func(old Tab) bool { return old.id == t.id }); known >= 0 {
			t.label = s.tabs.open[known].label
			continue
		}
		s.tabs.opened++
		t.label, s.tabs.active = fmt.Sprint("t", s.tabs.opened), t.id
	}
	s.tabs.open = tabs
	i := slices.IndexFunc(tabs, func(t Tab) bool { return t.id == s.tabs.active })
	if i < 0 {
		i = len(tabs) - 1
		s.pending = append(s.pending, "the tab was closed; now in tab "+tabs[i].label)
	} else if was != "" && was != s.tabs.active {
		s.pending = append(s.pending, "now in the new tab "+tabs[i].label)
	}
	if s.tabs.active = tabs[i].id; !tabs[i].Active {
		err = s.view.showTab(ctx, tabs[i].id)
	}
	return was != s.tabs.active, err
}

// inLiveTab runs read, and again in another tab if it failed because its own closed.
func (s *session) inLiveTab(ctx context.Context, read func() error) error {
	err := read()
	if errors.Is(err, errLost) {
		if moved, _ := s.syncTabs(ctx); moved {
			return read()
		}
	}
	return err
}

// A TabAction is something to do with a session's tabs.
type TabAction string

// The actions.
const (
	ListTabs  TabAction = "list"
	NewTab    TabAction = "new"
	SelectTab TabAction = "select"
	CloseTab  TabAction = "close"
)

// Tabs does action to the tab with the given label, or the active one, and lists the tabs.
func (m *Manager) Tabs(ctx context.Context, name string, action TabAction, label string) (Page, error) {
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, page *Page) error {
		if _, err := s.syncTabs(ctx); err != nil {
			return err
		}
		if action != ListTabs {
			if err := s.changeTabs(ctx, action, label); err != nil {
				return err
			}
		}
		if _, err := s.look(ctx); err != nil {
			return err
		}
		page.Content = s.listTabs()
		return nil
	}})
}

func (s *session) changeTabs(ctx context.Context, action TabAction, label string) (err error) {
	label = strings.TrimPrefix(fold(label), "t")
	i := slices.IndexFunc(s.tabs.open, func(t Tab) bool { return t.label == "t"+label || label == "" && t.id == s.tabs.active })
	switch {
	case action == NewTab && len(s.tabs.open) >= maxTabs:
		return fail.New(fail.Policy, "the limit of %d tabs is reached", maxTabs).WithFix("close one")
	case action == NewTab:
		err = s.view.newTab(ctx)
	case i < 0:
		return fail.New(fail.Invalid, "there is no tab %.20q", "t"+label).WithFix("list the tabs with browser_tabs")
	case action == SelectTab:
		s.tabs.active = s.tabs.open[i].id
	case len(s.tabs.open) == 1:
		return fail.New(fail.Invalid, "the last tab cannot be closed").WithFix("close the session with browser_session")
	default:
		err = s.view.closeTab(ctx, s.tabs.open[i].id)
	}
	if err == nil {
		_, err = s.syncTabs(ctx)
	}
	return err
}

func (s *session) listTabs() string {
	var b strings.Builder
	for _, t := range s.tabs.open {
		if t.id == s.tabs.active {
			t.label, t.URL, t.Title = t.label+" (active)", s.here.URL, s.here.Title
		}
		fmt.Fprintf(&b, "%s %.300s %.100q\n", t.label, weburl.Redact(t.URL), t.Title)
	}
	return b.String()
}
