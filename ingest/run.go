package ingest

import (
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
)

// runs are the runs of one call of Read.
type runs struct {
	opts Options
	list []*run
	// merged is the run that every report without a fingerprint goes into.
	merged *run
	// countOnly is set in a trial, which only counts the assertions.
	countOnly bool
	// notKept counts the attachments that are only named.
	notKept int
}

func (all *runs) start() *run {
	r := &run{draft: new(evidence.Draft), opts: all.opts, attached: map[string]evidence.Blob{}}
	r.queue.draft, r.draft.Run.Origin = r.draft, all.opts.Origin
	all.list = append(all.list, r)
	return r
}

// A run takes what readers find, and lets nothing into its draft unredacted.
type run struct {
	draft *evidence.Draft
	opts  Options
	queue queue
	count int
	// attached is the content of each attachment, by its name.
	attached      map[string]evidence.Blob
	attachedBytes int64
	// untimed is set once a report gave no duration, so that no sum is the run's.
	untimed bool
}

// checkCount refuses more assertions if they would take the run past its limit.
func (r *run) checkCount(more int) error {
	if r.count+more > r.opts.Limits.Assertions {
		return fmt.Errorf("%w: it has more than %d assertions, which is the limit; split it into several suites, or raise the limit in asrun.yaml", errTooMany, r.opts.Limits.Assertions)
	}
	return nil
}

// add takes an assertion for good.
func (r *run) add(a *evidence.Assertion) error {
	if err := r.checkCount(1); err != nil {
		return err
	}
	alterer{r, &a.Altered}.assertion(a)
	r.count++
	return r.queue.push(a)
}

func (r *run) output(o *evidence.Output) error {
	if o.Stdout == nil && o.Stderr == nil {
		return nil
	}
	al := alterer{r, &o.Altered}
	o.Path = al.names("path", o.Path)
	al.stream("stdout", o.Stdout)
	al.stream("stderr", o.Stderr)
	return r.draft.AddOutput(o)
}

// problem notes that the evidence is broken, which makes the verdict error.
func (r *run) problem(format string, args ...any) {
	_ = r.queue.drain() // the file's end reports its error
	r.draft.Problem(r.header(fmt.Sprintf(format, args...)))
}

// header makes a text fit for the run's header, which has no marks.
func (r *run) header(text string) string {
	var marks map[string]evidence.Alteration
	alterer{r, &marks}.text("", &text, nameBytes)
	return text
}

func (r *run) headers(texts []string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		texts[i] = r.header(texts[i])
	}
	return texts
}

// facts are what a report says of its run as a whole.
type facts struct {
	suite, variant string
	startedAt      string
	durationMs     *float64
	exitCode       *int
	environment    evidence.Environment
}

// learn merges one report's facts into the run's: the earliest start, the sum
// of the durations, the first exit code that is not 0, and else the first said.
func (r *run) learn(f facts) {
	h := &r.draft.Run
	for field, said := range map[*string]string{
		&h.Suite: f.suite, &h.Variant: f.variant, &h.Environment.Runtime: f.environment.Runtime, &h.Environment.OS: f.environment.OS,
	} {
		if *field == "" {
			*field = r.header(said)
		}
	}
	h.StartedAt = earlier(h.StartedAt, f.startedAt)
	r.untimed = r.untimed || f.durationMs == nil
	if h.DurationMs = sum(h.DurationMs, f.durationMs); r.untimed {
		h.DurationMs = nil
	}
	if f.exitCode != nil && (h.ExitCode == nil || *h.ExitCode == 0) {
		h.ExitCode = f.exitCode
	}
	if s := f.environment.Sandbox; s != nil && h.Environment.Sandbox == nil {
		for _, text := range []*string{&s.Kind, &s.ID, &s.Region, &s.Image, &s.Network} {
			*text = r.header(*text)
		}
		for _, list := range []*[]string{&s.Enforced, &s.NotEnforced, &s.Notes, &s.Env, &s.Read, &s.Write} {
			*list = r.headers(*list)
		}
		h.Environment.Sandbox = s
	}
}
