package lineup

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pacfetch/engines"
	"pacfetch/internal/browser"
)

// usable returns the browsers that s lets fetch use, in order, and the first reason that one of them gives.
func usable(t *testing.T, s Setup) (names string, reason error) {
	m := browser.NewManager(browser.Options{Drivers: s.Drivers()})
	defer m.Close()
	list := s.Engines(m.Engines())
	if len(list) != len(table) || list[0].Traits().Name != "http" {
		t.Fatalf("the engines are %v", list)
	}
	for _, e := range list[2:] {
		if _, ok := e.(withheld); !ok {
			names += " " + e.Traits().Name
		}
	}
	return strings.TrimSpace(names), list[2].Installed()
}

func TestBrowsers(t *testing.T) {
	for _, tt := range []struct{ browsers, engine, want string }{
		{"camofox servo chromium", "auto", "camofox servo chromium"},
		{"none", "auto", ""},
		{"none", "servo", "servo"},
		{"camofox", "agent-browser", "camofox agent-browser"},
	} {
		if got, _ := usable(t, Setup{Browsers: strings.Fields(tt.browsers), Engine: tt.engine}); got != tt.want {
			t.Errorf("with --browsers %s and --engine %s, got %q, want %q", tt.browsers, tt.engine, got, tt.want)
		}
	}
	if got, _ := usable(t, Setup{}); !strings.HasPrefix(got, "chromium ") || !strings.HasSuffix(got, " camofox") {
		t.Errorf("by default, got %q", got)
	}
}

type leaky struct{ engines.Engine }

func (leaky) Traits() engines.Traits {
	return engines.Traits{Name: "leaky", Browser: true, Leak: "it leaks"}
}

func TestLeakyEngineMustBeNamed(t *testing.T) {
	defer func(was []row) { table = was }(table)
	table = append(slices.Clone(table[:3]), row{engine: func(Setup) engines.Engine { return leaky{engines.HTTP()} }})
	s := Setup{Settings: map[string]string{"chromium-bin": t.TempDir() + string(os.PathSeparator) + "none"}}
	if got, reason := usable(t, s); got != "chromium" || !strings.Contains(reason.Error(), "it leaks; to allow it, name it in --browsers") {
		t.Errorf("by default, got %q and the reason %v", got, reason)
	}
	s.Browsers = []string{"leaky"}
	if got, _ := usable(t, s); got != "leaky" {
		t.Errorf("once named, got %q", got)
	}
}
