package batch

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"pacfetch/internal/fail"
	"pacfetch/internal/fetch"
	"pacfetch/internal/page"
	"pacfetch/internal/verdict"
)

// A folder is an output folder, and the settings of the next run into it.
type folder struct {
	dir     string
	format  page.Format
	shard   Shard
	session string
	failed  string // a URL that fails
}

// run returns the results, and the URLs that were fetched for them.
func (f folder) run(t *testing.T, list string) (results []Result, fetched []string) {
	t.Helper()
	var mu sync.Mutex
	opts := options(func(url string) verdict.Result {
		mu.Lock()
		defer mu.Unlock()
		if fetched = append(fetched, url); url == f.failed {
			return failure(url, fail.HTTP, 404)
		}
		return pageOf(url)
	})
	var err error
	opts.Shard = f.shard
	opts.Store, err = OpenStore(f.dir, fetch.Request{Format: string(f.format), Session: f.session}, f.shard)
	must(t, err)
	results, _ = run(t, list, opts)
	for _, r := range results {
		if r.OK && read(t, f.dir, r.File) != pageOf(r.URL).Content {
			t.Errorf("%s does not hold %s", r.File, r.URL)
		}
	}
	slices.Sort(fetched)
	return results, fetched
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func TestRerunFetchesOnlyWhatIsMissingOrDamaged(t *testing.T) {
	f, list := folder{dir: t.TempDir(), failed: "http://a.test/3"}, numbered("a.test", 8)
	results, _ := f.run(t, list)
	path := func(i int) string { return filepath.Join(f.dir, results[i].File) }
	must(t, os.Remove(path(0)))
	must(t, os.Truncate(path(1), 4))
	must(t, os.WriteFile(path(2), make([]byte, len(read(t, path(2)))), 0o644)) // as after a power cut
	must(t, os.WriteFile(partPath(path(0)), []byte("the pa"), 0o644))

	f.failed = ""
	results, fetched := f.run(t, list)
	if want := strings.Fields(numbered("a.test", 4)); !slices.Equal(fetched, want) || !results[7].Skipped || results[7].Status != 200 {
		t.Errorf("fetched %q, want %q; the last result is %+v", fetched, want, results[7])
	}
	files, _ := os.ReadDir(f.dir)
	if manifest := read(t, f.dir, "manifest.jsonl"); strings.Count(manifest, `"ok":true`) != 8 || strings.Count(manifest, "\n") != 8 || len(files) != 9 {
		t.Errorf("want 8 pages and a line for each, got %v and\n%s", files, manifest)
	}
	f.format = page.Text
	if _, fetched := f.run(t, list); len(fetched) != 8 {
		t.Errorf("for another format only %q were fetched", fetched)
	}
}

func TestManifestCutAnywhere(t *testing.T) {
	f, list := folder{dir: t.TempDir()}, numbered("a.test", 2)
	f.run(t, list)
	whole := read(t, f.dir, "manifest.jsonl")
	for _, size := range []int{0, 1, 11, 60, strings.Index(whole, "\n"), strings.Index(whole, "\n") + 5, len(whole) - 2} {
		must(t, os.WriteFile(filepath.Join(f.dir, "manifest.jsonl"), []byte(whole[:size]), 0o644))
		_, first := f.run(t, list)
		_, second := f.run(t, list)
		if want := 2 - strings.Count(whole[:size], "}"); len(first) != want || len(second) != 0 {
			t.Errorf("cut at %d: fetched %q and then %q, want %d and then none", size, first, second, want)
		}
	}
}

func TestShardsShareAFolder(t *testing.T) {
	dir, list := t.TempDir(), numbered("a.test", 20)
	_, one := folder{dir: dir, shard: Shard{1, 2}}.run(t, list)
	_, rest := folder{dir: dir}.run(t, list)
	if len(one) == 0 || len(one)+len(rest) != 20 {
		t.Errorf("shard 1/2 fetched %d and the whole list then %d, want 20 in all", len(one), len(rest))
	}
}

func TestVersion1FolderIsRead(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	if _, fetched := (folder{dir: dir}).run(t, numbered("a.test", 2)); !slices.Equal(fetched, []string{"http://a.test/1"}) {
		t.Errorf("fetched %q, want only the page that had failed", fetched)
	}
}

func TestOtherManifestsAreLeftAlone(t *testing.T) {
	for text, want := range map[string]string{`{"version":2,"key":7}` + "\n": "upgrade", `{"audio":"a.wav"}` + "\n": "not a manifest"} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "manifest.jsonl"), []byte(text), 0o644))
		if _, err := OpenStore(dir, fetch.Request{}, Shard{}); err == nil || !strings.Contains(err.Error(), want) || read(t, dir, "manifest.jsonl") != text {
			t.Errorf("%s: got %v, want an error with %q and no change", text, err, want)
		}
	}
}

func TestSlug(t *testing.T) {
	if got, want := slug("https://a.test:8443/%E6%BD%AE%E6%B1%90/../CON.exe?token=x"), "a-test-8443-潮汐-con-exe"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	safe := regexp.MustCompile(`^[a-z0-9\p{Han}]+(-[a-z0-9\p{Han}]+)*$`)
	rapid.Check(t, func(t *rapid.T) {
		if name := slug("http://" + rapid.String().Draw(t, "rest")); !safe.MatchString(name) || len(name) > maxSlugBytes {
			t.Fatalf("%q is not safe", name)
		}
	})
}

func TestJUnit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reports", "batch.xml")
	var report struct {
		Suite struct {
			Tests    int        `xml:"tests,attr"`
			Failures int        `xml:"failures,attr"`
			Errors   int        `xml:"errors,attr"`
			Cases    []testCase `xml:"testcase"`
		} `xml:"testsuite"`
	}
	opts := options(pageOf)
	opts.JUnit, _ = CreateJUnit(path)
	run(t, "http://a.test/?<failure>&b\n\x01 ]]> \x1b\n", opts)
	must(t, xml.Unmarshal([]byte(read(t, path)), &report))
	if s := report.Suite; s.Tests != 2 || s.Failures != 1 || s.Cases[0].Name != "http://a.test/?<failure>&b" || s.Cases[1].Failure.Type != "invalid" {
		t.Errorf("got %s", read(t, path))
	}

	stopped, _ := CreateJUnit(path)
	must(t, stopped.Close(errors.New("it was interrupted")))
	if must(t, xml.Unmarshal([]byte(read(t, path)), &report)); report.Suite.Errors != 1 {
		t.Errorf("a run that stopped early gave %s", read(t, path))
	}
}

func TestDoubtsOutliveTheRun(t *testing.T) {
	dir, kinds := t.TempDir(), []fail.Kind{fail.Login, fail.Blocked, fail.Unrendered, fail.Incomplete}
	list := "http://a.test/clean\nhttp://a.test/doubtful\n"
	for _, kind := range kinds {
		list += "http://a.test/" + string(kind) + "\n"
	}
	for i, tt := range []struct {
		strict          bool
		charset         string
		summary, report string
	}{
		{false, "", "2 ok, 4 failed, 1 with warnings, 1 retried", `failures="4"`},
		{false, "", "2 ok, 4 failed, 1 with warnings, 2 already saved", `failures="4"`},
		{true, "", "1 ok, 5 failed, 1 with warnings, 2 already saved", `failures="5"`},
		{true, "gbk", "1 ok, 5 failed, 1 with warnings, 1 retried", `<failure type="warning" message="it is &lt;short&gt;">`},
	} {
		opts := options(func(url string) verdict.Result {
			r := pageOf(url)
			if kind := fail.Kind(filepath.Base(url)); slices.Contains(kinds, kind) {
				r = failure(url, kind, 200)
				r.Content = "what answered"
			} else if kind == "doubtful" {
				r.Warnings = []string{"it is <short>"}
			}
			return r
		})
		var err error
		opts.Store, err = OpenStore(dir, fetch.Request{Charset: tt.charset}, Shard{})
		must(t, err)
		opts.JUnit, err = CreateJUnit(filepath.Join(dir, "report.xml"))
		must(t, err)
		opts.Strict, opts.Backoff = tt.strict, 1
		results, summary := run(t, list, opts)
		if !strings.Contains(summary.String(), tt.summary) || len(results[1].Warnings) != 1 {
			t.Errorf("run %d: got %s and warnings %q, want %s", i, summary, results[1].Warnings, tt.summary)
		}
		for _, r := range results[2:] {
			if r.File != "" || r.Skipped || r.Content == "" {
				t.Errorf("run %d: want a failure that keeps its text and has no file, got %+v", i, r)
			}
		}
		report := read(t, dir, "report.xml")
		must(t, xml.Unmarshal([]byte(report), new(struct{})))
		for _, want := range []string{tt.report, `<property name="warnings" value="1"/>`, "<system-out>warning: it is &lt;short&gt;<"} {
			if !strings.Contains(report, want) {
				t.Errorf("run %d: the report lacks %s:\n%s", i, want, report)
			}
		}
	}
}

func TestSessionsKeepTheirOwnPages(t *testing.T) {
	dir, list := t.TempDir(), numbered("a.test", 1)
	files := make(map[string]bool)
	for _, tt := range []struct {
		session string
		fetched int
	}{{"", 1}, {"li", 1}, {"wang", 1}, {" Li", 0}, {"", 0}} {
		results, fetched := folder{dir: dir, session: tt.session}.run(t, list)
		if files[results[0].File] = true; len(fetched) != tt.fetched {
			t.Errorf("session %q fetched %q, want %d", tt.session, fetched, tt.fetched)
		}
	}
	if manifest := read(t, dir, "manifest.jsonl"); len(files) != 3 || strings.Count(manifest, `"session"`) != 2 {
		t.Errorf("want a file for each session and one for none, got %v and\n%s", files, manifest)
	}
}

func TestSecondBatchOnAShardIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, ".manifest.jsonl.lock"), nil, 0o644)) // as after a crash
	for _, shard := range []Shard{{}, {1, 2}, {2, 2}} {
		first, err := OpenStore(dir, fetch.Request{}, shard)
		must(t, err)
		defer first.Close()
		if _, err := OpenStore(dir, fetch.Request{Format: "text"}, shard); !fail.Is(err, fail.Invalid) || !strings.Contains(err.Error(), "another batch") {
			t.Errorf("a second batch on shard %v got %v", shard, err)
		}
	}
}

func TestOfficeFilesAreSavedAsTheyCame(t *testing.T) {
	const family = "application/vnd.openxmlformats-officedocument."
	for mediaType, want := range map[string]string{
		family + "wordprocessingml.document": ".docx", family + "spreadsheetml.sheet": ".xlsx", family + "presentationml.presentation": ".pptx",
		"application/vnd.ms-word.document.macroenabled.12": ".bin",
	} {
		s := Store{format: page.Markdown}
		if data, got := s.payload(verdict.Result{ContentType: mediaType, File: true, Body: []byte("PK"), Content: "# Plan"}); got != want || string(data) != "PK" {
			t.Errorf("%s is saved as %q in a %s, want its bytes in a %s", mediaType, data, got, want)
		}
	}
}
