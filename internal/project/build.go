package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/site"
)

// A catalogued source is a ledger, perhaps with pinned runs laid over it.
type catalogued interface {
	evidence.Source
	evidence.Catalog
}

// Built is what went into a site.
type Built struct {
	Runs     int `json:"runs"`
	Withheld int `json:"withheld"`
	Notes    int `json:"notes"`
}

// A notesFunc gives a site's notes, and the runs that they cite.
type notesFunc func(site.ResolveOptions) (files map[string][]byte, cited []string, err error)

// ownNotes resolves the project's notes folder.
func (p *Project) ownNotes(drafts bool) notesFunc {
	return func(opts site.ResolveOptions) (map[string][]byte, []string, error) {
		opts.Drafts = drafts
		opts.LeftOut = func(file string, why error) {
			p.warnf("the draft %s is left out, since a run of it cannot be shown: %v", file, why)
		}
		return site.Resolve(os.DirFS(p.Path(NotesDir)), opts)
	}
}

// plan chooses the runs of a site, to go with its notes.
func (p *Project) plan(ctx context.Context, src catalogued, notesOf notesFunc) (c archive.Contents, built Built, err error) {
	shown, err := p.visibility()
	if err != nil {
		return c, built, err
	}
	notes, cited, err := notesOf(site.ResolveOptions{Catalog: src, RevParse: p.RevParse, Publishable: shown.publishable})
	if err != nil {
		return c, built, err
	}
	all, err := src.Find(evidence.Query{})
	if err != nil {
		return c, built, err
	}
	for _, text := range shown.unmatchedHides(all) {
		p.warnf("%s: site.hide has %q, which matches no run", ConfigFile, text)
	}
	p.warnOvertaken(all)
	c = archive.Contents{Notes: notes, Runs: shown.choose(all, cited, int(p.Config.Site.Keep)), Pruned: prunedOf(all)}
	if c.Settings, err = p.settings(); err != nil {
		return c, built, err
	}
	built = Built{Runs: len(c.Runs), Withheld: len(all) - len(c.Runs), Notes: countNotes(notes)}
	return c, built, checkChosen(ctx, src, c.Runs, shown.publishable)
}

// warnOvertaken points out a series whose last run in the log was imported
// after a later-made one with another verdict. all is newest first.
func (p *Project) warnOvertaken(all []evidence.Summary) {
	last, warned := map[string]*evidence.Summary{}, map[string]bool{}
	for i, s := range all {
		switch newest := last[s.SeriesHash]; {
		case newest == nil:
			last[s.SeriesHash] = &all[i]
		case newest.HasContent() && s.RecordedAt.After(newest.RecordedAt) && s.Verdict != newest.Verdict && !warned[s.SeriesHash]:
			warned[s.SeriesHash] = true
			p.warnf("the newest run of %s in the log is %s (%s), but %s (%s) was made later: record the series again, so that names and badges show how it stands",
				newest.Series(), evidence.Short(newest.ID), newest.Verdict, evidence.Short(s.ID), s.Verdict)
		}
	}
}

func prunedOf(all []evidence.Summary) []string {
	var ids []string
	for _, s := range all {
		if s.Pruned {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

func countNotes(files map[string][]byte) (n int) {
	for name := range files {
		if strings.HasSuffix(name, ".md") {
			n++
		}
	}
	return n
}

// checkChosen audits the log and the chosen runs' headers, so that a manifest
// is never signed over a damaged ledger, and asks allowed again of each signed
// header, so that a query table never decides what leaves the machine.
func checkChosen(ctx context.Context, src evidence.Source, ids []string, allowed func(evidence.Summary) error) error {
	ids = slices.Sorted(slices.Values(ids))
	report, err := audit.Check(ctx, src, audit.Options{HeadersOnly: true, Only: func(id string) bool {
		_, ok := slices.BinarySearch(ids, id)
		return ok
	}})
	if err != nil {
		return err
	}
	if len(report.Problems) > 0 {
		return problemsError("", report.Problems)
	}
	stale := len(report.Runs) != len(ids)
	for _, run := range report.Runs {
		stale = stale || allowed(run.Summary(0)) != nil
	}
	if stale {
		return errors.New("the ledger's query tables and its signed runs disagree: `asrun reindex` rebuilds them")
	}
	return nil
}

func (p *Project) settings() (evidence.Settings, error) {
	config := p.Config.Site
	settings := evidence.Settings{Title: config.Title, URL: string(config.URL), Forge: config.Forge}
	if config.CSS != "" {
		// One edited line of asrun.yaml must not be able to publish a key.
		path := disk.RealPath(p.Path(config.CSS))
		if !disk.IsUnder(disk.RealPath(p.Dir), path) || !strings.HasSuffix(path, ".css") || slices.Contains(keyPaths(), path) {
			return settings, fmt.Errorf("%s: site.css must name a .css file inside the project, and %s is none", ConfigFile, config.CSS)
		}
		css, err := os.ReadFile(path)
		if err != nil {
			return settings, fmt.Errorf("%s: site.css names a file that cannot be read: %w", ConfigFile, err)
		}
		// The manifest is JSON, and pages must be drawn from what a reader gets back.
		settings.CSS, _ = evidence.StringValue(string(css)).Text()
	}
	return settings, nil
}

// build writes the archive, checks the claims, draws the pages from the archive
// alone, and signs the manifest.
func build(ctx context.Context, store archive.Store, src evidence.Source, c archive.Contents, sign func([]byte) ([]byte, error)) error {
	w := archive.NewWriter(store)
	a, err := w.Evidence(src, c)
	if err != nil {
		return err
	}
	if err := site.Check(a); err != nil {
		return err
	}
	err = site.Render(a, func(path string, data []byte) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return w.Page(path, data)
	})
	if err != nil {
		return err
	}
	return w.Finish(site.Version, sign)
}

// Preview builds the site in memory as `publish` would, with the notes' pinned
// runs. It needs no key and writes nothing; what must be signed gets a
// throw-away key, so the result does not verify.
func (p *Project) Preview(ctx context.Context, drafts bool) (*archive.Memory, Built, error) {
	view, err := p.View(ctx)
	if err != nil {
		return nil, Built{}, err
	}
	defer view.Close()
	key, err := attest.GenerateKey(nil)
	if err != nil {
		return nil, Built{}, err
	}
	signer, err := attest.ParseSigner(key, nil)
	if err != nil {
		return nil, Built{}, err
	}
	src, err := p.withPinned(ctx, view, signer)
	if err != nil {
		return nil, Built{}, err
	}
	contents, built, err := p.plan(ctx, src, p.ownNotes(drafts))
	if err != nil {
		return nil, Built{}, err
	}
	files := new(archive.Memory)
	return files, built, build(ctx, files, src, contents, signer.SignManifest)
}
