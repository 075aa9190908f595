package ingest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
)

var (
	// errNoReport marks a file that is whole, and plainly something else.
	errNoReport  = errors.New("not a test report")
	errTooMany   = errors.New("the run is too large")
	errTruncated = errors.New("it is truncated")
)

// A report is one file as it is being read: what a format's reader reads from,
// and hands its findings to.
type report struct {
	input  Input
	all    *runs
	text   *text
	format string
	// sniffing ends the reading as soon as the format is known.
	sniffing bool
	// runs are those that the file went into.
	runs []*run
	// kept is the record's name for each attachment that the report has named.
	kept map[string]string
	// failed counts the failures so far that show in the verdict.
	failed int
}

// merged returns the run that the file shares with the others of the call.
func (rep *report) merged() *run {
	if rep.all.merged == nil {
		rep.all.merged = rep.all.start()
	}
	if !slices.Contains(rep.runs, rep.all.merged) {
		rep.runs = append(rep.runs, rep.all.merged)
	}
	return rep.all.merged
}

// separate starts a run that no other file goes into.
func (rep *report) separate() (*run, error) {
	// Each draft holds a compressor until it is sealed.
	const most = 1000
	if len(rep.all.list) >= most {
		return nil, fmt.Errorf("it makes more than %d runs, which is the limit for one call: ingest them in parts", most)
	}
	rep.runs = append(rep.runs, rep.all.start())
	return rep.runs[len(rep.runs)-1], nil
}

// begin notes the format that the file turned out to have.
func (rep *report) begin(format string) error {
	if rep.sniffing {
		return errFound
	}
	if want := rep.all.opts.Format; want != "" && want != format {
		return fmt.Errorf("its format is %s, not %s: leave out --format, or name the right one", format, want)
	}
	rep.format = format
	return nil
}

// addTo keeps the files that an assertion names, and adds it to a run.
func (rep *report) addTo(r *run, a *evidence.Assertion) error {
	if a.Status == evidence.StatusFailed {
		rep.failed++
	}
	if rep.all.countOnly {
		r.count++
		return r.checkCount(0)
	}
	names := a.Attachments
	a.Attachments = nil
	for _, name := range names {
		if name != "" {
			a.Attachments = append(a.Attachments, rep.attachFile(r, name))
		}
	}
	return r.add(a)
}

func (rep *report) checkDepth(depth int) error {
	if limit := rep.all.opts.Limits.Depth; depth > limit {
		return fmt.Errorf("it nests more than %d deep, which is the limit: flatten it, or raise the limit in asrun.yaml", limit)
	}
	return nil
}

// truncated is the error for a file that ends before its report does.
func truncated(where string) error {
	return fmt.Errorf("%w: it ends %s; let the tests finish, then try again", errTruncated, where)
}
