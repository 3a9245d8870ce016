package vault

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
)

// KeyVariable is the environment variable that Key.Text comes from.
const KeyVariable = "PACFETCH_STATE_KEY"

const (
	minKeyLength = 32
	maxKeyBytes  = 4 << 10
	lostKeyFix   = "give the original key in " + KeyVariable + " or --state-key-file; " +
		"if it is lost, move " + fileName + " away and have users connect again"
)

// A Key says where the secret that encrypts a vault is. With neither field
// set, it is in a file in the state folder, which is made with a new vault.
type Key struct {
	Text string // the secret itself
	File string // used if Text is empty
}

func (k Key) source(dir string) string {
	if k.Text != "" {
		return KeyVariable
	}
	return cmp.Or(k.File, filepath.Join(dir, "gateway.key"))
}

func (k Key) cipher(dir string, newVault bool) (cipher.AEAD, error) {
	secret, err := k.secret(dir, newVault)
	if err != nil {
		return nil, err
	}
	secret = strings.TrimSpace(secret)
	if len(secret) < minKeyLength {
		return nil, fail.New(fail.Invalid, "the key in %s is shorter than %d characters", k.source(dir), minKeyLength).
			WithFix("make one with `openssl rand -base64 32`")
	}
	derived, err := hkdf.Key(sha256.New, []byte(secret), nil, "pacfetch gateway state", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (k Key) secret(dir string, newVault bool) (string, error) {
	if k.Text != "" {
		return k.Text, nil
	}
	path := k.source(dir)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && newVault && k.File == "":
		secret := newSecret()
		return secret, textfile.Write(path, []byte(secret), 0o600)
	case err != nil && newVault:
		return "", fail.New(fail.Invalid, "cannot read the key: %w", err).
			WithFix("write one there with `openssl rand -base64 32`, and chmod 600 it")
	case err != nil:
		return "", fail.New(fail.Invalid, "cannot read the key: %w", err).WithFix(lostKeyFix)
	case runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0:
		return "", fail.New(fail.Invalid, "other accounts have access to the key in %s", path).WithFix("run chmod 600 on it")
	}
	data, err := textfile.ReadRaw(path, maxKeyBytes) // a key may hold any byte
	if err != nil {
		return "", fail.New(fail.Invalid, "cannot read the key: %w", err).WithFix("check --state-key-file")
	}
	return string(textfile.Decode(data)), nil
}

func newSecret() string { return rand.Text() + rand.Text() + "\n" }
