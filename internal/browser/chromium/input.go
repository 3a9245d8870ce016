package chromium

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"pacfetch/internal/browser/driver"
)

//go:embed element.js
var elementScript string

// Perform sends the events of a real mouse and keyboard.
func (c *Browser) Perform(ctx context.Context, v driver.Verb, target, text string) (err error) {
	switch v {
	case driver.Press:
		return c.press(ctx, text)
	case driver.Type:
		for _, r := range text {
			err = cmp.Or(err, c.press(ctx, string(r)))
		}
		return err
	}
	e := c.refs.latest[target]
	if !driver.IsRef(target) {
		query := fmt.Sprintf("document.querySelector(%q)", target)
		found, _ := c.onTab(ctx, "Runtime.evaluate", driver.Object{"expression": query})
		described, _ := c.onTab(ctx, "DOM.describeNode", driver.Object{"objectId": found.Result.ObjectID})
		e = element{session: c.session, node: described.Node.BackendNodeID}
	}
	if v == driver.Click {
		return c.click(ctx, &e)
	}
	switch _, err = c.callOn(ctx, &e, v, text); {
	case err != nil || v != driver.Fill:
	case text == "":
		err = c.press(ctx, "Delete")
	default:
		_, err = c.onTab(ctx, "Input.insertText", driver.Object{"text": text})
	}
	return err
}

// callOn runs element.js on e.
func (c *Browser) callOn(ctx context.Context, e *element, v driver.Verb, text string) (string, error) {
	node, _ := c.devtools.call(ctx, e.session, "DOM.resolveNode", driver.Object{"backendNodeId": e.node})
	r, _ := c.devtools.call(ctx, e.session, "Runtime.callFunctionOn", driver.Object{
		"objectId": node.Object.ObjectID, "functionDeclaration": elementScript,
		"arguments": []driver.Object{{"value": v}, {"value": text}},
	})
	if r.Result.Value == "" { // if the whole tab is gone, the next command says so
		return "", cmp.Or(ctx.Err(), driver.ErrReplaced)
	}
	return r.Result.Value, nil
}

func (c *Browser) click(ctx context.Context, e *element) (err error) {
	var aim string
	var point struct {
		X, Y  float64
		Cover string
	}
	for ; e != nil; e = e.frame {
		if aim, err = c.callOn(ctx, e, driver.Click, aim); err != nil {
			return err
		}
		if err := json.Unmarshal([]byte(aim), &point); err != nil || point.Cover != "" {
			return cmp.Or(err, fmt.Errorf("%w by %.100q", driver.ErrCovered, point.Cover))
		}
	}
	event := driver.Object{"x": point.X, "y": point.Y}
	for _, event["type"] = range []string{"mouseMoved", "mousePressed", "mouseReleased"} {
		if _, err := c.onTab(ctx, "Input.dispatchMouseEvent", event); err != nil {
			return err
		}
		event["button"], event["clickCount"] = "left", 1
	}
	return nil
}

// keyCodes are Windows' virtual key codes, by which Chromium edits and scrolls on every system.
var keyCodes = map[string]int{
	"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
	"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46,
}

// press presses a key after any modifiers, as in Control+a.
func (c *Browser) press(ctx context.Context, chord string) error {
	const shift = 8
	// The plus key itself may come last.
	key, modifiers := chord[strings.LastIndex(chord[:len(chord)-1], "+")+1:], 0
	for i, name := range []string{"Alt+", "Control+", "Meta+", "Shift+"} {
		if strings.Contains(chord, name) {
			modifiers |= 1 << i
		}
	}
	code, text := key, ""
	if key == "Space" || key == " " {
		key, code = " ", "Space"
	}
	keyCode, runes := keyCodes[key], []rune(key)
	switch upper := unicode.ToUpper(runes[0]); {
	case key == "Enter":
		text = "\r"
	case len(runes) > 1 && upper == 'F':
		n, _ := strconv.Atoi(key[1:])
		keyCode = 111 + n
	case len(runes) > 1:
	case 'A' <= upper && upper <= 'Z':
		text, keyCode, code = key, int(upper), "Key"+string(upper)
	case '0' <= upper && upper <= '9':
		text, keyCode, code = key, int(upper), "Digit"+key
	default:
		text = key
	}
	event := driver.Object{"key": key, "code": code, "windowsVirtualKeyCode": keyCode, "modifiers": modifiers}
	if modifiers&^shift == 0 {
		event["text"] = text
	}
	if chord == "Meta+a" { // on macOS the menu does this, and no event reaches that
		event["commands"] = []string{"selectAll"}
	}
	for _, event["type"] = range []string{"keyDown", "keyUp"} {
		if _, err := c.onTab(ctx, "Input.dispatchKeyEvent", event); err != nil {
			return err
		}
	}
	return nil
}
