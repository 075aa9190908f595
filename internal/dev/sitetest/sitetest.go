// Package sitetest makes the runs and notes that the tests of notes and pages share.
package sitetest

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing/fstest"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/notes"
)

// Pixel is a PNG image.
var Pixel = evidencetest.Must(base64.StdEncoding.DecodeString("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="))

// Reported returns an assertion as a test tool reports one.
func Reported(name string, status evidence.Status) *evidence.Assertion {
	a := &evidence.Assertion{Name: name, Path: []string{"cart"}, Status: status, DurationMs: new(12.0)}
	if status == evidence.StatusFailed {
		a.Reason, a.Error = evidence.ReasonReported, "the total is off by 1"
	}
	return a
}

// Keep adds a file to a draft.
func Keep(d *evidence.Draft, name string, content []byte) evidence.File {
	return evidence.File{Name: name, Blob: d.Keep(evidence.Pack(content))}
}

// AddVariant records a judged run of the suite user-id.
func AddVariant(log *evidencetest.Log, name, code string, expect evidence.Verdict, assertions ...*evidence.Assertion) *evidence.Run {
	d := evidencetest.Draft(evidence.Run{
		Series: evidence.Series{Suite: "user-id", Variant: name}, Origin: evidence.OriginJudged, Commit: CommitAt(1),
		Contract: &evidence.Contract{Mode: "function"}, Expect: &evidence.Expect{Verdict: expect, Met: true}, DurationMs: new(61.0),
		Environment: evidence.Environment{Runtime: "node v20.20.2", Sandbox: &evidence.Sandbox{
			Kind: "landlock", Network: "none", Enforced: []string{"no-network"}, NotEnforced: []string{"private-processes"},
			Limits: evidence.Limits{TimeoutMs: 10_000, MemoryBytes: 512 << 20},
		}},
	}, assertions...)
	d.Run.Code = []evidence.File{Keep(d, "code/"+name+".cjs", []byte(code))}
	return log.Record(d)
}

// AddStarter records a failing variant and the one that fixes it.
func AddStarter(log *evidencetest.Log) (original, candidate *evidence.Run) {
	threw := &evidence.Assertion{
		Name: "missing user", Expected: "null", ValuesFrom: evidence.FromHarness, Status: evidence.StatusFailed, Reason: evidence.ReasonThrew,
		Thrown: new("TypeError: user is null"), Error: "TypeError: user is null\n    at run (code/original.cjs:1:31)", Stdout: new(""), Stderr: new(""),
	}
	original = AddVariant(log, "original", "module.exports = user => user.id;\n", evidence.VerdictFailed, threw, evidencetest.Judged("existing user", "42", "42"))
	candidate = AddVariant(log, "candidate", "module.exports = user => user?.id ?? null;\n", evidence.VerdictPassed,
		evidencetest.Judged("missing user", "null", "null"), evidencetest.Judged("existing user", "42", "42"))
	return original, candidate
}

// Tested gives a draft a source. code stands for the content of the code, and
// each test file is PATH=CONTENT.
func Tested(d *evidence.Draft, code string, testFiles ...string) *evidence.Draft {
	d.Run.Source = &evidence.RunSource{SourceDigests: evidence.SourceDigests{Code: evidence.Digest([]byte(code))}}
	if len(testFiles) == 0 {
		return d
	}
	var files []evidence.FileDigest
	for _, file := range testFiles {
		path, content, _ := strings.Cut(file, "=")
		files = append(files, evidence.FileDigest{Path: path, Object: evidence.Digest([]byte(content))[:40]})
	}
	d.Run.Source.Tests = evidence.DigestFiles(files)
	var lines []byte
	for _, file := range files {
		lines = append(append(lines, evidencetest.Must(evidence.Encode(file))...), '\n')
	}
	d.Run.Source.TestFiles = new(d.Keep(evidence.Pack(lines)))
	return d
}

// NoteOf returns a note whose body starts on line 5. ~~~ stands for a fence.
func NoteOf(body string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte("---\ntitle: A note\ndate: 2027-03-12\n---\n" + strings.ReplaceAll(body, "~~~", "```"))}
}

// Publishable refuses private runs.
func Publishable(s evidence.Summary) error {
	if s.Private {
		return evidence.ErrWithheld
	}
	return nil
}

// Resolve returns the files of an archive's notes folder.
func Resolve(log *evidencetest.Log, folder fstest.MapFS) (map[string][]byte, error) {
	files, _, err := notes.Resolve(folder, notes.Options{Catalog: log.View(), Publishable: Publishable})
	return files, err
}

// CommitID returns the id of the nth commit.
func CommitID(n int) string { return evidence.Digest(fmt.Append(nil, "commit ", n))[:40] }

// CommitAt returns the nth commit of a straight history.
func CommitAt(n int) *evidence.Commit {
	return &evidence.Commit{
		ID: CommitID(n), Parents: []string{CommitID(n - 1)}, Subject: fmt.Sprintf("Change %d", n),
		Branch: "main", Remote: "https://github.com/example/shop.git",
	}
}
