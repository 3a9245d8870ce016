package cli

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pacfetch/internal/fail"
	"pacfetch/internal/relay"
	"pacfetch/internal/route"
	"pacfetch/internal/text"
)

const listenAuthVariable = "PACFETCH_LISTEN_AUTH"

func (a *app) proxyCommand() *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:   "proxy",
		Short: "Run an HTTP proxy that routes as the PAC says",
		Long: "Run an HTTP proxy that routes as the PAC says, and print its URL.\n" +
			"It listens beyond loopback only if " + listenAuthVariable + "=user:password gives it a login to demand.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.proxy(cmd.Context(), listen) },
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:3128", "the address or port to listen on")
	return cmd
}

func (a *app) proxy(ctx context.Context, listen string) error {
	opts, err := listenOptions(listen, os.Getenv(listenAuthVariable))
	if err != nil {
		return err
	}
	router, proxy, err := a.startRelay(longLived, opts)
	if err != nil {
		return err
	}
	defer router.Close()
	defer proxy.Close()
	fmt.Println("http://" + proxy.URL().Host)
	<-ctx.Done()
	return nil
}

// listenOptions returns the options for --listen, which with no login must be on loopback.
func listenOptions(listen, login string) (relay.Options, error) {
	opts := relay.Options{Open: login == ""}
	if user, password, ok := strings.Cut(login, ":"); ok && password != "" {
		opts.User = url.UserPassword(user, password)
	} else if login != "" {
		return opts, fail.New(fail.Invalid, "%s has no password", listenAuthVariable).WithFix("write it as user:password")
	}
	if !strings.Contains(listen, ":") {
		listen = "127.0.0.1:" + listen
	}
	host, port, err := net.SplitHostPort(listen)
	if err != nil {
		return opts, fail.New(fail.Invalid, "--listen: %w", err).WithFix("write it as 127.0.0.1:3128")
	}
	if host == "" && opts.Open || host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, _ := netip.ParseAddr(host); opts.Open && !ip.IsLoopback() {
		return opts, fail.New(fail.Invalid, "--listen %s would let anyone on the network use this proxy", listen).
			WithFix("listen on loopback, or set " + listenAuthVariable + "=user:password")
	}
	opts.Listen = net.JoinHostPort(host, port)
	return opts, nil
}

// startRelay starts a relay for the person's own programs. Those show little
// of a proxy's answer, so each failure is explained on stderr.
func (a *app) startRelay(life lifetime, opts relay.Options) (*route.Router, *relay.Relay, error) {
	router, err := a.openRouter(life)
	if err != nil {
		return nil, nil, err
	}
	client := router.Client(route.Access{Private: true})
	opts.OnFailure = func(e *fail.Error) {
		if a.settings.LogLevel != "error" {
			note(fmt.Sprintf("%s: %s", e.Kind, text.OneLine(e.Error())))
		}
	}
	proxy, err := relay.Start(client, opts)
	if err != nil {
		router.Close()
		return nil, nil, err
	}
	addr, _ := netip.ParseAddrPort(proxy.URL().Host) // a listener's own address
	router.ServesAt(addr)
	return router, proxy, nil
}
