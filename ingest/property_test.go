package ingest_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"html"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

// A sample is a case in no format. Its status is an index: passed, failed, skipped.
type sample struct {
	text   string
	status int
}

// name is never empty, and ends in a letter, since some formats trim.
func (s sample) name() string { return "t" + s.text + "x" }

func (s sample) pick(words ...string) string { return words[s.status] }

func join(samples []sample, sep string, write func(sample) string) string {
	parts := make([]string, len(samples))
	for i, s := range samples {
		parts[i] = write(s)
	}
	return strings.Join(parts, sep)
}

func xmlWriter(open, item, end string, words ...string) func([]sample) string {
	return func(samples []sample) string {
		return open + join(samples, "\n", func(s sample) string { return fmt.Sprintf(item, html.EscapeString(s.name()), s.pick(words...)) }) + end
	}
}

func jsonWriter(open, item, end string, words ...string) func([]sample) string {
	return func(samples []sample) string {
		return open + join(samples, ",\n", func(s sample) string { return fmt.Sprintf(item, ingesttest.Quote(s.name()), s.pick(words...)) }) + end
	}
}

// writers write samples in each format.
var writers = map[string]func([]sample) string{
	"junit":   xmlWriter("<testsuite>", `<testcase name="%s">%s</testcase>`, "</testsuite>", "", "<failure/>", "<skipped/>"),
	"nunit":   xmlWriter("<test-run>", `<test-case name="%s" result="%s"/>`, "</test-run>", "Passed", "Failed", "Skipped"),
	"xunit":   xmlWriter("<assemblies>", `<test name="%s" result="%s"/>`, "</assemblies>", "Pass", "Fail", "Skip"),
	"trx":     xmlWriter("<TestRun><Results>", `<UnitTestResult testName="%s" outcome="%s"/>`, "</Results></TestRun>", "Passed", "Failed", "NotExecuted"),
	"harness": jsonWriter(`{"asrunHarness":1,"assertions":[`, `{"name":%s,"status":"%s"}`, "]}", "passed", "failed", "skipped"),
	"ctrf":    jsonWriter(`{"results":{"tests":[`, `{"name":%s,"status":"%s"}`, "]}}", "passed", "failed", "skipped"),
	"jest":    jsonWriter(`{"success":true,"testResults":[{"assertionResults":[`, `{"title":%s,"status":"%s"}`, "]}]}", "passed", "failed", "pending"),
	"playwright": jsonWriter(`{"config":{},"suites":[{"specs":[`, `{"title":%s,"tests":[{"status":%s}]}`, "]}]}",
		`"expected","results":[{"status":"passed"}]`, `"unexpected"`, `"skipped","expectedStatus":"skipped"`),
	"mocha": func(samples []sample) string {
		list := func(status ...int) string {
			return join(slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !slices.Contains(status, s.status) }), ",",
				func(s sample) string {
					return fmt.Sprintf(`{"title":%s,"duration":%d}`, ingesttest.Quote(s.name()), s.status)
				})
		}
		return fmt.Sprintf(`{"stats":{},"tests":[%s],"passes":[%s],"failures":[%s],"pending":[%s]}`, list(0, 1, 2), list(0), list(1), list(2))
	},
	"gotest": func(samples []sample) string {
		const event = `{"Action":%q,"Test":%s}` + "\n"
		return join(samples, "", func(s sample) string {
			return fmt.Sprintf(event+event, "run", ingesttest.Quote(s.name()), s.pick("pass", "fail", "skip"), ingesttest.Quote(s.name()))
		}) + `{"Action":"pass"}`
	},
	"tap": func(samples []sample) string {
		return "TAP version 14\n" + join(samples, "", func(s sample) string {
			return s.pick("ok - ", "not ok - ", "ok - ") + strings.NewReplacer(`\`, `\\`, "#", `\#`).Replace(s.name()) + s.pick("\n", "\n", " # SKIP\n")
		}) + fmt.Sprintf("1..%d", len(samples))
	},
}

func samples(random *rand.Rand) []sample {
	pieces := []string{"é", "ß", " ", "<", ">", "&", "&amp;", `"`, "'", `\`, `\n`, " # SKIP", "]]>", "{", "}", "not ok", "/>", "<!--", "7"}
	all := make([]sample, 1+random.IntN(8))
	for i := range all {
		for range random.IntN(5) {
			all[i].text += pieces[random.IntN(len(pieces))]
		}
		all[i].status = random.IntN(3)
	}
	return all
}

func forEachFormat(t *testing.T, rounds int, check func(t *testing.T, format string, all []sample)) {
	for i, format := range slices.Sorted(maps.Keys(writers)) {
		t.Run(format, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			for range rounds {
				check(t, format, samples(random))
			}
		})
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // it writes to memory
	w.Close()
	return packed.String()
}

func encoded(e encoding.Encoding) func(string) string {
	return func(text string) string {
		out, _ := encoding.ReplaceUnsupported(e.NewEncoder()).String(text)
		return out
	}
}

// disguises are ways in which one report reaches the disk.
var disguises = map[string]func(string) string{
	"plain":    func(s string) string { return s },
	"BOM":      func(s string) string { return "\uFEFF" + s },
	"CRLF":     func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"chatter":  func(s string) string { return "\x1b[1m> app@1.0.0 test\x1b[0m\n\n" + s + "\nDone in 2s.\n" },
	"Latin-1":  encoded(charmap.ISO8859_1),
	"UTF-16LE": encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
	"UTF-16BE": encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
	"gzip":     gzipped,
}

func TestEveryFormatGivesBackItsCases(t *testing.T) {
	opts := ingest.Options{Redactor: ingesttest.Redactor(t)}
	forEachFormat(t, 15, func(t *testing.T, format string, all []sample) {
		want := join(all, "\n", func(s sample) string { return s.pick("passed ", "failed ", "skipped ") + s.name() })
		for how, disguise := range disguises {
			plain := writers[format](all)
			content := disguise(plain)
			r := ingesttest.ReadAll(t, opts, ingest.Input{Name: "r", Open: func() (io.ReadCloser, error) {
				return io.NopCloser(iotest.OneByteReader(strings.NewReader(content))), nil
			}})[0]
			var got []string
			for _, a := range r.Cases {
				got = append(got, string(a.Status)+" "+a.Name)
			}
			if strings.Join(got, "\n") != want || r.Problems != nil || r.Reports[0].Format != format {
				t.Fatalf("%s: %q gave %q, %q", how, plain, got, r.Problems)
			}
			if raw := r.Blobs[r.Reports[0].Blob]; raw != content && (how != "gzip" || raw != plain) {
				t.Fatalf("%s: the raw report %q became %q", how, content, raw)
			}
		}
	})
}

func TestATruncatedReportNeverPasses(t *testing.T) {
	forEachFormat(t, 3, func(t *testing.T, format string, all []sample) {
		for i := range all {
			all[i].status = 0
		}
		whole := writers[format](all)
		for n := range len(whole) {
			drafts, err := ingest.Read(t.Context(), []ingest.Input{ingesttest.Input("r", whole[:n])}, ingest.Options{Origin: evidence.OriginImported})
			// Lines that end early cannot be told from a run that did.
			if ofLines := format == "tap" || format == "gotest"; err == nil && (!ofLines || ingesttest.Seal(t, drafts[0]).Verdict == evidence.VerdictPassed) {
				t.Fatalf("accepted %q", whole[:n])
			}
		}
	})
}

func TestNoSecretSurvivesInAnyFormat(t *testing.T) {
	forEachFormat(t, 4, func(t *testing.T, format string, all []sample) {
		secret := "Zq7" + strings.NewReplacer("#", "", `\`, "").Replace(all[0].text) + "Wv9Kp"
		all[0].text = secret
		opts := ingest.Options{Redactor: ingesttest.Redactor(t, "DB_PASSWORD="+secret)}
		for how, disguise := range disguises {
			r := ingesttest.ReadAll(t, opts, ingesttest.Input("r", disguise(writers[format](all))))[0]
			for _, content := range r.Blobs {
				if content = strings.ReplaceAll(content, "\x00", ""); strings.Contains(content, "Zq7") || strings.Contains(content, "Wv9Kp") {
					t.Fatalf("%s: %q is in %q", how, secret, content)
				}
			}
			if r.Reports[0].Redacted == 0 || r.Redactions != r.Reports[0].Redacted+1 || r.Cases[0].Altered["name"].Redacted != 1 {
				t.Fatalf("%s: counted wrongly:\n%s", how, r.Header)
			}
			if again := ingesttest.Read(t, r.Blobs[r.Reports[0].Blob]); again.Outline() != r.Outline() {
				t.Fatalf("%s: the redacted report gives %s, not %s", how, again.Outline(), r.Outline())
			}
		}
	})
}

func TestDeclaredEncoding(t *testing.T) {
	for declared, name := range map[string]string{"windows-1251": "\xe4\xe0", "utf-16": "да", "us-ascii": "да", "unheard-of": "да"} {
		if r := ingesttest.Read(t, `<?xml version="1.0" encoding="`+declared+`"?><testsuite><testcase name="`+name+`"/></testsuite>`); r.Cases[0].Name != "да" {
			t.Errorf("%s: %q", declared, r.Cases[0].Name)
		}
	}
}
