package browser

import (
	"cmp"
	"context"
	"errors"
	"time"

	"pacfetch/internal/browser/act"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/verdict"
)

// startGrace is how long a navigation or a tab may take to show, once it is known to be coming.
const startGrace = 3 * time.Second

// Click does act.Click in a session.
func (m *Manager) Click(ctx context.Context, name, target string, accept bool) verdict.Result {
	a, err := act.Click(target, accept)
	return m.perform(ctx, name, a, err)
}

// Fill does act.Fill in a session. Uploads come from the files folder.
func (m *Manager) Fill(ctx context.Context, name, target, text string, submit bool) verdict.Result {
	a, err := act.Fill(target, text, submit, m.readUploads)
	return m.perform(ctx, name, a, err)
}

// Press does act.Press in a session.
func (m *Manager) Press(ctx context.Context, name, key, target string) verdict.Result {
	a, err := act.Press(key, target)
	return m.perform(ctx, name, a, err)
}

// Evaluate does act.Evaluate in a session.
func (m *Manager) Evaluate(ctx context.Context, name, js string, maxLength int) verdict.Result {
	a, err := act.Evaluate(js, maxLength)
	return m.perform(ctx, name, a, err)
}

// perform does a in a session, unless making it failed with invalid.
func (m *Manager) perform(ctx context.Context, name string, a act.Action, invalid error) verdict.Result {
	if invalid != nil {
		return verdict.Failed("", invalid)
	}
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, page *verdict.Result) error {
		if _, err := s.lookAtPage(ctx); err != nil {
			return err
		}
		for tries := 1; ; tries++ {
			if err := s.view.Locate(ctx, &a); err != nil {
				return err
			}
			if err := s.performOnce(ctx, a, page); !errors.Is(err, driver.ErrReplaced) || tries == a.Tries {
				return err
			}
		}
	}})
}

// performOnce does a, and follows it to the tab, the page or the download that it leads to.
func (s *session) performOnce(ctx context.Context, a act.Action, page *verdict.Result) error {
	s.view.client.Reset(ctx)
	before := s.here.Document
	done, err := s.view.Do(ctx, a, before)
	page.Content = done.Content
	s.note(done.Notes...)
	s.warn(done.Warnings...)
	if err != nil {
		return err
	}
	var moved bool // to another tab
	err = driver.PollFor(ctx, startGrace, func() (_ bool, err error) {
		moved, err = s.syncTabs(ctx)
		return moved || !done.Opening || s.hasDownload(ctx), err
	})
	if err != nil {
		return err
	}
	if moved && errors.Is(done.Failure, driver.ErrLost) {
		done.Failure = nil // the action closed its own tab
	}
	err = s.inLiveTab(ctx, func() error {
		state, err := s.awaitOutcome(ctx, before, moved)
		if err != nil {
			return err
		}
		if state.Document != before {
			return s.awaitArrival(ctx)
		}
		s.setHere(ctx, state)
		return s.awaitDownloads(ctx)
	})
	return cmp.Or(done.Failure, err)
}

// awaitOutcome waits until the tab shows the page that is on its way, if one is.
func (s *session) awaitOutcome(ctx context.Context, before string, moved bool) (state act.PageState, err error) {
	var begun bool // a navigation or a download has begun, and the old page is still there
	err = driver.PollFor(ctx, startGrace, func() (bool, error) {
		state, err = s.view.State(ctx, act.Parts)
		begun = (state.Leaving || state.Saving) && state.Document == before
		coming := begun || moved && state.IsBlank()
		return !coming || s.hasDownload(ctx), err
	})
	if err == nil && begun && len(s.downloads) == 0 {
		s.note("a navigation or a download began but nothing has come; a later call tells of it if it does")
	}
	return state, err
}
