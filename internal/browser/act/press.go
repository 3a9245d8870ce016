package act

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pacfetch/internal/browser/driver"
	"pacfetch/internal/fail"
)

// Press presses a key or a chord: in the element that target names or, with none, where the focus is.
func Press(key, target string) (Action, error) {
	chord, err := parseChord(key)
	if err != nil {
		return Action{}, err
	}
	press := func(ctx context.Context, r *try, where string) error {
		err := r.press(ctx, chord)
		if err == nil {
			r.Content = "pressed " + chord + where
		}
		return err
	}
	if strings.TrimSpace(target) == "" {
		return Action{Tries: 1, do: func(ctx context.Context, r *try) error { return press(ctx, r, "") }}, nil
	}
	return onElement(target, false, func(ctx context.Context, r *try) error {
		f, err := r.focus(ctx)
		if err != nil {
			return err
		}
		// Which element a ref is cannot be checked, but a tree's controls all take the focus.
		e := r.element
		focusable := e.Editable || e.Focusable || isControl(e.Role)
		if !f.Focused || driver.IsRef(e.Selector) && !focusable {
			return fail.New(fail.Invalid, "%v does not take the focus", e).
				WithFix("name a field or a control, or leave target out")
		}
		return press(ctx, r, fmt.Sprint(" in ", e))
	})
}

func (r *try) press(ctx context.Context, chord string) error {
	return r.tab.Perform(ctx, driver.Press, "", chord)
}

var (
	modifiers = []string{"Control", "Alt", "Shift", "Meta"}
	namedKeys = strings.Fields("Enter Tab Escape Backspace Delete Space ArrowUp ArrowDown ArrowLeft ArrowRight " +
		"Home End PageUp PageDown Insert F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12")
	keyAliases = map[string]string{
		"ctrl": "Control", "option": "Alt", "cmd": "Meta", "command": "Meta",
		"return": "Enter", "esc": "Escape", "del": "Delete",
		"up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
	}
)

// parseChord returns a chord as the programs spell it. agent-browser would report success for any word.
func parseChord(text string) (string, error) {
	if text == " " {
		return "Space", nil
	}
	parts := strings.Split(strings.TrimSpace(text), "+")
	if n := len(parts); n > 1 && parts[n-1] == "" && strings.TrimSpace(parts[n-2]) == "" { // the plus key
		parts = append(parts[:n-2], "+")
	}
	for i, part := range parts {
		part = strings.TrimSpace(part)
		names, last := modifiers, i == len(parts)-1
		if last {
			names = namedKeys
		}
		wanted := cmp.Or(keyAliases[strings.ToLower(part)], part)
		switch known := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) }); {
		case known >= 0:
			parts[i] = names[known]
		case !last || len(part) != 1 || part[0] <= ' ' || part[0] > '~':
			return "", fail.New(fail.Invalid, "%.40q is not a key", text).
				WithFix("give one key, such as a, Enter, Escape, Tab, ArrowDown or F2, " +
					"after any of Control+, Alt+, Shift+ and Meta+; for text, use browser_fill")
		case slices.Contains(parts[:i], "Shift"):
			parts[i] = strings.ToUpper(part)
		case i > 0: // Control+A is written for Control+a
			parts[i] = strings.ToLower(part)
		default:
			parts[i] = part
		}
	}
	return strings.Join(parts, "+"), nil
}
