package config

import (
	"github.com/spf13/pflag"
)

// Gateway holds the settings of serve. The flags that define adds describe them.
type Gateway struct {
	Listen, PublicURL string
	TLSCert, TLSKey   string
	StateKeyFile      string

	UserRate               float64
	UserCalls, MaxBrowsers int
	UserCache              int64
	Sandbox                string

	flags *pflag.FlagSet
}

// Flags returns the flags, which only serve takes.
func (g *Gateway) Flags() *pflag.FlagSet { return g.flags }

func (g *Gateway) define() *pflag.FlagSet {
	f := pflag.NewFlagSet("gateway", pflag.ContinueOnError)
	*g = Gateway{
		Listen: "127.0.0.1:8080", UserRate: 20, UserCalls: 32, UserCache: 8 << 20, MaxBrowsers: 32, Sandbox: "auto", flags: f,
	}
	f.SortFlags = false
	f.Var(text{&g.Listen, "address"}, "listen", "the address or port to listen on")
	f.Var(text{&g.PublicURL, "url"}, "public-url",
		"where people's browsers reach the gateway (default the address it listens on)")
	f.Var(path{&g.TLSCert, "path"}, "tls-cert", "a PEM certificate chain, to serve HTTPS")
	f.Var(path{&g.TLSKey, "path"}, "tls-key", "the certificate's key")
	f.Var(path{&g.StateKeyFile, "path"}, "state-key-file",
		"the key that encrypts the state (default gateway.key in the state folder)")
	f.Var(rate{&g.UserRate}, "user-rate", "most calls a second for each user, averaged over 10 seconds")
	f.Var(count{&g.UserCalls}, "user-calls", "most calls at once for each user")
	f.Var(size{&g.UserCache}, "user-cache", "size of each user's page cache")
	f.Var(count{&g.MaxBrowsers}, "max-browsers", "most browsers at once for all users together")
	f.Var(choice{&g.Sandbox, []string{"auto", "require", "off"}}, "sandbox",
		"run browsers inside bubblewrap: auto, require or off")
	return f
}
