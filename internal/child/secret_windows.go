package child

import (
	"os"

	"golang.org/x/sys/windows"
)

// writeSecret holds the file open, and has Windows delete it when that ends.
func writeSecret(_, path string, data []byte) (release func(), err error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|windows.FILE_FLAG_DELETE_ON_CLOSE, 0o600)
	if err == nil {
		_, err = f.Write(data)
	}
	return func() { _ = f.Close() }, err
}
