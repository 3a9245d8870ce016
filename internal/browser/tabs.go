package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/verdict"
	"pacfetch/internal/weburl"
)

// A tab is one of a session's tabs.
type tab struct {
	driver.Tab
	label string // the agent's name for it, such as t2
}

// A tabList is a session's tabs as last seen.
type tabList struct {
	open   []tab
	active string // an id
	opened int    // how many there have ever been
}

const maxTabs = 20

// syncTabs catches up with the tabs that pages have opened and closed. Like a
// person, it follows a new tab, and goes back when that one closes.
func (s *session) syncTabs(ctx context.Context) (moved bool, err error) {
	listed, err := s.view.Tabs(ctx)
	if err != nil {
		return false, err
	}
	if len(listed) == 0 {
		return false, driver.ErrLost
	}
	was, tabs := s.tabs.active, make([]tab, len(listed))
	for i := range tabs {
		t := &tabs[i]
		t.Tab = listed[i]
		if known := slices.IndexFunc(s.tabs.open, func(old tab) bool { return old.ID == t.ID }); known >= 0 {
			t.label = s.tabs.open[known].label
			continue
		}
		s.tabs.opened++
		t.label, s.tabs.active = fmt.Sprint("t", s.tabs.opened), t.ID
	}
	s.tabs.open = tabs
	i := slices.IndexFunc(tabs, func(t tab) bool { return t.ID == s.tabs.active })
	if i < 0 {
		i = len(tabs) - 1
		s.note("the tab was closed; now in tab " + tabs[i].label)
	} else if was != "" && was != s.tabs.active {
		s.note("now in the new tab " + tabs[i].label)
	}
	s.tabs.active = tabs[i].ID
	if !tabs[i].Active {
		err = s.view.ShowTab(ctx, tabs[i].ID)
	}
	if errors.Is(err, driver.ErrLost) && was != s.tabs.active { // a tab that only began a download closes at once
		_, err = s.syncTabs(ctx)
		return true, err
	}
	return was != s.tabs.active, err
}

// inLiveTab runs read, and again in another tab if it failed because its own closed.
func (s *session) inLiveTab(ctx context.Context, read func() error) error {
	err := read()
	if errors.Is(err, driver.ErrLost) {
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

// A TabRequest says what to do with a session's tabs.
type TabRequest struct {
	// Action may be empty. It is then NewTab if there is a URL, SelectTab if there is a Tab, and else ListTabs.
	Action TabAction
	// Tab is a label, such as t2, or empty for the active tab.
	Tab string
	// URL and Admit are for a new tab, as in a Navigation.
	URL   string
	Admit Admit
}

// Tabs does as r says and, unless it has loaded a page, lists the tabs.
func (m *Manager) Tabs(ctx context.Context, name string, r TabRequest) verdict.Result {
	switch {
	case r.URL != "" && r.Action != "" && r.Action != NewTab:
		return verdict.Failed("", fail.New(fail.Invalid, "url goes only with the action new").
			WithFix("use browser_navigate for the active tab"))
	case r.URL != "":
		return m.Navigate(ctx, name, Navigation{URL: r.URL, Admit: r.Admit, newTab: true})
	case r.Action == "" && r.Tab != "":
		r.Action = SelectTab
	}
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, page *verdict.Result) error {
		if _, err := s.syncTabs(ctx); err != nil {
			return err
		}
		if r.Action != "" && r.Action != ListTabs {
			if err := s.changeTabs(ctx, r.Action, r.Tab); err != nil {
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
	label = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(label)), "t")
	i := slices.IndexFunc(s.tabs.open, func(t tab) bool {
		return t.label == "t"+label || label == "" && t.ID == s.tabs.active
	})
	switch {
	case action == NewTab && len(s.tabs.open) >= maxTabs:
		return fail.New(fail.Policy, "the limit of %d tabs is reached", maxTabs).WithFix("close one")
	case action == NewTab:
		err = s.view.NewTab(ctx)
	case i < 0:
		return fail.New(fail.Invalid, "there is no tab %.20q", "t"+label).WithFix("list the tabs with browser_tabs")
	case action == SelectTab:
		s.tabs.active = s.tabs.open[i].ID
	case len(s.tabs.open) == 1:
		return fail.New(fail.Invalid, "the last tab cannot be closed").WithFix("close the session with browser_session")
	default:
		err = s.view.CloseTab(ctx, s.tabs.open[i].ID)
	}
	if err == nil {
		_, err = s.syncTabs(ctx)
	}
	return err
}

func (s *session) listTabs() string {
	var b strings.Builder
	for _, t := range s.tabs.open {
		if t.ID == s.tabs.active {
			t.label, t.URL, t.Title = t.label+" (active)", s.here.URL, s.here.Title
		}
		fmt.Fprintf(&b, "%s %.300s %.100q\n", t.label, weburl.Redact(t.URL), t.Title)
	}
	return b.String()
}
