package child

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// npmShim has the lines of npm's shim that say what it runs.
func npmShim(interpreter, target string) string {
	return "@ECHO off\r\n" + `IF EXIST "%dp0%\` + interpreter + `.exe" (` + "\r\n)\r\n" +
		`title %COMSPEC% & "%_prog%"  "%dp0%\` + target + `" %*` + "\r\n"
}

func asOnWindows(t *testing.T) {
	was := onWindows
	onWindows = true
	t.Cleanup(func() { onWindows = was })
}

func TestBatchFileNames(t *testing.T) {
	asOnWindows(t)
	for path, want := range map[string]bool{
		`C:\npm\a.cmd`: true, "a.BAT": true, "a.CmD. .": true, "a.cmd::$DATA": true, "C:a.bat": true, "a.exe:b.cmd": true,
		"a.exe": false, `C:\a.cmd\b.exe`: false, "a.cmd.exe": false, "cmd": false,
	} {
		if got := isBatchFile(path); got != want {
			t.Errorf("isBatchFile(%q) = %v, want %v", path, got, want)
		}
	}
}

func TestNoShellGetsArguments(t *testing.T) {
	asOnWindows(t)
	const (
		url       = "http://a.test/?a=1&b=2"
		servo     = "node_modules/servo-fetch/bin/servo-fetch.cjs"
		servoExe  = "node_modules/@servo-fetch/win32-x64-msvc/servo-fetch.exe"
		nestedExe = "node_modules/servo-fetch/" + servoExe
		agent     = "node_modules/agent-browser/bin/agent-browser.js"
		agentExe  = "node_modules/agent-browser/bin/agent-browser-win32-x64.exe"
		camofox   = "node_modules/@askjo/camofox-browser/bin/camofox-browser.js"
		npx       = "node_modules/npm/bin/npx-cli.js"
	)
	back := func(path string) string { return strings.ReplaceAll(path, "/", `\`) }
	for _, tt := range []struct {
		name, shim, text string
		files, want      []string // want is nil for a refusal
	}{
		{"global", "servo-fetch.cmd", npmShim("node", back(servo)), []string{servo, nestedExe}, []string{nestedExe}},
		{"in a project", "node_modules/.bin/servo-fetch.cmd", npmShim("node", `..\servo-fetch\bin\servo-fetch.cjs`), []string{servo, servoExe}, []string{servoExe}},
		{"beside its launcher", "agent-browser.CMD", npmShim("node", back(agent)), []string{agent, agentExe}, []string{agentExe}},
		{"rewritten by its package", "agent-browser.cmd", "@ECHO off\r\n\"%~dp0" + back(agentExe) + "\" %*\r\n", []string{agentExe}, []string{agentExe}},
		{"a Node program", "camofox-browser.cmd", npmShim("node", back(camofox)), []string{camofox, "node.exe"}, []string{"node.exe", camofox}},
		{"npx", "npx.cmd", `"%NODE_EXE%" "%NPX_CLI_JS%" %*`, []string{npx, "node.exe"}, []string{"node.exe", npx}},
		{"another interpreter", "a.cmd", npmShim("sh", back(camofox)), []string{camofox, "node.exe"}, nil},
		{"a shim for a shim", "a.cmd", `@"%~dp0\node_modules\b.cmd" %*`, []string{"node_modules/b.cmd", "node.exe"}, nil},
		{"uninstalled", "servo-fetch.cmd", npmShim("node", back(servo)), []string{"node.exe"}, nil},
		{"the user's own", "servo-fetch.bat", "set A=1\r\n\"%~dp0a.exe\" %*", []string{"a.exe"}, nil},
	} {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range append(tt.files, tt.shim) {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(tt.text), 0o755)); err != nil {
				t.Fatal(err)
			}
		}
		shim := filepath.Join(dir, tt.shim)
		if tt.want == nil {
			if _, err := Run(Command(t.Context(), nil, shim, url), 1<<10); !errors.Is(err, errBatchFile) {
				t.Errorf("%s: error = %v, want a refusal", tt.name, err)
			}
			continue
		}
		var want []string
		for _, name := range tt.want {
			want = append(want, filepath.Join(dir, name))
		}
		if got := Command(t.Context(), nil, shim, url).Args; !slices.Equal(got, append(want, url)) {
			t.Errorf("%s: runs %q, want %q and the URL", tt.name, got, want)
		}
		if got, err := Find(shim); err != nil || len(want) == 1 && got != want[0] {
			t.Errorf("%s: Find = %q, %v, want %q", tt.name, got, err, want[0])
		}
	}
}

func TestBatchLine(t *testing.T) {
	got, err := batchLine(`C:\R&D\a.cmd`, []string{"-v", "http://a.test/?a=1&b=2", "", `C:\my files\`, "a|b"})
	if want := `cmd.exe /d /v:off /s /c ""C:\R&D\a.cmd" -v "http://a.test/?a=1&b=2" "" "C:\my files\\" "a|b""`; got != want || err != nil {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
	for _, arg := range []string{`a"&b`, "%PATH%", "!PATH!", "a\nb", "a\rb"} {
		if line, err := batchLine("a.cmd", []string{arg}); err == nil {
			t.Errorf("%q gave %s, want a refusal", arg, line)
		}
	}
}
