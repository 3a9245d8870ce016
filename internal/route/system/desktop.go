package system

import (
	"cmp"
	"context"
	"os/user"
	"strings"

	"pacfetch/internal/child"
)

// readDesktop reads the setting of the desktop in use. MCP clients pass their
// servers little but HOME, and then the first desktop that has a setting counts.
func (r *Reader) readDesktop(ctx context.Context) (Setting, error) {
	desktop := child.Getenv(r.Environ, "XDG_CURRENT_DESKTOP")
	config := cmp.Or(child.Getenv(r.Environ, "XDG_CONFIG_HOME"), home(r.Environ)+"/.config")
	if strings.Contains(desktop, "KDE") {
		if s, err := readKDE(r.Environ, config); err != nil || s.System != "" {
			return s, err
		}
	}
	s, err := r.gnome.read(ctx, r.Environ, config)
	if err != nil || s.IsSet() || desktop != "" {
		return s, err
	}
	return readKDE(r.Environ, config)
}

func home(environ []string) string {
	if dir := child.Getenv(environ, "HOME"); dir != "" {
		return dir
	}
	if u, err := user.Current(); err == nil {
		return u.HomeDir
	}
	return ""
}
