package chromium

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"pacfetch/internal/browser/driver"
)

// An element is a node of the page that a ref stands for, or a frame that holds one.
type element struct {
	session string
	node    int      // its backend id
	frame   *element // nil in the main frame
}

// refs numbers elements. No number is used twice in a browser context, so a stale ref finds nothing.
type refs struct {
	last    int
	numbers map[[2]string]int  // by frame and node
	latest  map[string]element // those of the latest tree, by ref
}

// maxRefs bounds the numbers that are remembered.
const maxRefs = 200_000

type axValue struct{ Value any } // a string, a number or a boolean

func (v axValue) String() string { return fmt.Sprint(cmp.Or[any](v.Value, "")) }

type axNode struct {
	NodeID            string
	Ignored           bool
	Role, Name, Value axValue
	ChildIDs          []string
	BackendDOMNodeID  int
	Properties        []struct {
		Name  string
		Value axValue
	}
}

// Snapshot includes every frame.
func (c *Browser) Snapshot(ctx context.Context, script string) (tree, value string, err error) {
	if c.refs.numbers == nil || len(c.refs.numbers) > maxRefs {
		c.refs.numbers = make(map[[2]string]int)
	}
	c.refs.latest = make(map[string]element)
	var b strings.Builder
	if err := c.writeTree(ctx, &b, element{session: c.session}, c.target, ""); err != nil {
		return "", "", err
	}
	value, err = c.Eval(ctx, script)
	return b.String(), value, err
}

// frameOf returns the id of the frame that an element holds, and the session that reaches it:
// its own if it is in another process, and else the element's.
func (c *Browser) frameOf(ctx context.Context, session string, node int) (id, frameSession string) {
	described, _ := c.devtools.call(ctx, session, "DOM.describeNode", driver.Object{"backendNodeId": node})
	id = described.Node.FrameID
	return id, cmp.Or(c.devtools.watcher.tab(id).session, session)
}

// writeTree writes the tree of one frame. in has the session and the frame of its elements.
func (c *Browser) writeTree(ctx context.Context, b *strings.Builder, in element, frameID, indent string) error {
	if in.frame != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, driver.Grace(ctx, frameTimeout))
		defer cancel()
	}
	var tree struct{ Nodes []axNode }
	err := c.devtools.callFor(ctx, in.session, "Accessibility.getFullAXTree", driver.Object{"frameId": frameID}, &tree)
	if err != nil || len(tree.Nodes) == 0 {
		return err
	}
	byID := make(map[string]axNode)
	for _, n := range tree.Nodes {
		byID[n.NodeID] = n
	}
	var writeChildren func(parent axNode, indent, above string)
	writeChildren = func(parent axNode, indent, above string) {
		for _, id := range parent.ChildIDs {
			n, e := byID[id], in
			e.node = n.BackendDOMNodeID
			role, name := n.Role.String(), n.Name.String()
			flags, acts := n.flags()
			switch {
			case role == "StaticText" && !n.Ignored:
				if text := strings.TrimSpace(name); !strings.Contains(above, text) {
					fmt.Fprintf(b, "%s- text %q\n", indent, text)
				}
				continue
			case n.Ignored, role == "", role == "generic" && name == "" && !acts:
				writeChildren(n, indent, above)
				continue
			case acts, name != "" && role != "ListMarker" && role != "LineBreak":
				flags = append(flags, "ref="+c.refs.give(frameID, e))
			}
			line := indent + "- " + role
			if name != "" {
				line += fmt.Sprintf(" %q", name)
			}
			if flags != nil {
				line += " [" + strings.Join(flags, ", ") + "]"
			}
			b.WriteString(line)
			value := n.Value.String()
			writeValue(b, indent, value)
			if strings.HasPrefix(role, "Iframe") {
				id, session := c.frameOf(ctx, e.session, e.node)
				if id == "" || c.writeTree(ctx, b, element{session: session, frame: &e}, id, indent+"  ") != nil {
					b.WriteString(indent + "  - note: this frame could not be read\n")
				}
			}
			writeChildren(n, indent+"  ", name+value)
		}
	}
	writeChildren(tree.Nodes[0], indent, "")
	return nil
}

// flags returns the states of n that are worth showing, and whether it can be acted on.
func (n axNode) flags() (flags []string, acts bool) {
	for _, p := range n.Properties {
		value := p.Value.String()
		switch p.Name {
		case "checked", "expanded", "pressed", "level":
			flags = append(flags, p.Name+"="+value)
		case "disabled", "selected", "required", "readonly":
			if value == "true" {
				flags = append(flags, p.Name)
			}
		case "focusable":
			acts = true
		case "editable":
			if acts && value == "richtext" {
				flags = append(flags, p.Name)
			}
		}
	}
	if acts && n.Role.String() == "generic" {
		flags = append(flags, "tabindex")
	}
	return flags, acts
}

// valuePart matches up to 200 characters, to the end of a word if there is one.
var valuePart = regexp.MustCompile(`(?s).{1,200}(\s|$)|.{200}`)

// writeValue ends a field's line. A value that is long or has several lines follows in numbered
// parts, so that a passage which holds only some of them says so.
func writeValue(b *strings.Builder, indent, value string) {
	parts := valuePart.FindAllString(value, -1)
	if len(parts) == 1 && !strings.Contains(value, "\n") {
		b.WriteString(": " + value)
		parts = nil
	}
	b.WriteString("\n")
	for i, part := range parts {
		fmt.Fprintf(b, "%s  - value %q [part %d of %d]\n", indent, part, i+1, len(parts))
	}
}

// give returns the ref of e, which is in the given frame.
func (r *refs) give(frameID string, e element) string {
	key := [2]string{frameID, fmt.Sprint(e.node)}
	if r.numbers[key] == 0 {
		r.last++
		r.numbers[key] = r.last
	}
	ref := fmt.Sprint("e", r.numbers[key])
	r.latest[ref] = e
	return ref
}
