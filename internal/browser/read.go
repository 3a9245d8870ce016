package browser

import (
	"cmp"
	"context"
	"errors"

	"pacfetch/internal/browser/act"
	"pacfetch/internal/browser/driver"
	"pacfetch/internal/page"
	"pacfetch/internal/page/passage"
	"pacfetch/internal/text"
	"pacfetch/internal/verdict"
)

// A Part asks for some of the page's text. The fields are as in fetch.Request,
// but the default format is the snapshot.
type Part struct {
	Format, Find          string
	StartIndex, MaxLength int
}

// A reading is the page as it was last read, kept so that its later parts match its first.
type reading struct {
	document string
	format   page.Format
	text     passage.Text
}

// Read returns the page's accessibility tree, or its content in another format.
func (m *Manager) Read(ctx context.Context, name string, part Part) verdict.Result {
	format, err := page.ParseFormat(cmp.Or(part.Format, string(page.Snapshot)))
	if err != nil {
		return verdict.Failed("", err)
	}
	if err := passage.CheckRange(part.StartIndex, part.MaxLength); err != nil {
		return verdict.Failed("", err)
	}
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, p *verdict.Result) error {
		if part.StartIndex == 0 || s.reading.format != format || s.reading.document != s.here.Document {
			if err := s.read(ctx, format); err != nil {
				return err
			}
		}
		s.warnOfFailure()
		return p.Select(s.reading.text, part.Find, part.StartIndex, part.MaxLength)
	}})
}

func (s *session) read(ctx context.Context, format page.Format) error {
	content, state, err := s.capture(ctx, format)
	// The tabs are checked only when something is amiss, which keeps the usual read to one command.
	if errors.Is(err, driver.ErrLost) || err == nil && state.Document != s.here.Document {
		var moved bool
		moved, err = s.syncTabs(ctx)
		if err == nil && (moved || state.Document == "") {
			content, state, err = s.capture(ctx, format)
		}
	}
	if err != nil {
		return err
	}
	state.HTML = ""
	s.setHere(ctx, state)
	if err := cmp.Or(s.usable(), s.here.errPDF()); err != nil {
		return err
	}
	s.warn(s.view.gaps(ctx)...)
	var doc page.Document
	if format == page.Snapshot {
		s.view.KeepRefs(content, state)
		doc.Content = text.Clean(content)
	} else if doc, err = page.Read(ctx, s.here.input(content), page.Options{Format: format}); err != nil {
		return err
	}
	s.reading = reading{document: state.Document, format: format, text: doc.Text}
	return nil
}

// warnOfFailure warns a reader of the page that it is a proxy's notice, or only a part.
func (s *session) warnOfFailure() {
	if s.here.failure != nil {
		s.warn(cause(s.here.failure))
	}
}

// capture returns the page's tree or, for another format, its HTML.
func (s *session) capture(ctx context.Context, format page.Format) (content string, state act.PageState, err error) {
	if format == page.Snapshot {
		content, state, err = s.view.Tree(ctx)
	} else {
		state, err = s.view.State(ctx, act.HTML)
		content = state.HTML
	}
	if int64(len(content)) > s.m.opts.MaxBytes {
		err = driver.TooLarge(s.m.opts.MaxBytes)
	}
	return content, state, err
}

// Screenshot takes a picture of the window, or of the whole page.
func (m *Manager) Screenshot(ctx context.Context, name string, fullPage bool) verdict.Result {
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, p *verdict.Result) error {
		if _, err := s.lookAtPage(ctx); err != nil {
			return err
		}
		if err := s.here.errPDF(); err != nil {
			return err
		}
		s.warnOfFailure()
		return driver.Retry(ctx, func() (err error) {
			p.Screenshot, err = s.view.Screenshot(ctx, fullPage)
			return err
		})
	}})
}
