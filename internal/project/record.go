package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/git"
	"github.com/asrun-dev/asrun/ledger"
)

// A Recording is raw reports, and what the command knows about them.
type Recording struct {
	// Inputs make one run, or several if a file holds several. With none, the
	// run has no assertions.
	Inputs []ingest.Input
	// Format is "" for detection.
	Format string
	Origin evidence.Origin
	// Series overrides what the report says, in each field that is set.
	Series evidence.Series
	// DefaultSuite names a run whose report and Series do not.
	DefaultSuite string
	Private      bool
	// Commit is nil where there is none; see [Project.Head].
	Commit *evidence.Commit
	// Fill, if set, adds to each draft before it is sealed.
	Fill func(*evidence.Draft) error
}

// Recorded is a run that the ledger holds.
type Recorded struct {
	evidence.Summary
	// Added is false for a run that the ledger had already.
	Added bool `json:"added"`
}

// Record is the one way into the ledger: it reads, redacts, signs and appends.
// It records all of the runs or none, and they are on disk when it returns.
func (p *Project) Record(ctx context.Context, recordings ...Recording) ([]Recorded, error) {
	keeper, err := p.Keeper(ctx)
	if err != nil {
		return nil, err
	}
	var records []ledger.Record
	for _, r := range recordings {
		drafts, err := p.read(ctx, r)
		if err != nil {
			return nil, err
		}
		for _, draft := range drafts {
			sealed, err := p.seal(draft, r)
			if err != nil {
				return nil, err
			}
			record, err := keeper.Sign(sealed)
			if err != nil {
				return nil, Unfinished.Mark(err)
			}
			record.Once = r.Origin == evidence.OriginImported
			records = append(records, record)
		}
	}
	if _, err := os.Stat(p.LedgerPath()); err != nil {
		p.pinsFirst(ctx)
	}
	return p.append(ctx, keeper, func(yield func(ledger.Record, error) bool) {
		for record := range slices.Values(records) {
			if !yield(record, nil) {
				return
			}
		}
	})
}

// Ready checks that there is a key and a ledger that it may extend, so that a
// command can refuse before it runs anything. It writes nothing.
func (p *Project) Ready(ctx context.Context) error {
	keeper, err := p.Keeper(ctx)
	if err != nil {
		return err
	}
	view, err := p.View(ctx)
	if err != nil {
		return err
	}
	defer view.Close()
	return withKeyCure(view.CheckKeeper(keeper.Signer.Public()))
}

func (p *Project) append(ctx context.Context, keeper ledger.Keeper, records func(func(ledger.Record, error) bool)) ([]Recorded, error) {
	l, err := p.writable(ctx)
	if err != nil {
		return nil, err
	}
	results, err := l.Append(ctx, keeper, records)
	recorded := make([]Recorded, len(results))
	for i, result := range results {
		recorded[i] = Recorded(result)
	}
	return recorded, withKeyCure(err)
}

func withKeyCure(err error) error {
	switch {
	case errors.Is(err, ledger.ErrOtherKey):
		return fmt.Errorf("%w\nSet ASRUN_KEY to the log's key. If that is lost or is someone else's, move %s aside to start a log of your own; "+
			"`asrun import` can bring the runs over from its ledger.db", err, StateDir)
	case errors.Is(err, ledger.ErrRetired):
		return fmt.Errorf("%w\nSign with the key that replaced it: `asrun key show` lists the keys", err)
	}
	return err
}

// readOptions returns the project's redactor and limits for reading reports.
func (p *Project) readOptions(origin evidence.Origin) ingest.Options {
	limits := p.Config.Limits
	return ingest.Options{Origin: origin, Dir: p.Dir, Redactor: p.redactor, Warn: p.Warn, Limits: ingest.Limits{
		ReportBytes: int64(limits.Report), Assertions: int(limits.Assertions), Depth: int(limits.Depth), StreamBytes: int(limits.Output),
	}}
}

func (p *Project) read(ctx context.Context, r Recording) ([]*evidence.Draft, error) {
	if len(r.Inputs) == 0 {
		return []*evidence.Draft{{Run: evidence.Run{Origin: r.Origin}}}, nil
	}
	options := p.readOptions(r.Origin)
	options.Format = r.Format
	return ingest.Read(ctx, r.Inputs, options)
}

func (p *Project) seal(d *evidence.Draft, r Recording) (*evidence.Sealed, error) {
	run := &d.Run
	run.Suite = cmp.Or(r.Series.Suite, run.Suite, r.DefaultSuite)
	run.Variant, run.Label = cmp.Or(r.Series.Variant, run.Variant), cmp.Or(r.Series.Label, run.Label)
	if err := run.Validate(); err != nil {
		return nil, err
	}
	run.Private, run.CI, run.Environment.Asrun = r.Private, git.CI(os.Getenv), Version()
	if r.Commit != nil {
		run.Commit = new(*r.Commit)
	}
	if r.Fill != nil {
		if err := r.Fill(d); err != nil {
			return nil, err
		}
	}
	p.redactHeader(run)
	return d.Seal(p.Now())
}

// redactHeader covers the free text that did not come from a report.
func (p *Project) redactHeader(run *evidence.Run) {
	run.Command = slices.Clone(run.Command)
	var texts []*string
	for i := range run.Command {
		texts = append(texts, &run.Command[i])
	}
	for i := range run.Problems {
		texts = append(texts, &run.Problems[i])
	}
	if run.Commit != nil {
		texts = append(texts, &run.Commit.Subject, &run.Commit.Branch)
	}
	if run.Expect != nil {
		texts = append(texts, &run.Expect.Because, &run.Expect.Unmet)
	}
	for _, text := range texts {
		var n int
		*text, n = p.redactor.Text(*text)
		run.Redactions += n
	}
}

// KeepFile redacts a fixture, a source file or the like, gives it to the
// draft, and returns what the header calls it.
func (p *Project) KeepFile(d *evidence.Draft, name string, data []byte) evidence.File {
	text, n := p.redactor.Text(string(data))
	d.Run.Redactions += n
	return evidence.File{Name: name, Blob: d.Keep(evidence.Pack([]byte(text))), Redacted: n}
}
