package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/zalando/go-keyring"
)

const (
	// keychainService is the name of pacfetch's items. Each one's account is a host, and its secret an item in JSON.
	keychainService = "pacfetch"
	itemVersion     = 1

	// lookupLimit is how long a login waits for the keychain, which may be asking the user to unlock it.
	lookupLimit = 4 * time.Second
	// An answer is used for lookupAge, so that a running server follows `pacfetch password`.
	// A failure is kept longer, since each new try may open a dialog.
	lookupAge, failureAge = 10 * time.Second, time.Minute
	maxLookups            = 1024
)

var (
	// ErrNoPassword means that the keychain has no password for a host.
	ErrNoPassword = errors.New("the keychain has no password for it")
	// ErrNoKeychain means that the system has no keychain.
	ErrNoKeychain = errors.New("this system has no keychain")

	errSilent = errors.New("the keychain does not answer, and may be locked")
)

type item struct {
	Version  int    `json:"version"`
	User     string `json:"user"`
	Password string `json:"password"`
}

// SavePassword puts p in the keychain under host, in place of what was there.
func SavePassword(ctx context.Context, host string, p Password) error {
	secret, err := json.Marshal(item{itemVersion, p.User, p.Secret})
	if err != nil {
		return err
	}
	return changeKeychain(ctx, func() error { return keyring.Set(keychainService, host, string(secret)) })
}

// ClearPassword takes host's password out of the keychain.
func ClearPassword(ctx context.Context, host string) error {
	return changeKeychain(ctx, func() error { return keyring.Delete(keychainService, host) })
}

func changeKeychain(ctx context.Context, change func() error) error {
	_, err := within(ctx, func() (struct{}, error) { return struct{}{}, useKeychain(change) })
	if errors.Is(err, context.DeadlineExceeded) {
		return errSilent
	}
	return err
}

// useKeychain makes a call to the library, and explains its error.
func useKeychain(call func() error) error {
	// With no bus to be found the library would start one, and leave it running.
	if runtime.GOOS == "linux" && os.Getenv("DBUS_SESSION_BUS_ADDRESS") == "" {
		if _, err := os.Stat(fmt.Sprintf("/run/user/%d/bus", os.Getuid())); err != nil {
			return fmt.Errorf("%w: there is no D-Bus session", ErrNoKeychain)
		}
	}
	err := call()
	_, noBus := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, keyring.ErrNotFound):
		return ErrNoPassword
	case noBus, errors.Is(err, keyring.ErrUnsupportedPlatform), strings.Contains(err.Error(), "not provided by any .service files"):
		return fmt.Errorf("%w: %v", ErrNoKeychain, err)
	}
	return fmt.Errorf("the keychain cannot be used, and may be locked: %w", err)
}

func parseItem(host, secret string) (Password, error) {
	var it item
	if json.Unmarshal([]byte(secret), &it) != nil || it.Version != itemVersion {
		return Password{}, fmt.Errorf("the keychain's item for %s is damaged, or from a newer pacfetch", host)
	}
	return Password{it.User, it.Password}, nil
}

// A Keychain looks passwords up in the system's keychain, which it does not
// touch before then. It is safe for concurrent use. A nil Keychain is empty.
type Keychain struct {
	mu      sync.Mutex
	lookups map[string]*lookup
}

// A lookup is shared by all who want its host, so that a locked keychain asks the user once.
type lookup struct {
	deadline time.Time
	done     chan struct{} // closed once the rest is set
	password Password
	err      error
	stale    time.Time
}

// Find returns the password of the first of hosts that has one. If user is not empty, it must be that user's.
func (k *Keychain) Find(ctx context.Context, user string, hosts []string) (Password, error) {
	if k == nil {
		return Password{}, ErrNoKeychain
	}
	for _, host := range hosts {
		p, err := k.lookUp(host).wait(ctx)
		if !errors.Is(err, ErrNoPassword) && (err != nil || user == "" || strings.EqualFold(user, p.User)) {
			return p, err
		}
	}
	return Password{}, ErrNoPassword
}

func (k *Keychain) lookUp(host string) *lookup {
	k.mu.Lock()
	defer k.mu.Unlock()
	if l := k.lookups[host]; l != nil && (!l.ended() || time.Now().Before(l.stale)) {
		return l
	}
	if k.lookups == nil || len(k.lookups) >= maxLookups {
		k.lookups = make(map[string]*lookup)
	}
	l := &lookup{deadline: time.Now().Add(lookupLimit), done: make(chan struct{})}
	k.lookups[host] = l
	go l.run(host) // the library takes no context, so this ends when the keychain answers
	return l
}

func (l *lookup) run(host string) {
	defer close(l.done)
	var secret string
	l.err = useKeychain(func() (err error) {
		secret, err = keyring.Get(keychainService, host)
		return err
	})
	l.stale = time.Now().Add(lookupAge)
	if l.err == nil {
		l.password, l.err = parseItem(host, secret)
	} else if !errors.Is(l.err, ErrNoPassword) {
		l.stale = time.Now().Add(failureAge)
	}
}

func (l *lookup) ended() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

func (l *lookup) wait(ctx context.Context) (Password, error) {
	select {
	case <-l.done:
	case <-ctx.Done():
		return Password{}, ctx.Err()
	case <-time.After(time.Until(l.deadline)):
		if !l.ended() {
			return Password{}, errSilent
		}
	}
	return l.password, l.err
}
