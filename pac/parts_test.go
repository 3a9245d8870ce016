package pac

import (
	"runtime/debug"
	"slices"
	"testing"

	"modernc.org/quickjs"
)

func TestLoadsSeventyThousandVariables(t *testing.T) {
	t.Parallel()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, QuickJS is too slow to find that there are too many names")
	}
	s := load(t, repeat(70_000, "var v%d = %[1]d;\n")+entry(`return v1 + " " + v69999`), Options{})
	if got := find(s, "http://a.test/"); got != "1 69999" {
		t.Errorf("got %q, want 1 69999", got)
	}
}

func TestPartsRunAsOneScript(t *testing.T) {
	t.Parallel()
	const size = 100
	// Each of these is longer than a part, and full of places that are not a statement's start.
	long := func(format string) string { return repeat(size/4, format) }
	for name, middle := range map[string]string{
		"var":           long("var v%d = 1;"),
		"no semicolons": long("const v%d = 1\n"),
		"line comment":  "//" + long(";var v%d = n++"),
		"block comment": "/*" + long("\nvar v%d = n++;") + "*/",
		"template":      "var s = `" + long("\nvar v%d = n++;") + "`",
		"function":      "function unused() {" + long("\nvar v%d = n++;") + "}",
		"if":            long("if (n)\nvar v%d = n++\n"),
		"else":          long("if (!n) {} else\nvar v%d = n++\n"),
	} {
		js, err := quickjs.NewVM()
		if err != nil {
			t.Fatal(err)
		}
		source := "let n = 0; var early = later() + late; \n" + middle + long("\nvar w%d;") + long("\nvar x%d;") +
			"\nvar late = 1; function later() { return 'last ' }\n" + entry(`return host == "bad.test" ? missing : early + " " + n`)
		parts, err := compileParts(js, source, size)
		_ = js.Close()
		if err != nil || len(parts) < 4 {
			t.Fatalf("%s: got %d parts, %v", name, len(parts), err)
		}
		whole := load(t, source, Options{})
		cut := &Script{newPool(&program{parts, whole.pool.prog.memoryLimit}, offline(Options{}).withDefaults())}
		for _, u := range []string{"http://a.test/", "http://bad.test/"} {
			if got, want := find(cut, u), find(whole, u); got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
		cut.Close()
	}
}
