package engines

import "strings"

// Confined returns e with its browser started through sandbox, which turns a
// command into one that can write only to the given paths. An engine that
// starts no browser for each page is returned as it is.
func Confined(e Engine, sandbox func(argv, writable []string) []string) Engine {
	if s, ok := e.(servo); ok {
		s.sandbox = sandbox
		return s
	}
	return e
}

// confine returns the command that runs argv in p's sandbox, if it has one,
// with the run's file of roots, which trustEnv names, in sight.
func (p program) confine(argv, trustEnv []string) []string {
	if p.sandbox == nil {
		return argv
	}
	var files []string
	if len(trustEnv) > 0 {
		_, file, _ := strings.Cut(trustEnv[0], "=")
		files = append(files, file)
	}
	return p.sandbox(argv, files)
}
