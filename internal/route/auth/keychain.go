package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/zalando/go-keyring"

	"pacfetch/internal/memo"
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
	case noBus, errors.Is(err, keyring.ErrUnsupportedPlatform),
		strings.Contains(err.Error(), "not provided by any .service files"):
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
	// A lookup is shared by all who want its host, so that a locked keychain asks the user once.
	lookups memo.Cache[string, lookup]
}

// A lookup is what the keychain said about one host.
type lookup struct {
	password Password
	err      error
}

// Find returns the password of the first of hosts that has one. If user is not empty, it must be that user's.
func (k *Keychain) Find(ctx context.Context, user string, hosts []string) (Password, error) {
	if k == nil {
		return Password{}, ErrNoKeychain
	}
	for _, host := range hosts {
		entry := k.lookups.Start(host, func() (lookup, time.Duration) { return lookUp(host) })
		l, ok := entry.Wait(ctx, lookupLimit-time.Since(entry.Started))
		switch {
		case !ok:
			return Password{}, cmp.Or(ctx.Err(), errSilent)
		case errors.Is(l.err, ErrNoPassword):
		case l.err != nil, user == "", strings.EqualFold(user, l.password.User):
			return l.password, l.err
		}
	}
	return Password{}, ErrNoPassword
}

// lookUp returns only when the keychain answers, as the library takes no context.
func lookUp(host string) (l lookup, life time.Duration) {
	var secret string
	l.err = useKeychain(func() (err error) {
		secret, err = keyring.Get(keychainService, host)
		return err
	})
	if l.err == nil {
		l.password, l.err = parseItem(host, secret)
	} else if !errors.Is(l.err, ErrNoPassword) {
		return l, failureAge
	}
	return l, lookupAge
}
