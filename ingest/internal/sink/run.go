package sink

import (
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// A Run takes what readers find, and lets nothing into its draft unredacted.
type Run struct {
	draft       *evidence.Draft
	opts        Options
	queue       queue
	count       int
	placeExcess placeExcess
	repeats
	// attached is the content of each attachment, by its name.
	attached      map[string]evidence.Blob
	attachedBytes int64
	// untimed is set once a report gave no duration, so that no sum is the run's.
	untimed bool
	// repeating is set while a report is read that repeats another.
	repeating bool
}

// CheckCount refuses more assertions if they would take the run past its limit.
func (r *Run) CheckCount(more int) error {
	if r.count+more > r.opts.Limits.Assertions {
		return fmt.Errorf("%w: it has more than %d assertions, which is the limit; split it into several suites, or raise the limit in asrun.yaml", ErrTooMany, r.opts.Limits.Assertions)
	}
	return nil
}

// add takes an assertion for good.
func (r *Run) add(a *evidence.Assertion) error {
	if err := r.CheckCount(1); err != nil {
		return err
	}
	alterer{r, &a.Altered}.assertion(a)
	if err := r.placeExcess.count(a.Path, a.File); err != nil {
		return err
	}
	r.count++
	return r.queue.push(a)
}

// A placeExcess is by how much some paths and files are longer than their share.
type placeExcess int

// count bounds the names of suites and files. A report states one once, and
// the record repeats it for everything below.
func (e *placeExcess) count(path []string, file string) error {
	const share, spare = 1 << 10, 8 << 20
	*e += placeExcess(len(file) - share)
	for _, name := range path {
		*e += placeExcess(len(name))
	}
	if *e > spare {
		return fmt.Errorf("%w: the names of its suites and files take more than %d KiB a test and %d MiB besides, which is the limit; shorten them, or nest the suites less deeply",
			ErrTooMany, share>>10, spare>>20)
	}
	return nil
}

// Output adds what a suite or a whole command printed.
func (r *Run) Output(o *evidence.Output) error {
	if o.Stdout == nil && o.Stderr == nil {
		return nil
	}
	al := alterer{r, &o.Altered}
	o.Path = al.names("path", o.Path)
	if err := r.placeExcess.count(o.Path, ""); err != nil {
		return err
	}
	al.stream("stdout", o.Stdout)
	al.stream("stderr", o.Stderr)
	return r.draft.AddOutput(o)
}

// Problem notes that the evidence is broken, which makes the verdict error.
func (r *Run) Problem(format string, args ...any) {
	_ = r.queue.drain() // the file's end reports its error
	r.draft.Problem(r.header(fmt.Sprintf(format, args...)))
}

// Warn records a doubt that changes no verdict, and tells the user of it once.
func (r *Run) Warn(format string, args ...any) {
	text := r.header(fmt.Sprintf(format, args...))
	if r.draft.Warning(text) && r.opts.Warn != nil && !r.opts.CountOnly {
		r.opts.Warn(text)
	}
}

// header makes a text fit for the run's header, which has no marks.
func (r *Run) header(text string) string {
	var marks map[string]evidence.Alteration
	alterer{r, &marks}.text("", &text, NameBytes)
	return text
}

func (r *Run) headers(texts []string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		texts[i] = r.header(texts[i])
	}
	return texts
}

// Facts are what a report says of its run as a whole.
type Facts struct {
	Suite, Variant string
	StartedAt      string
	DurationMs     *float64
	ExitCode       *int
	Environment    evidence.Environment
}

// Learn merges one report's facts into the run's: the earliest start, the sum
// of the durations, the first exit code that is not 0, and else the first said.
func (r *Run) Learn(f Facts) {
	if r.repeating {
		return
	}
	h := &r.draft.Run
	for field, said := range map[*string]string{
		&h.Suite: f.Suite, &h.Variant: f.Variant, &h.Environment.Runtime: f.Environment.Runtime, &h.Environment.OS: f.Environment.OS,
	} {
		if *field == "" {
			*field = r.header(said)
		}
	}
	h.StartedAt = times.Earlier(h.StartedAt, f.StartedAt)
	r.untimed = r.untimed || f.DurationMs == nil
	h.DurationMs = times.Sum(h.DurationMs, f.DurationMs)
	if r.untimed {
		h.DurationMs = nil
	}
	if f.ExitCode != nil && (h.ExitCode == nil || *h.ExitCode == 0) {
		h.ExitCode = f.ExitCode
	}
	if s := f.Environment.Sandbox; s != nil && h.Environment.Sandbox == nil {
		for _, text := range []*string{&s.Kind, &s.ID, &s.Region, &s.Image, &s.Network} {
			*text = r.header(*text)
		}
		for _, list := range []*[]string{&s.Enforced, &s.NotEnforced, &s.Notes, &s.Env, &s.Read, &s.Write} {
			*list = r.headers(*list)
		}
		h.Environment.Sandbox = s
	}
}

// Redact returns text without its secrets, for a reader that takes a part of it.
// A part of a secret would no longer be recognised.
func (r *Run) Redact(text string) string {
	text, _ = r.opts.Redactor.Text(text)
	return text
}

// MarkRedacted notes that secrets were taken out of a field before the assertion was added.
func (r *Run) MarkRedacted(a *evidence.Assertion, field string, secrets int) {
	alterer{r, &a.Altered}.mark(field, evidence.Alteration{Redacted: secrets})
}

// SetContract records a fixture's contract, and returns the number of secrets that were in it.
func (r *Run) SetContract(c *evidence.Contract) int {
	before := r.draft.Run.Redactions
	r.draft.Run.Contract = &evidence.Contract{Mode: r.header(c.Mode), Export: r.header(c.Export), Command: r.headers(c.Command)}
	return r.draft.Run.Redactions - before
}

// SetFingerprint records a fixture's fingerprint, which must be a digest or "".
func (r *Run) SetFingerprint(digest string) { r.draft.Run.Fingerprint = digest }
