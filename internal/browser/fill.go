package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
)

// Fill puts text in a field, picks it from a list, ticks a box or uploads a file
// as it says, and reads the field back. With submit it then submits it.
func (m *Manager) Fill(ctx context.Context, name, target, text string, submit bool) (Page, error) {
	t, err := parseTarget(target, true)
	if err != nil {
		return Page{}, err
	}
	if len(text) > maxInput {
		return Page{}, fail.New(fail.Invalid, "text is longer than %d bytes", maxInput).WithFix("shorten it")
	}
	return m.do(ctx, call{session: name, step: func(ctx context.Context, s *session, page *Page) error {
		return s.actOn(ctx, t, false, func(e element) error {
			f := &filling{session: s, element: e, text: text, submits: submit}
			err := f.fill(ctx)
			if err == nil && submit {
				err = f.submit(ctx)
			}
			if err != nil && driver.Fatal(ctx, err) == nil {
				if text != "" && !errors.Is(err, driver.ErrReplaced) && strings.Contains(err.Error(), text) {
					err = errors.New(strings.ReplaceAll(err.Error(), text, "…"))
				}
				return fail.New(fail.Invalid, "cannot fill %v: %w", e, err).WithFix("take a browser_snapshot to see how the page stands")
			}
			if err == nil {
				page.Content = fmt.Sprint("filled ", e, f.outcome)
			}
			return err
		})
	}})
}

// A filling is one try at filling an element.
type filling struct {
	*session
	element element
	text    string
	submits bool
	field   field  // as it was found
	outcome string // to add to the result
}

// A field is what js/field.js says at any of its steps.
type field struct {
	Kind                             string
	Typed, Secret, Multiple, Focused bool
	Checked                          bool
	Mac                              bool // its shortcuts take Meta
	Value                            string
	Options                          []option
	Refused                          string // the input's type
	Gone, Submitted                  bool
}

func (f *filling) step(ctx context.Context, step string, args driver.Object) (field, error) {
	all := driver.Object{"step": step}
	maps.Copy(all, args)
	return callScript[field](ctx, f.view, "field", all)
}

// focus gives e the focus, and has js/field.js take hold of it.
func (s *session) focus(ctx context.Context, e element) (field, error) {
	if err := s.view.Perform(ctx, driver.Focus, e.Selector, ""); err != nil {
		return field{}, err
	}
	args := driver.Object{"step": "take"}
	if !driver.IsRef(e.Selector) {
		args["selector"] = e.Selector
	}
	return callScript[field](ctx, s.view, "field", args)
}

func (f *filling) fill(ctx context.Context) (err error) {
	e := f.element
	notField := fail.New(fail.Invalid, "%v is not a field", e).WithFix("name a text field, a list or a checkbox, or use browser_click")
	if isToggle(e.Role) {
		return f.toggle(ctx)
	}
	// A tree shows a file input, and some lists, as buttons.
	if !isField(e.Role) && !e.Editable && e.Role != "button" && e.Role != "file" {
		return notField
	}
	if f.field, err = f.focus(ctx, e); err != nil {
		return err
	}
	switch kind := f.field.Kind; {
	case f.field.Gone:
		return driver.ErrReplaced
	case kind == "file":
		return f.upload(ctx)
	case kind == "list":
		return f.choose(ctx)
	case e.Role == "button":
		return notField
	case kind == "select", kind == "frame" && e.Options != nil:
		i := indexOption(e.Options, f.text)
		if i < 0 {
			return errNoOption(e, e.Options)
		}
		f.text = e.Options[i].Label
		err = f.view.Perform(ctx, driver.Choose, e.Selector, f.text)
	case kind == "picker":
		var set field
		if set, err = f.step(ctx, "set", driver.Object{"text": f.text}); set.Refused != "" {
			return fail.New(fail.Invalid, "this %.20s field does not take that value", set.Refused).WithFix("write it as HTML does, such as 2030-12-31 or 23:59")
		}
	case kind == "editor" && f.field.Focused:
		return f.edit(ctx)
	case kind == "text":
		return f.write(ctx)
	case kind == "frame":
		err = f.view.Perform(ctx, driver.Fill, e.Selector, f.text)
	default: // the programs would report success
		return fail.New(fail.Invalid, "%v takes no text", e).WithFix("work it with browser_press or browser_click")
	}
	if err != nil {
		return err
	}
	if f.field.Kind == "frame" {
		f.pending = append(f.pending, "the field is in another site's frame, so it was not read back")
		return nil
	}
	return f.verify(f.readBack(ctx, "read"))
}

func (f *filling) toggle(ctx context.Context) error {
	e := f.element
	on := slices.Contains([]string{"true", "on", "yes", "1", "checked"}, fold(f.text))
	if !on && (e.Role == "radio" || !slices.Contains([]string{"false", "off", "no", "0", "unchecked", ""}, fold(f.text))) {
		return fail.New(fail.Invalid, "%v takes no text", e).WithFix("give true, or for a checkbox false")
	}
	if on == e.Checked {
		return nil
	}
	if err := f.click(ctx, e); err != nil {
		return err
	}
	if stuck, err := lasts(ctx, func() bool { return f.isChecked(ctx, e) == e.Checked }); err != nil || !stuck {
		return err
	}
	return fail.New(fail.Invalid, "%v was clicked, but did not change", e).WithFix("take a browser_snapshot to see what the page wants first")
}

// isChecked reports whether e is checked now. One that the click has done away with counts as changed.
func (f *filling) isChecked(ctx context.Context, e element) bool {
	var now []element
	if driver.IsRef(e.Selector) {
		tree, _, _ := f.view.tree(ctx)
		now = foundNodes(slices.DeleteFunc(parseTree(tree), func(n node) bool { return n.ref != e.Selector })).Elements
	} else if read, err := f.step(ctx, "take", driver.Object{"selector": e.Selector}); err == nil && !read.Gone {
		return read.Checked
	}
	if len(now) != 1 || now[0].Name != e.Name {
		return !e.Checked
	}
	return now[0].Checked
}

// readGrace is how long a field may take to show what it was given.
const readGrace = time.Second

// lasts reports whether a condition stays true for all of readGrace.
func lasts(ctx context.Context, holds func() bool) (held bool, err error) {
	limit := driver.Grace(ctx, readGrace)
	err = driver.Poll(ctx, func() (bool, error) {
		held = holds()
		return !held || time.Now().After(limit), nil
	})
	return held, err
}

// write fills a plain field at one stroke or, if the page undoes that, key by key.
func (f *filling) write(ctx context.Context) error {
	if err := f.view.Perform(ctx, driver.Fill, f.element.Selector, f.text); err != nil {
		return err
	}
	now, err := f.readBack(ctx, "read")
	if err == nil && !now.Gone && now.Focused && gist(now.Value) != gist(f.text) && f.text != "" && isTypable(f.text) {
		if err := f.retype(ctx, now.Value); err != nil {
			return err
		}
		now, err = f.readBack(ctx, "read")
	}
	return f.verify(now, err)
}

// isTypable reports whether text is short, and has no Enter or Tab.
func isTypable(text string) bool {
	return len(text) <= 256 && !strings.ContainsFunc(text, unicode.IsControl)
}

// retype types the text in place of old.
func (f *filling) retype(ctx context.Context, old string) error {
	if old != "" { // camofox clears with Delete, which in an empty list removes a choice
		if err := f.view.Perform(ctx, driver.Fill, f.element.Selector, ""); err != nil {
			return err
		}
	}
	return f.view.Perform(ctx, driver.Type, "", f.text)
}

// edit replaces an editor's text by pasting. Typed text would be indented, and its brackets closed.
func (f *filling) edit(ctx context.Context) error {
	selectAll := "Control+a"
	if f.field.Mac {
		selectAll = "Meta+a"
	}
	err := f.press(ctx, selectAll)
	if err == nil && f.text == "" {
		err = f.press(ctx, "Backspace")
	} else if err == nil {
		_, err = f.step(ctx, "paste", driver.Object{"text": f.text})
	}
	if err != nil {
		return err
	}
	var now field
	_, late := lasts(ctx, func() bool { // an editor may take its time over a paste
		if err = f.press(ctx, selectAll); err == nil {
			now, err = f.readBack(ctx, "copy")
		}
		return err == nil && !now.Gone && gist(now.Value) != gist(f.text)
	})
	if err = cmp.Or(err, late); err == nil && !now.Gone {
		err = f.press(ctx, "ArrowRight") // or the next key would replace it all
	}
	return f.verify(now, err)
}

// readBack returns the field as it is now. It is gone if filling it has taken the page away.
func (f *filling) readBack(ctx context.Context, step string) (field, error) {
	now, err := f.step(ctx, step, nil)
	now.Gone = now.Gone || err != nil
	return now, driver.Fatal(ctx, err)
}

// verify judges what the field holds now.
func (f *filling) verify(now field, err error) error {
	holds := fmt.Sprintf("%.200q", now.Value)
	if f.field.Secret {
		holds = fmt.Sprintf("%d characters", len([]rune(now.Value)))
	}
	switch {
	case err != nil, sameText(now.Value, f.text):
		return err
	case now.Gone:
		f.pending = append(f.pending, "the page replaced the field before it could be read back")
	case gist(now.Value) == gist(f.text) && gist(f.text) != "", f.field.Kind == "text" && !now.Focused && now.Value != f.field.Value:
		// It is a field with a format of its own, or the first of a row of boxes.
		f.warnings = append(f.warnings, "the page changed the text, and the field holds "+holds)
	default:
		return fail.New(fail.Invalid, "%v did not take the text: it holds %s", f.element, holds).
			WithFix("it may be read-only, or limit the length or form of its text; take a browser_snapshot to see what it asks for")
	}
	return nil
}

// sameText ignores line ends and blank lines, in which editors differ.
func sameText(a, b string) bool {
	lines := func(s string) []string {
		return strings.FieldsFunc(strings.ReplaceAll(strings.TrimSpace(s), "\u00a0", " "), func(r rune) bool { return r == '\n' || r == '\r' })
	}
	return slices.Equal(lines(a), lines(b))
}

// gist returns the letters and digits of s, which a field's format leaves alone.
func gist(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

// submit presses Enter in a field that has just been filled, unless its form is one that ignores Enter.
func (f *filling) submit(ctx context.Context) error {
	if f.field.Kind == "" || f.field.Kind == "list" { // only the others are sure to have the focus
		if _, err := f.focus(ctx, f.element); err != nil {
			return err
		}
	}
	if now, err := f.step(ctx, "submit", nil); now.Submitted || err != nil {
		return driver.Fatal(ctx, err) // the page may go before it has answered
	}
	return f.press(ctx, "Enter")
}
