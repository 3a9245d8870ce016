package child

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"pacfetch/internal/textfile"
)

// Windows runs a .cmd or .bat file through cmd.exe, which reads its arguments
// as commands: a URL's & starts another one. npm installs every program behind
// such a file, a shim, so pacfetch starts what the shim would have started.

const maxShimBytes = 16 << 10

// onWindows is a variable so that the tests can turn these rules on anywhere.
var onWindows = runtime.GOOS == "windows"

// shimCall matches the line on which a shim passes its arguments to a file, named from the
// shim's own folder. The first group is the interpreter, if there is one.
var shimCall = regexp.MustCompile(`(?im)(?:^[ \t@]*|("%_prog%"|node|node\.exe") +)"%(?:dp0%|~dp0)([^"%\r\n]+)" +%\*`)

// isBatchFile reports whether cmd.exe would run path. Windows ignores a name's
// case and its trailing dots and spaces, and a colon starts the name of a stream.
func isBatchFile(path string) bool {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	return onWindows && slices.ContainsFunc(strings.Split(name, ":"), func(part string) bool {
		part = strings.TrimRight(part, ". ")
		return strings.HasSuffix(part, ".cmd") || strings.HasSuffix(part, ".bat")
	})
}

// behindShim returns the command that a package manager's shim stands for: a
// native program, or else Node and a script. It is nil for any other batch file.
func behindShim(shim string) []string {
	target := shimTarget(shim)
	if target == "" {
		return nil
	}
	if strings.EqualFold(filepath.Ext(target), ".exe") {
		return []string{target}
	}
	if native := nativeProgram(target); native != "" {
		return []string{native}
	}
	node := filepath.Join(filepath.Dir(shim), "node.exe")
	if !isFile(node) {
		var err error
		if node, err = locate("", "node.exe"); err != nil {
			return nil
		}
	}
	return []string{node, target}
}

// shimTarget returns the installed package's .exe or Node script that shim runs, or "".
func shimTarget(shim string) string {
	text, err := textfile.Read(shim, maxShimBytes)
	if err != nil {
		return ""
	}
	// The shims that come with Node, npm.cmd and npx.cmd, have a form of their own.
	target := filepath.Join(filepath.Dir(shim), "node_modules", "npm", "bin", stem(shim)+"-cli.js")
	if call := shimCall.FindSubmatch(text); call != nil {
		target = filepath.Join(filepath.Dir(shim), strings.ReplaceAll(string(call[2]), `\`, "/"))
		byNode := len(call[1]) > 0 && strings.Contains(string(text), `\node.exe"`)
		if !byNode && !strings.EqualFold(filepath.Ext(target), ".exe") {
			return ""
		}
	}
	// A script of the user's own may do more than start its target.
	if !strings.Contains(target, "node_modules") || !isFile(target) {
		return ""
	}
	return target
}

// nativeProgram returns the program for which script is only a launcher, or "".
// agent-browser keeps it beside the script, and servo-fetch in a package for each platform.
func nativeProgram(script string) string {
	if target, err := filepath.EvalSymlinks(script); err == nil {
		script = target // pnpm keeps a package's dependencies beside its real folder
	}
	name, archs := stem(script), []string{"x64"}
	if runtime.GOARCH == "arm64" {
		archs = []string{"arm64", "x64"} // which Windows emulates
	}
	for _, arch := range archs {
		places := []string{filepath.Join(filepath.Dir(script), name+"-win32-"+arch+".exe")}
		for dir := filepath.Dir(script); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			places = append(places, filepath.Join(dir, "node_modules", "@"+name, "win32-"+arch+"-msvc", name+".exe"))
			if filepath.Base(dir) == "node_modules" {
				places = append(places, filepath.Join(dir, "@"+name, "win32-"+arch+"-msvc", name+".exe"))
				break
			}
		}
		if i := slices.IndexFunc(places, isFile); i >= 0 {
			return places[i]
		}
	}
	return ""
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

var errBatchFile = errors.New("it is a batch file, whose arguments cmd.exe would run as commands; " +
	"name the .exe that it starts instead, or reinstall the program with npm and put node.exe on PATH")

// withoutShell returns a command line that runs path and gives args to no batch file.
func withoutShell(path string, args []string) ([]string, error) {
	if !isBatchFile(path) {
		return append([]string{path}, args...), nil
	}
	if program := behindShim(path); program != nil {
		return append(program, args...), nil
	}
	if len(args) > 0 {
		return nil, errBatchFile
	}
	return []string{path}, nil
}

// batchLine returns the line on which cmd.exe runs a batch file with args as
// plain text. Quotes disarm all but a few characters, and those are refused.
func batchLine(path string, args []string) (string, error) {
	var words []string
	for i, word := range append([]string{path}, args...) {
		if at := strings.IndexAny(word, "\"%!\r\n"); at >= 0 {
			return "", fmt.Errorf("%s is a batch file, and cmd.exe would act on the %q in its command line; "+
				"run the program that it starts instead, or pass that text in a file or variable", path, word[at])
		}
		if i == 0 || word == "" || strings.ContainsFunc(word, needsQuotes) {
			// The program behind the batch file would take a backslash before the quote for an escape.
			word = `"` + word + word[len(strings.TrimRight(word, `\`)):] + `"`
		}
		words = append(words, word)
	}
	return `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func needsQuotes(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("&|<>^()", r) }
