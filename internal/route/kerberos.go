package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"pacfetch/internal/child"
	"pacfetch/internal/textfile"
)

const maxKerberosFile = 4 << 20

// kerberos makes Negotiate tokens from the user's ticket cache.
type kerberos struct {
	environ []string

	mu      sync.Mutex
	client  *client.Client // holds the service tickets
	written time.Time      // when the cache that client came from was written
}

// token returns a new token for the proxy at addr.
func (k *kerberos) token(ctx context.Context, addr string) ([]byte, error) {
	type result struct {
		token []byte
		err   error
	}
	done := make(chan result, 1)
	// The library takes no context. Its own deadlines end this goroutine.
	go func() {
		defer func() {
			if recover() != nil { // it indexes past the end of a damaged cache
				done <- result{err: errors.New("the ticket cache is damaged")}
			}
		}()
		host, _, _ := net.SplitHostPort(addr)
		token, err := k.makeToken(ctx, host)
		done <- result{token, err}
	}()
	select {
	case r := <-done:
		return r.token, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (k *kerberos) makeToken(ctx context.Context, host string) ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := cmp.Or(ctx.Err(), k.load()); err != nil {
		return nil, err
	}
	token, err := spnego.SPNEGOClient(k.client, "HTTP/"+host).InitSecContext()
	if err != nil {
		// Browsers ask for the canonical name, so that is the one often registered.
		name, _ := net.DefaultResolver.LookupCNAME(ctx, host)
		if name = bareHost(name); name != "" && name != host {
			token, err = spnego.SPNEGOClient(k.client, "HTTP/"+name).InitSecContext()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("no ticket for HTTP/%s: %w", host, err)
	}
	return token.Marshal()
}

// load reads the ticket cache if kinit has written it since it was last read.
func (k *kerberos) load() error {
	path, err := ticketCachePath(child.Getenv(k.environ, "KRB5CCNAME"))
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("there is no ticket cache at %s", path)
	}
	if k.client != nil && info.ModTime().Equal(k.written) {
		return nil
	}
	data, err := textfile.ReadRaw(path, maxKerberosFile)
	if err != nil {
		return err
	}
	var cache credentials.CCache
	if err := cache.Unmarshal(data); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	cl, err := client.NewFromCCache(&cache, k.settings(cache.GetClientRealm()), client.DisablePAFXFAST(true))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	k.client, k.written = cl, info.ModTime()
	return nil
}

// settings reads krb5.conf. Where that does not list realm's KDC, DNS is asked.
func (k *kerberos) settings(realm string) *config.Config {
	settings := config.New()
	for _, path := range append(filepath.SplitList(child.Getenv(k.environ, "KRB5_CONFIG")), "/etc/krb5.conf") {
		text, err := textfile.Read(path, maxKerberosFile)
		if err != nil {
			continue
		}
		// An unsupported directive gives an error beside a usable result.
		if parsed, _ := config.NewFromString(string(text)); parsed != nil {
			settings = parsed
			break
		}
	}
	if !slices.ContainsFunc(settings.Realms, func(r config.Realm) bool { return r.Realm == realm && len(r.KDC) > 0 }) {
		settings.LibDefaults.DNSLookupKDC = true
	}
	return settings
}

// ticketCachePath returns the file that a KRB5CCNAME value names.
func ticketCachePath(name string) (string, error) {
	kind, path, ok := strings.Cut(name, ":")
	switch {
	case name == "":
		return "/tmp/krb5cc_" + strconv.Itoa(os.Getuid()), nil
	case !ok || len(kind) == 1: // a bare path, perhaps with a drive letter
		return name, nil
	case kind == "FILE":
		return path, nil
	case kind == "DIR" && strings.HasPrefix(path, ":"):
		return path[1:], nil
	case kind == "DIR":
		primary, err := textfile.Read(filepath.Join(path, "primary"), 4096)
		return filepath.Join(path, strings.TrimSpace(string(primary))), err
	}
	return "", fmt.Errorf("%s: ticket caches cannot be read, only FILE: and DIR: ones", kind)
}
