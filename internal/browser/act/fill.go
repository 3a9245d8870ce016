package act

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
// readFiles returns the content of each file that is named for an upload.
func Fill(target, text string, submit bool, readFiles func(paths []string) ([][]byte, error)) (Action, error) {
	a, err := onElement(target, true, func(ctx context.Context, r *try) error {
		f := &filling{try: r, text: text, submits: submit, readFiles: readFiles}
		err := f.fill(ctx)
		if err == nil && submit {
			err = f.submit(ctx)
		}
		if err == nil {
			r.Content = fmt.Sprint("filled ", r.element, f.detail)
			return nil
		}
		if driver.Fatal(ctx, err) != nil {
			return err
		}
		// A program's complaint may repeat the text, which may be a password.
		if text != "" && !errors.Is(err, driver.ErrReplaced) && strings.Contains(err.Error(), text) {
			err = errors.New(strings.ReplaceAll(err.Error(), text, "…"))
		}
		return fail.New(fail.Invalid, "cannot fill %v: %w", r.element, err).
			WithFix("take a browser_snapshot to see how the page stands")
	})
	if err == nil && len(text) > maxInput {
		err = fail.New(fail.Invalid, "text is longer than %d bytes", maxInput).WithFix("shorten it")
	}
	return a, err
}

// A filling is one try at filling an element.
type filling struct {
	*try
	text      string
	submits   bool
	readFiles func(paths []string) ([][]byte, error)
	field     field  // as it was found
	detail    string // to add to the Content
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
	return callScript[field](ctx, f.tab, "field", all)
}

// focus gives the element the focus, and has js/field.js remember it for the later steps.
func (r *try) focus(ctx context.Context) (field, error) {
	e := r.element
	if err := r.tab.Perform(ctx, driver.Focus, e.Selector, ""); err != nil {
		return field{}, err
	}
	args := driver.Object{"step": "take"}
	if !driver.IsRef(e.Selector) {
		args["selector"] = e.Selector
	}
	return callScript[field](ctx, r.tab, "field", args)
}

func (f *filling) fill(ctx context.Context) (err error) {
	e := f.element
	notField := fail.New(fail.Invalid, "%v is not a field", e).
		WithFix("name a text field, a list or a checkbox, or use browser_click")
	if isToggle(e.Role) {
		return f.toggle(ctx)
	}
	// A tree shows a file input, and some lists, as buttons.
	if !isField(e.Role) && !e.Editable && e.Role != "button" && e.Role != "file" {
		return notField
	}
	if f.field, err = f.focus(ctx); err != nil {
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
		err = f.tab.Perform(ctx, driver.Choose, e.Selector, f.text)
	case kind == "picker":
		var set field
		set, err = f.step(ctx, "set", driver.Object{"text": f.text})
		if set.Refused != "" {
			return fail.New(fail.Invalid, "this %.20s field does not take that value", set.Refused).
				WithFix("write it as HTML does, such as 2030-12-31 or 23:59")
		}
	case kind == "editor" && f.field.Focused:
		return f.edit(ctx)
	case kind == "text":
		return f.write(ctx)
	case kind == "frame":
		err = f.tab.Perform(ctx, driver.Fill, e.Selector, f.text)
	default: // the programs would report success
		return fail.New(fail.Invalid, "%v takes no text", e).WithFix("work it with browser_press or browser_click")
	}
	if err != nil {
		return err
	}
	if f.field.Kind == "frame" {
		f.Notes = append(f.Notes, "the field is in another site's frame, so it was not read back")
		return nil
	}
	return f.verify(f.readBack(ctx, "read"))
}

func (f *filling) toggle(ctx context.Context) error {
	e := f.element
	on := slices.Contains([]string{"true", "on", "yes", "1", "checked"}, fold(f.text))
	off := slices.Contains([]string{"false", "off", "no", "0", "unchecked", ""}, fold(f.text))
	if !on && (!off || e.Role == "radio") {
		return fail.New(fail.Invalid, "%v takes no text", e).WithFix("give true, or for a checkbox false")
	}
	if on == e.Checked {
		return nil
	}
	if err := f.click(ctx); err != nil {
		return err
	}
	if stuck, err := persists(ctx, func() bool { return f.isUnchanged(ctx) }); err != nil || !stuck {
		return err
	}
	return fail.New(fail.Invalid, "%v was clicked, but did not change", e).
		WithFix("take a browser_snapshot to see what the page wants first")
}

// isUnchanged reports whether a toggle is still as it was found. One that the click has removed counts as changed.
func (f *filling) isUnchanged(ctx context.Context) bool {
	e := f.element
	if !driver.IsRef(e.Selector) {
		now, err := f.step(ctx, "take", driver.Object{"selector": e.Selector})
		return err == nil && !now.Gone && now.Checked == e.Checked
	}
	tree, _, _ := f.tab.Tree(ctx)
	now := slices.DeleteFunc(parseTree(tree), func(other element) bool { return other.Selector != e.Selector })
	return len(now) == 1 && now[0].Name == e.Name && now[0].Checked == e.Checked
}

// readGrace is how long a field may take to show what it was given.
const readGrace = time.Second

// persists reports whether a condition stays true for all of readGrace.
func persists(ctx context.Context, holds func() bool) (held bool, err error) {
	err = driver.PollFor(ctx, readGrace, func() (bool, error) {
		held = holds()
		return !held, nil
	})
	return held, err
}

// write fills a plain field at one stroke or, if the page undoes that, key by key.
func (f *filling) write(ctx context.Context) error {
	if err := f.tab.Perform(ctx, driver.Fill, f.element.Selector, f.text); err != nil {
		return err
	}
	now, err := f.readBack(ctx, "read")
	undone := err == nil && !now.Gone && now.Focused && alphanumerics(now.Value) != alphanumerics(f.text)
	if undone && f.text != "" && isTypable(f.text) {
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
		if err := f.tab.Perform(ctx, driver.Fill, f.element.Selector, ""); err != nil {
			return err
		}
	}
	return f.tab.Perform(ctx, driver.Type, "", f.text)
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
	_, late := persists(ctx, func() bool { // an editor may take its time over a paste
		if err = f.press(ctx, selectAll); err == nil {
			now, err = f.readBack(ctx, "copy")
		}
		return err == nil && !now.Gone && alphanumerics(now.Value) != alphanumerics(f.text)
	})
	err = cmp.Or(err, late)
	if err == nil && !now.Gone {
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
	reformatted := alphanumerics(now.Value) == alphanumerics(f.text) && alphanumerics(f.text) != ""
	// The first of a row of boxes takes a part of the text, and passes the focus on.
	passedOn := f.field.Kind == "text" && !now.Focused && now.Value != f.field.Value
	switch {
	case err != nil, sameText(now.Value, f.text):
		return err
	case now.Gone:
		f.Notes = append(f.Notes, "the page replaced the field before it could be read back")
	case reformatted, passedOn:
		f.Warnings = append(f.Warnings, "the page changed the text, and the field holds "+holds)
	default:
		return fail.New(fail.Invalid, "%v did not take the text: it holds %s", f.element, holds).
			WithFix("it may be read-only, or limit the length or form of its text; " +
				"take a browser_snapshot to see what it asks for")
	}
	return nil
}

// sameText ignores line ends and blank lines, in which editors differ.
func sameText(a, b string) bool {
	lines := func(s string) []string {
		s = strings.ReplaceAll(strings.TrimSpace(s), "\u00a0", " ")
		return strings.FieldsFunc(s, func(r rune) bool { return r == '\n' || r == '\r' })
	}
	return slices.Equal(lines(a), lines(b))
}

// alphanumerics returns the letters and digits of s, which a field's format leaves alone.
func alphanumerics(s string) string {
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
		if _, err := f.focus(ctx); err != nil {
			return err
		}
	}
	if now, err := f.step(ctx, "submit", nil); now.Submitted || err != nil {
		return driver.Fatal(ctx, err) // the page may go before it has answered
	}
	return f.press(ctx, "Enter")
}
