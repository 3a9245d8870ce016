package act

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
	"pacfetch/internal/text"
)

// optionGrace is how long a list may take to offer an option, as when it asks a server.
const optionGrace = 3 * time.Second

// choose picks an option from a list that a page draws itself: an ARIA combobox.
func (f *filling) choose(ctx context.Context) error {
	if f.text == "" && f.field.Value != "" && f.field.Typed {
		return f.write(ctx)
	}
	if f.text == "" || !isTypable(f.text) {
		return fail.New(fail.Invalid, "%v takes the label of an option", f.element).
			WithFix("give one; to clear it, try Backspace with browser_press")
	}
	if f.field.Typed {
		if err := f.retype(ctx, f.field.Value); err != nil {
			return err
		}
	}
	offered, err := f.awaitOption(ctx)
	if err != nil {
		return err
	}
	i := indexOption(offered, f.text)
	if i < 0 {
		return f.chooseNone(ctx, offered)
	}
	if now, err := f.step(ctx, "choose", driver.Object{"index": i}); err != nil || now.Gone {
		return cmp.Or(err, driver.ErrReplaced)
	}
	label := offered[i].Label
	f.detail = fmt.Sprintf(" with the option %.100q", label)
	var now field
	missing, err := persists(ctx, func() bool {
		now, _ = f.readBack(ctx, "chosen")
		return !now.Gone && !text.ContainsAny(fold(now.Value), fold(offered[i].Value), fold(label))
	})
	if missing && err == nil {
		err = fail.New(fail.Invalid, "the option %.100q was clicked, but %v shows %.100q",
			label, f.element, strings.TrimSpace(now.Value)).
			WithFix("take a browser_snapshot to see how it stands; browser_press can choose with ArrowDown and Enter")
	}
	return err
}

// awaitOption opens the list, and returns its options once the wanted one is among them, or it has had its time.
func (f *filling) awaitOption(ctx context.Context) (offered []option, err error) {
	const pause = 400 * time.Millisecond // for each way to open it to take effect
	ways := []func() error{
		func() error { _, err := f.step(ctx, "open", nil); return err },
		func() error { return f.press(ctx, "ArrowDown") },
	}
	next := time.Now()
	if f.field.Typed { // typing opens most, and a click might close one
		ways, next = ways[1:], next.Add(pause)
	}
	err = driver.PollFor(ctx, optionGrace, func() (bool, error) {
		now, err := f.step(ctx, "options", nil)
		offered = now.Options
		if err == nil && len(offered) == 0 && len(ways) > 0 && time.Now().After(next) {
			err = ways[0]()
			ways, next = ways[1:], time.Now().Add(pause)
			return false, err
		}
		return indexOption(offered, f.text) >= 0, err
	})
	return offered, err
}

// chooseNone deals with a text that is no option. Some lists only suggest, and keep any text.
func (f *filling) chooseNone(ctx context.Context, offered []option) error {
	refusal := errNoOption(f.element, offered)
	if _, err := f.step(ctx, "leave", nil); err != nil {
		return err
	}
	now, err := f.readBack(ctx, "read")
	switch {
	case err != nil:
		return err
	case !f.field.Typed || now.Value != f.text:
		return refusal
	case f.submits:
		f.Warnings = append(f.Warnings, "no option matched, so the text was submitted as typed")
		return nil
	}
	return refusal.WithFix(refusal.Fix + "; the text stays typed in, so go on if the field takes any text")
}

// indexOption returns the index of the option that text means, or -1.
func indexOption(options []option, text string) int {
	for _, same := range []func(option) bool{
		func(o option) bool { return o.Label == text },
		func(o option) bool { return fold(o.Label) == fold(text) },
		func(o option) bool { return o.Value == text && text != "" },
		func(o option) bool { return fold(o.Value) == fold(text) && text != "" },
	} {
		if i := slices.IndexFunc(options, same); i >= 0 {
			return i
		}
	}
	return -1
}

func errNoOption(e element, options []option) *fail.Error {
	const maxListed = 20
	if len(options) == 0 {
		return fail.New(fail.Invalid, "%v offers no option for that text, so none is chosen", e).
			WithFix("give a part of a label to see those that match")
	}
	var labels []string
	for _, o := range options[:min(len(options), maxListed)] {
		labels = append(labels, fmt.Sprintf("%.40q", o.Label))
	}
	return fail.New(fail.Invalid, "%v has no such option among its %d", e, len(options)).
		WithFix("give a label such as " + strings.Join(labels, ", "))
}
