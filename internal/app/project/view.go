package project

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ledger"
)

// Writable returns the ledger, and makes it if need be.
func (p *Project) Writable(ctx context.Context) (*ledger.Ledger, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var err error
	if p.ledger == nil {
		p.ledger, err = ledger.Open(ctx, p.LedgerPath())
	}
	return p.ledger, err
}

// Reindex rebuilds the ledger's query tables, and returns the size of its log.
func (p *Project) Reindex(ctx context.Context) (int64, error) {
	l, err := p.Writable(ctx)
	if err != nil {
		return 0, err
	}
	return l.Reindex(ctx)
}

// A View is a project's ledger as it stood at one moment. It must be closed.
type View struct {
	*ledger.Snapshot
	Project *Project
	ledger  *ledger.Ledger
	leaves  func() ([][]byte, error)
	log     func() ([]evidence.Entry, error)
}

// View starts a read of the ledger. Where there is none it is empty, and no file is made.
func (p *Project) View(ctx context.Context) (*View, error) { return OpenView(ctx, p, p.LedgerPath()) }

// OpenView is [Project.View] for the ledger at path. p resolves revisions in
// selectors, and may be nil.
func OpenView(ctx context.Context, p *Project, path string) (*View, error) {
	l, err := ledger.OpenExisting(ctx, path)
	if err != nil {
		return nil, err
	}
	snapshot, err := l.Snapshot(ctx)
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	v := &View{Snapshot: snapshot, Project: p, ledger: l, leaves: sync.OnceValues(snapshot.Entries)}
	v.log = sync.OnceValues(func() ([]evidence.Entry, error) { return evidence.ReadLog(struct{ evidence.Source }{v}) })
	return v, nil
}

// Entries implements [evidence.Source], and reads the log only once.
func (v *View) Entries() ([][]byte, error) {
	leaves, err := v.leaves()
	return slices.Clone(leaves), err
}

// ParsedLog lets [evidence.ReadLog] parse the log only once. Call that instead.
func (v *View) ParsedLog() (evidence.Source, func() ([]evidence.Entry, error)) { return v, v.log }

// Close ends the read.
func (v *View) Close() error { return errors.Join(v.Snapshot.Close(), v.ledger.Close()) }

// Select resolves a RUN selector, as [evidence.Select] does.
func (v *View) Select(selector string) ([]evidence.Summary, error) {
	return evidence.Select(v, selector, v.Project.RevParse)
}

// SelectOne resolves a RUN selector to one run.
func (v *View) SelectOne(selector string) (evidence.Summary, error) {
	return evidence.SelectOne(v, selector, v.Project.RevParse)
}
