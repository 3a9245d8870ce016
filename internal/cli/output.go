package cli

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/term"

	"pacfetch/internal/fail"
	"pacfetch/internal/text"
	"pacfetch/internal/textfile"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// writeJSON writes v as one line.
func writeJSON[T any](w io.Writer, v T) error {
	_, err := fmt.Fprintln(w, text.JSON(v))
	return err
}

// save writes data to the file that the user named, whole or not at all.
func save(path string, data []byte) (err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	switch info, statErr := os.Stat(path); {
	case statErr != nil:
		err = textfile.Write(path, data, 0o644)
	case info.Mode().IsRegular():
		err = textfile.Write(path, data, info.Mode().Perm())
	default: // a device or a pipe, which must not be replaced
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		return fail.New(fail.Invalid, "cannot write %s: %w", path, err).
			WithFix("name a file in a folder that exists and has room")
	}
	return nil
}

// note tells the user something beside the result.
func note(text string) { fmt.Fprintf(os.Stderr, "pacfetch: %s\n", text) }

// surviveBrokenPipe makes a write to a closed stdout an error. By default it
// would end the process, leaving browsers and temporary files behind.
func surviveBrokenPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
