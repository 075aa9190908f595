package ingest_test

import (
	"archive/zip"
	"compress/gzip"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

// zipped takes names and contents in turn.
func zipped(t testing.TB, files ...string) string {
	t.Helper()
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: files[i]})
		if err == nil {
			_, err = io.WriteString(file, files[i+1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAZipIsReadAsAFolder(t *testing.T) {
	input := ingesttest.Input("r.zip", zipped(t, "in.zip", zipped(t, "b.xml", junitOf("b!")), "node_modules/c.xml", junitOf("c"), "log.txt", "text",
		"d/a.xml", `<testsuite><testcase name="a"><system-out>[[ATTACHMENT|shot.txt]] [[ATTACHMENT|.env]]</system-out></testcase></testsuite>`, "d/shot.txt", "seen", "d/.env", "hidden"))
	input.Attachment = func(string) (io.ReadCloser, error) { return nil, fs.ErrNotExist }
	r := ingesttest.ReadAll(t, ingest.Options{}, input)[0]
	if r.Outline() != "failed: passed a; failed/reported C › b" || r.Reports[1].Name != "r.zip/in.zip/b.xml" || len(r.Attachments) != 1 || !strings.Contains(r.Header, "log.txt") {
		t.Errorf("%s\n%s", r.Outline(), r.Header)
	}
}

func TestAZipWithNothingNewIsPassedOver(t *testing.T) {
	for _, content := range []string{zipped(t, "other.json", "{}"), zipped(t, "0.trace", "", "resources/1.json", ""), zipped(t, "copy.xml", junitOf("a"))} {
		if r := ingesttest.ReadAll(t, ingest.Options{}, ingesttest.Input("a.xml", junitOf("a")), ingesttest.Input("r.zip", content))[0]; r.Counts.Total != 1 || len(r.Warnings) != 1 {
			t.Error(r.Header)
		}
	}
}

func TestABadZipIsRefused(t *testing.T) {
	report := junitOf("b")
	var padded strings.Builder
	packer := gzip.NewWriter(&padded)
	if _, err := io.WriteString(packer, report+strings.Repeat(" ", 6<<20)); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	for want, content := range map[string]string{
		"not a valid zip":    zipped(t, "b.xml", report)[:40],
		"checksum":           strings.Replace(zipped(t, "b.xml", report), `"b"`, `"c"`, 1),
		"b.xml: it is empty": zipped(t, "b.xml", ""),
		"truncated":          zipped(t, "b.xml", report[:30]),
		"nest more than":     zipped(t, "1.zip", zipped(t, "2.zip", zipped(t, "3.zip", zipped(t, "b.xml", report)))),
		"100000 files":       zipped(t, slices.Repeat([]string{"a", ""}, 100_001)...),
		"its reports unpack": zipped(t, "b.xml.gz", padded.String(), "c.xml.gz", padded.String()),
	} {
		opts := ingest.Options{Limits: ingest.Limits{ReportBytes: 11 << 20}}
		if got := ingesttest.Refusal(t, opts, ingesttest.Input("a.xml", junitOf("a")), ingesttest.Input("r.zip", content)); !strings.HasPrefix(got, "r.zip") || !strings.Contains(got, want) {
			t.Errorf("%s: %s", want, got)
		}
	}
	large := strings.NewReader(zipped(t, "video.webm", strings.Repeat("x", 9000)))
	input := ingest.Input{Name: "r.zip", Open: func() (io.ReadCloser, error) { return seekable{io.NewSectionReader(large, 0, large.Size())}, nil }}
	if got := ingesttest.Refusal(t, ingest.Options{Limits: ingest.Limits{ReportBytes: 1000}}, input); !strings.Contains(got, "it unpacks to more than") {
		t.Error(got)
	}
}

// FuzzZip gives each input as a zip's bytes, and as the files of a sound zip, since few changes get past a checksum.
func FuzzZip(f *testing.F) {
	f.Add(zipped(f, "a.xml", junitOf("a!"), "in.zip", zipped(f, "b.tap", "1..1\nok\n")), "d/r.xml", testNGOf("a", "b!"))
	f.Add(junitOf("a"), ingesttest.Secret+".xml", junitOf("b"))
	f.Add(junitOf("a"), ingesttest.Secret+".txt", "text")
	f.Add(`<testsuite><testcase name="a"><system-out>[[ATTACHMENT|../s.txt]]</system-out></testcase></testsuite>`, "s.txt", ingesttest.Secret)
	opts := ingest.Options{Origin: evidence.OriginImported, Redactor: ingesttest.Redactor(f, "A_TOKEN="+ingesttest.Secret), Limits: ingest.Limits{ReportBytes: 1 << 20}}
	f.Fuzz(func(t *testing.T, first, name, second string) {
		if name = name[:min(len(name), 300)]; strings.HasSuffix(name, "/") {
			second = ""
		}
		for _, content := range []string{first, zipped(t, "d/a.xml", first, name, second)} {
			input := ingesttest.Input("r.zip", content)
			input.Attachment = func(string) (io.ReadCloser, error) { return nil, fs.ErrNotExist }
			drafts, err := ingest.Read(t.Context(), []ingest.Input{input}, opts)
			if err != nil && (!strings.HasPrefix(err.Error(), "r.zip") || strings.Contains(err.Error(), ingesttest.Secret)) || err == nil && len(drafts) == 0 {
				t.Fatalf("%d runs, and the error %v", len(drafts), err)
			}
			for _, d := range drafts {
				d.Run.Variant = ""
				ingesttest.Seal(t, d).MustNotHold(t, ingesttest.Secret)
			}
		}
	})
}

type seekable struct{ *io.SectionReader }

func (seekable) Close() error { return nil }
