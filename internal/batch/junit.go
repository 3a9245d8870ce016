package batch

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pacfetch/internal/fail"
	"pacfetch/internal/textfile"
)

// A JUnit is a report for CI dashboards, with a test case for each URL. It is
// written beside its path and moved there when it is closed.
type JUnit struct {
	path  string
	file  *os.File
	out   *bufio.Writer
	start time.Time

	tests, failures, errors, warned int
}

type testCase struct {
	XMLName xml.Name `xml:"testcase"`
	Class   string   `xml:"classname,attr"`
	Name    string   `xml:"name,attr"`
	Seconds string   `xml:"time,attr"`
	Failure *problem `xml:"failure"`
	Error   *problem `xml:"error"`
	// Warnings has a line for each.
	Warnings string `xml:"system-out,omitempty"`
}

type problem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// CreateJUnit starts a report at path.
func CreateJUnit(path string) (*JUnit, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	j := &JUnit{path: path, start: time.Now()}
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if info, statErr := os.Stat(path); statErr == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	if err == nil {
		j.file, err = createPart(path)
	}
	if err != nil {
		return nil, fail.New(fail.Invalid, "cannot write %s: %w", path, err).
			WithFix("give --junit a file in a folder that you may write to")
	}
	j.out = bufio.NewWriter(j.file)
	_, err = j.out.WriteString(j.head())
	return j, err
}

// head has the same length whatever the counts, so that the final ones can be written over it.
func (j *JUnit) head() string {
	counts := fmt.Sprintf(`tests="%d" failures="%d" errors="%d" time="%.3f"`,
		j.tests, j.failures, j.errors, time.Since(j.start).Seconds())
	warned := fmt.Sprintf(`<property name="warnings" value="%d"/>`, j.warned)
	return fmt.Sprintf("%s<testsuites %-80s>\n<testsuite name=\"pacfetch batch\" timestamp=%q %-80[2]s>\n"+
		"<properties>%-60[4]s</properties>\n",
		xml.Header, counts, j.start.UTC().Format("2006-01-02T15:04:05"), warned)
}

// encode returns r's test case. It may be called from any goroutine.
func (j *JUnit) encode(e Entry, r Result, strict bool) []byte {
	if j == nil {
		return nil
	}
	c := testCase{Class: e.host, Name: r.URL, Seconds: fmt.Sprintf("%.3f", float64(r.ElapsedMs)/1000)}
	if e.Err != nil {
		c.Class = "list"
	}
	place := fmt.Sprintf("%s, on line %d of the list", r.URL, r.Line)
	if !r.OK {
		c.Failure = &problem{string(r.Error.Kind), r.Error.Message, place}
	}
	if r.hasWarning() {
		c.Warnings = "warning: " + strings.Join(r.Warnings, "\nwarning: ")
		if strict {
			c.Failure = &problem{warningKind, strings.Join(r.Warnings, "; "), place}
		}
	}
	return c.marshal()
}

func (c testCase) marshal() []byte {
	data, _ := xml.Marshal(c) // strings always encode
	return append(data, '\n')
}

func (j *JUnit) add(testCase []byte) error {
	if j == nil {
		return nil
	}
	j.tests++
	if bytes.Contains(testCase, []byte("<failure")) {
		j.failures++
	}
	if bytes.Contains(testCase, []byte("<system-out")) {
		j.warned++
	}
	_, err := j.out.Write(testCase)
	return writeError(j.path, err)
}

// Close completes the report. If the run stopped early, cause says why, and
// the report gets an error so that it cannot pass for a whole one.
func (j *JUnit) Close(cause error) error {
	if j == nil {
		return nil
	}
	if cause != nil {
		j.errors++
		stopped := testCase{
			Class: "list", Name: "the batch ran to its end", Seconds: "0",
			Error: &problem{Type: "stopped", Message: cause.Error()},
		}
		_ = j.add(stopped.marshal()) // Flush reports it
	}
	_, _ = j.out.WriteString("</testsuite>\n</testsuites>\n")
	err := j.out.Flush()
	if err == nil {
		_, err = j.file.WriteAt([]byte(j.head()), 0)
	}
	return writeError(j.path, textfile.Commit(j.file, j.path, err))
}
