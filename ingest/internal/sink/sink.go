// Package sink takes the facts that readers find, and makes drafts of runs from
// them. It is the only way into a draft, and it redacts and cuts all that goes in.
package sink

import (
	"errors"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/place"
	"github.com/asrun-dev/asrun/internal/redact"
)

// NameBytes bounds names, which indexes and page titles hold.
const NameBytes = 8 << 10

// ErrTooMany marks the error for a run with more assertions, or longer names, than its limit.
var ErrTooMany = errors.New("the run is too large")

// Limits are those of ingest.Limits, with the defaults filled in.
type Limits struct {
	ReportBytes int64
	Assertions  int
	Depth       int
	StreamBytes int
}

// Options say how drafts are made.
type Options struct {
	Origin evidence.Origin
	// Dir, if set, is the project's folder.
	Dir      string
	Places   *place.Index
	Redactor *redact.Redactor
	Limits   Limits
	Warn     func(string)
	// Retries is set when cases of one name are attempts at one test.
	Retries bool
	// CountOnly is set for a trial, which counts the assertions and keeps none.
	CountOnly bool
}

// Runs are the runs that a set of report files makes.
type Runs struct {
	opts Options
	list []*Run
	// merged is the run that every report without a fingerprint goes into.
	merged *Run
	// notKept counts the attachments that are only named.
	notKept int
	// files are all that were started.
	files []*File
	sieve Sieve
	// gatherers wait for [Runs.Settle], and gathererOf has the same by their keys.
	gatherers  []Gatherer
	gathererOf map[string]Gatherer
}

// New returns an empty set of runs.
func New(opts Options) *Runs { return &Runs{opts: opts} }

// Drafts returns the runs in the order in which they were started.
func (all *Runs) Drafts() []*evidence.Draft {
	drafts := make([]*evidence.Draft, len(all.list))
	for i, r := range all.list {
		drafts[i] = r.draft
	}
	return drafts
}

// Warn is [Run.Warn] for every run.
func (all *Runs) Warn(format string, args ...any) { warnAll(all.list, format, args...) }

// warnAll records a warning in each run, and tells the user once.
func warnAll(runs []*Run, format string, args ...any) {
	for i, r := range runs {
		if i == 0 {
			r.Warn(format, args...)
		} else {
			r.draft.Warning(r.header(fmt.Sprintf(format, args...)))
		}
	}
}

// Samples returns the names of the first few tests of each file.
func (all *Runs) Samples() [][]string {
	samples := make([][]string, len(all.files))
	for i, f := range all.files {
		samples[i] = f.sample
	}
	return samples
}

// HasFailure reports whether a finished run has a failure or a problem.
func (all *Runs) HasFailure() bool {
	return slices.ContainsFunc(all.list, func(r *Run) bool { return r.draft.Counts().Failed > 0 || len(r.draft.Run.Problems) > 0 })
}

func (all *Runs) start() *Run {
	r := &Run{draft: new(evidence.Draft), opts: all.opts, attached: map[string]evidence.Blob{}}
	r.queue.draft, r.draft.Run.Origin = r.draft, all.opts.Origin
	all.list = append(all.list, r)
	return r
}

// AddOutput redacts o, cuts it to size and adds it to a draft that was made elsewhere.
func AddOutput(d *evidence.Draft, o *evidence.Output, opts Options) error {
	return (&Run{draft: d, opts: opts}).Output(o)
}
