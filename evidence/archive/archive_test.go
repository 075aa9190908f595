package archive_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/ledger"
)

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestBlobsGetNamesThatAreNeverPages(t *testing.T) {
	png := "\x89PNG\r\n\x1a\n"
	contents := map[string]string{
		"<html><script>alert(1)</script>": ".txt", `<svg onload="x"/>`: ".txt", "": ".txt", "a\x00b": ".bin",
		png: ".png", png + string(noise(1<<20)): ".png",
		strings.Repeat("long ", 1e5): ".gz", string(noise(17 << 20)): ".gz.001 .gz.002",
	}
	log := evidencetest.New(t)
	draft := evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: "s"}})
	for content := range contents {
		draft.Run.Attachments = append(draft.Run.Attachments, evidence.File{Name: "x.html", Blob: draft.Keep(evidence.Pack([]byte(content)))})
	}
	log.Record(draft)
	a, _ := log.Archive(archive.Contents{})
	for content, want := range contents {
		blob := evidence.BlobOf([]byte(content))
		if got := strings.ReplaceAll(strings.Join(a.BlobPaths(blob), " "), "evidence/blobs/"+blob.Digest, ""); got != want {
			t.Errorf("%.20q is in %q, want %q", content, got, want)
		}
		if data, err := evidence.ReadBlob(a, blob); err != nil || string(data) != content {
			t.Errorf("%.20q came back as %.20q, %v", content, data, err)
		}
	}
}

func TestTheLogIsInPagesOf256(t *testing.T) {
	log := evidencetest.New(t)
	evidencetest.Must(log.Append(t.Context(), log.Keeper, func(yield func(ledger.Record, error) bool) {
		for range 257 {
			yield(log.Sign(evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: "s"}})), nil)
		}
	}))
	a, files := log.Archive(archive.Contents{Runs: []string{}})
	last := evidencetest.Must(files.Get("evidence/log/entries-000001.jsonl", 1<<20))
	if leaves := evidencetest.Must(a.Entries()); len(leaves) != 257 || string(last) != string(leaves[256])+"\n" {
		t.Errorf("%d entries, and the second page is %s", len(leaves), last)
	}
}

func TestWriterRefusesUnsafePaths(t *testing.T) {
	w := archive.NewWriter(new(archive.Memory))
	evidencetest.Must(0, w.Page("a.html", nil))
	for _, path := range []string{"a.html", "../x", "/x", "a//b", "A.html", `a\b`, ".git/config", "a/.git", "evidence/x", "a b", "."} {
		if w.Page(path, nil) == nil {
			t.Errorf("%q was written", path)
		}
	}
	if _, err := w.Evidence(evidencetest.New(t).View(), archive.Contents{Notes: map[string][]byte{"x.svg": nil}}); err == nil {
		t.Error("an SVG file was written among the notes")
	}
}

func export(t testing.TB) []byte {
	log := evidencetest.New(t)
	run := log.Add(evidence.Run{Series: evidence.Series{Suite: "s"}}, evidencetest.Judged("a", "1", "1"))
	var out bytes.Buffer
	evidencetest.Must(0, archive.Export(&out, log.View(), archive.Contents{Runs: []string{run.ID}}, log.Keeper.Signer.SignManifest))
	return out.Bytes()
}

func openExport(t *testing.T, data []byte) (*archive.Archive, error) {
	file := filepath.Join(t.TempDir(), "x.evidence")
	evidencetest.Must(0, os.WriteFile(file, data, 0o600))
	a, err := archive.OpenExport(file)
	if err == nil {
		t.Cleanup(func() { a.Close() })
	}
	return a, err
}

// withEntries returns an export with more entries in its tar, each filled with zeros.
func withEntries(data []byte, extra ...*tar.Header) []byte {
	var out bytes.Buffer
	compressed := evidencetest.Must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	to, from := tar.NewWriter(compressed), tar.NewReader(evidencetest.Must(gzip.NewReader(bytes.NewReader(data))))
	for header, err := from.Next(); err == nil; header, err = from.Next() {
		evidencetest.Must(0, to.WriteHeader(header))
		evidencetest.Must(io.Copy(to, from))
	}
	for _, header := range extra {
		evidencetest.Must(0, to.WriteHeader(header))
		evidencetest.Must(to.Write(make([]byte, header.Size)))
	}
	evidencetest.Must(0, errors.Join(to.Close(), compressed.Close()))
	return out.Bytes()
}

func TestHostileExports(t *testing.T) {
	whole := export(t)
	if a, err := openExport(t, whole); err != nil || len(a.CheckFiles(nil)) > 0 || len(a.RunIDs()) != 1 {
		t.Fatalf("an honest export: %v", err)
	}
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-6] ^= 1
	for want, data := range map[string][]byte{
		"unexpected EOF":     whole[:len(whole)-1],
		"checksum":           flipped,
		"not a gzipped tar":  []byte("hello"),
		"is in it twice":     withEntries(whole, &tar.Header{Name: "./" + evidence.ManifestPath}),
		"not a regular file": withEntries(whole, &tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "/etc"}),
		"unpacks to more":    append(bytes.Clone(whole), bytes.Repeat(evidence.Pack(make([]byte, 8<<20)).Gzip, 60)...),
	} {
		if _, err := openExport(t, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	outside := filepath.Join(t.TempDir(), "escaped")
	a := evidencetest.Must(openExport(t, withEntries(whole, &tar.Header{Name: outside}, &tar.Header{Name: "../../../.." + outside})))
	if _, err := os.Stat(outside); err == nil || len(a.CheckFiles(nil)) != 2 {
		t.Error("a path that leads outside was written, or not reported")
	}
}

func TestAManifestCannotNameOtherPlaces(t *testing.T) {
	for _, path := range []string{"../secret", "/etc/passwd", "http://example.com/x", "a?b", "%2e%2e/x"} {
		files := new(archive.Memory)
		manifest := evidence.Manifest{Version: 1, Files: map[string]evidence.Blob{path: evidence.BlobOf(nil)}}
		evidencetest.Must(0, files.Put(evidence.ManifestPath, evidencetest.Must(evidence.Encode(manifest))))
		if _, err := archive.Open(files); err == nil {
			t.Errorf("%s was accepted", path)
		}
	}
}

// FuzzExport mutates the tar, since the gzip checksum would stop nearly every other mutation.
func FuzzExport(f *testing.F) {
	f.Add(evidencetest.Must(io.ReadAll(evidencetest.Must(gzip.NewReader(bytes.NewReader(export(f)))))))
	f.Fuzz(func(t *testing.T, plain []byte) {
		a, err := openExport(t, evidence.Pack(plain).Gzip)
		if err != nil {
			return
		}
		whole := len(a.CheckFiles(nil)) == 0
		report, err := audit.Check(t.Context(), a, audit.Options{})
		if err == nil && whole && len(report.Problems) == 0 && (len(report.Runs) != 1 || report.Runs[0].Verdict != evidence.VerdictPassed) {
			t.Errorf("other evidence passed the audit: %+v", report)
		}
	})
}

type withoutEntries struct{ *archive.Archive }

func (withoutEntries) Entries() ([][]byte, error) { return nil, nil }

func TestASourceThatEmbedsAnArchiveHasItsOwnLog(t *testing.T) {
	log := evidencetest.New(t)
	log.Record(evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: "s"}}))
	a, _ := log.Archive(archive.Contents{})
	whole, own := evidencetest.Must(evidence.ReadLog(a)), evidencetest.Must(evidence.ReadLog(withoutEntries{a}))
	if len(whole) != 1 || len(own) != 0 {
		t.Errorf("the archive has %d entries, and the source that hides them %d", len(whole), len(own))
	}
}
