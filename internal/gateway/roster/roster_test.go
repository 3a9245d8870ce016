package roster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestVersion1AsPeopleSaveIt(t *testing.T) {
	data, err := os.ReadFile("testdata/v1/tokens.json")
	if err != nil {
		t.Fatal(err)
	}
	clean := string(data)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", " \r\n"), wide} {
		view, err := Follow(dirWith(t, text)).Current()
		if err != nil {
			t.Fatal(err)
		}
		alice, ok := view.Lookup("pft_fixture")
		if _, empty := view.Lookup(""); !ok || empty || alice.Name != "alice" || view.Len() != 1 || len(view.Purged) != 1 {
			t.Errorf("%.20q... reads as %+v", text, view)
		}
	}
}

func dirWith(t *testing.T, text string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, fileName), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestUnreadableFilesAreLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "damaged",
		"{}":                            "no version",
		`{"version":1,"users":[{"na`:    "damaged",
		`{"version":2,"users":"other"}`: "upgrade pacfetch",
		`{"version":1,"users":[{"name":"a","id":"1"},{"name":"b","id":"1"}]}`: "of their own",
	} {
		dir := dirWith(t, text)
		_, _, err := Add(dir, "alice")
		after, _ := os.ReadFile(filepath.Join(dir, fileName))
		if err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("adding to %q gave %v and left %q; want %q and no change", text, err, after, want)
		}
	}
}

func TestAddsAtOnceLoseNothing(t *testing.T) {
	dir := t.TempDir()
	live := Follow(dir)
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			token, _, err := Add(dir, fmt.Sprint("user", i))
			view, err2 := live.Current()
			if err != nil || err2 != nil {
				t.Error(err, err2)
			} else if _, ok := view.Lookup(token); !ok {
				t.Errorf("user%d's token is unknown just after it was added", i)
			}
		})
	}
	wg.Wait()
	if r, err := Read(dir); len(r.Users) != 20 {
		t.Errorf("20 adds left %d users, %v", len(r.Users), err)
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		" alice\r\n": "alice", "张伟": "张伟", "a.b+ci@corp.example": "a.b+ci@corp.example", "Jose\u0301": "José",
		"": "", "-x": "", "../a": "", "a b": "", "a\u202eb": "", "a\x1b[0m": "", "\xff": "", strings.Repeat("a", 65): "",
	} {
		if got, err := parseName(name); got != want || (err != nil) != (want == "") {
			t.Errorf("parseName(%q) = %q, %v; want %q", name, got, err, want)
		}
	}
}
