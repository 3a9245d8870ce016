package fetch

import (
	"cmp"
	"slices"
	"strings"

	"pacfetch/engines"
	"pacfetch/internal/fail"
	"pacfetch/internal/page"
)

func (c *call) builtIn() engines.Engine { return c.opts.Engines[0] }

// browserFeature names the argument that only a browser can serve, or returns "".
func (c *call) browserFeature() string {
	switch {
	case c.format == page.Snapshot:
		return "format snapshot"
	case c.Screenshot:
		return "screenshot"
	case c.JS != "":
		return "js"
	case c.Settle > 0:
		return "settle"
	}
	return ""
}

func (c *call) suits(e engines.Engine) bool {
	traits := e.Traits()
	return c.browserFeature() == "" || traits.Browser && (traits.Snapshot || c.format != page.Snapshot)
}

func (c *call) checkEngine() error {
	name := c.Request.Engine
	if name == Auto {
		return nil
	}
	e := c.Fetcher.Engine(name)
	if e == nil {
		return fail.New(fail.Invalid, "there is no engine %.40q", name).
			WithFix("use one of " + strings.Join(c.EngineNames(), ", "))
	}
	if !c.suits(e) && (c.Section == "" || !c.picturesPDF()) {
		return fail.New(fail.Unsupported, "the %s engine cannot do %s", name, c.browserFeature()).
			WithFix("use engine auto, which picks a browser that can")
	}
	return nil
}

// browsers returns the installed browsers that suit the call, in the user's order
// or, for a challenge, with the stealthy ones first. With none, the error says how to get one.
func (c *call) browsers(stealthFirst bool) (found []engines.Engine, err error) {
	for _, e := range c.opts.Engines {
		if !e.Traits().Browser || !c.suits(e) {
			continue
		}
		switch missing := e.Installed(); {
		case missing != nil:
			err = cmp.Or(err, missing)
		case stealthFirst && e.Traits().Stealth:
			found = slices.Insert(found, 0, e)
		default:
			found = append(found, e)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	return nil, cmp.Or[error](err, fail.New(fail.Unsupported, "no engine offers it"))
}
