package child

import (
	"os"
	"path/filepath"
)

// SecretFile writes data for a child to read, in a private folder where the child may
// write too. remove deletes the folder. The file does not outlast pacfetch, even after kill -9.
func SecretFile(data []byte) (path string, remove func(), err error) {
	dir, err := os.MkdirTemp("", "pacfetch-")
	if err != nil {
		return "", nil, err
	}
	path = filepath.Join(dir, "secret")
	release, err := writeSecret(dir, path, data)
	remove = func() {
		release()
		_ = os.RemoveAll(dir)
	}
	if err != nil {
		remove()
	}
	return path, remove, err
}
