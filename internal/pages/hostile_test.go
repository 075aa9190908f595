package pages_test

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
)

// An oddity makes records that are well formed and that no honest tool would write.
type oddity struct{ *rand.Rand }

func pick[T any](o oddity, from ...T) T { return from[o.IntN(len(from))] }

func (o oddity) text() string {
	var text strings.Builder
	for range pick(o, 0, 1, 3, 400) {
		text.WriteString(pick(o, "a", "b", " ", "\n", "\r", "語", "\x1b[", "\x1b]", "m", "../", "{", "[1,", "]", "E   ", "  at f(", "[redacted]", markup[:20]))
	}
	return text.String()
}

func (o oddity) value() evidence.Value {
	return pick(o, "", "null", "[]", "{}", "1e400", `[[1],{"":2}]`, `"\ud800"`, evidence.Value(strings.Repeat("[", 900)+strings.Repeat("]", 900)),
		evidence.StringValue(o.text()), evidence.StringValue(o.text()), evidence.StringValue(strings.Repeat("[", 20_000)))
}

func (o oddity) assertion() *evidence.Assertion {
	optional := func() *string { return pick(o, nil, new(o.text())) }
	a := sitetest.Reported(pick(o, "", "a", "b", o.text()), pick(o, evidence.StatusPassed, evidence.StatusFailed, evidence.StatusSkipped))
	a.Path, a.Occurrence, a.Line = pick(o, nil, []string{""}, []string{o.text()}), pick(o, 0, 0, 1, -1, math.MaxInt64), pick(o, 0, -1)
	a.Args, a.Expected, a.Actual, a.Tolerance = o.value(), o.value(), o.value(), o.value()
	a.ValuesFrom = pick(o, "", evidence.FromHarness, evidence.FromReport, evidence.FromMessage)
	a.Throws, a.Thrown, a.Stdout, a.Error, a.File = optional(), optional(), optional(), o.text(), o.text()
	a.DurationMs = pick(o, nil, new(0.0), new(-5.0), new(1e308), new(-1e308))
	a.Attempts = pick(o, nil, []evidence.Attempt{{Status: pick[evidence.Status](o, "failed", "odd")}})
	a.Altered = pick(o, nil, map[string]evidence.Alteration{pick(o, "actual", "stdout", o.text()): {CutFrom: pick[int64](o, -1, 0, math.MaxInt64)}})
	return a
}

// record signs a run whose assertions are written as they are, past the checks of a draft.
func (o oddity) record(log *evidencetest.Log) {
	commit := sitetest.CommitAt(o.IntN(3))
	commit.Parents, commit.Subject, commit.Remote, commit.Dirty = []string{sitetest.CommitID(o.IntN(3))}, o.text(), o.text(), o.IntN(4) == 0
	d := evidencetest.Draft(evidence.Run{
		Series: evidence.Series{Suite: pick(o, "s", "..")}, Commit: pick(o, nil, commit, commit), StartedAt: o.text(),
		DurationMs: pick(o, nil, new(0.0), new(-1.0), new(1e308)), Problems: pick(o, nil, nil, []string{o.text()}),
	})
	d.Run.Code = []evidence.File{sitetest.Keep(d, o.text()+".js", []byte(o.text()))}
	sealed := evidencetest.Must(d.Seal(log.Now))
	var lines []byte
	for range o.IntN(8) {
		a := o.assertion()
		lines = append(append(lines, evidencetest.Must(evidence.Encode(a))...), '\n')
		c := &sealed.Run.Counts
		c.Total++
		*map[evidence.Status]*int{"passed": &c.Passed, "failed": &c.Failed, "skipped": &c.Skipped}[a.Status]++
	}
	sealed.Run.Assertions, sealed.Run.Verdict = evidence.BlobOf(lines), evidence.Decide(sealed.Run)
	sealed.Header = evidencetest.Must(evidence.EncodeIndented(sealed.Run))
	sealed.Run = evidencetest.Must(evidence.ParseRun(sealed.Header))
	sealed.Blobs = append([]evidence.Packed{evidence.Pack(lines)}, sealed.Blobs[1:]...)
	if len(sealed.Blobs) == len(sealed.Run.Blobs()) && sealed.Blobs[len(sealed.Blobs)-1].Blob == sealed.Run.Code[0].Blob {
		evidencetest.Must(log.Append(context.Background(), log.Keeper, evidencetest.Records(evidencetest.Must(log.Keeper.Sign(sealed)))))
	}
}

// FuzzRender holds that a stranger's runs cannot make the renderer panic, or spoil a page.
func FuzzRender(f *testing.F) {
	for seed := range uint64(4) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		o, log := oddity{rand.New(rand.NewPCG(seed, 0))}, evidencetest.New(t)
		for range 8 {
			o.record(log)
		}
		a, files := log.Archive(archive.Contents{})
		p := render(t, a)
		checkLinks(t, p, files)
		checkWeight(t, p)
		for name, data := range p {
			if strings.HasSuffix(name, ".html") && bytes.Contains(data, []byte(markup[:5])) {
				t.Errorf("%s holds a test's markup as markup", name)
			}
		}
	})
}
