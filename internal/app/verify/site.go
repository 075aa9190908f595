package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/notes"
	"github.com/asrun-dev/asrun/site"
)

func (v *Report) checkArchive(ctx context.Context, a *archive.Archive, options audit.Options, earlier *state, host project.Host) (*audit.Report, error) {
	report, err := v.checkEvidence(ctx, a, options, host)
	if err != nil {
		return nil, err
	}
	v.Files = a.Count()
	if err := checkFormat(a, earlier); err != nil {
		v.addError(PartEvidence, evidence.ManifestPath, err)
	}
	if !a.CanList() {
		v.Limits = append(v.Limits, "A web server cannot be asked what else it serves: a page that the manifest does not list is not vouched for.")
	}
	if a.Settings().CSS != "" {
		v.Limits = append(v.Limits, "The site has a style sheet of its publisher's, which can hide or disguise what the pages say: it is site.css in "+evidence.ManifestPath+".")
	}
	// Pages cannot be drawn from evidence that is broken.
	for _, problem := range v.Problems {
		if problem.Part == PartEvidence || strings.HasPrefix(problem.Path, "evidence/") && a.Owns(problem.Path) {
			return report, nil
		}
	}
	if err := v.checkNotes(a); err != nil || v.Has(PartEvidence) {
		return report, err
	}
	return report, v.checkPages(a, earlier)
}

func (v *Report) checkNotes(a *archive.Archive) error {
	claims, err := notes.Check(a)
	v.Claims = claims
	if len(claims) > 0 && a.ClaimsVersion() < evidence.ClaimsVersion {
		v.Limits = append(v.Limits, "The claims were checked by version 1 of the rules, which looks at neither the test files nor other runs of the same code.")
	}
	if err == nil || audit.Inconclusive(err) {
		return err
	}
	errs := []error{err}
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		errs = several.Unwrap()
	}
	for _, err := range errs {
		problem := audit.ProblemOf(strings.TrimSuffix(evidence.NotesDir, "/"), err)
		if refuted, ok := errors.AsType[*notes.RefutedError](err); ok {
			problem = audit.Problem{Path: "evidence/" + refuted.File, Problem: fmt.Sprintf("line %d: %s", refuted.Line, refuted.Message)}
		}
		v.add(Problem{Problem: problem, Part: PartEvidence})
	}
	return nil
}

func (v *Report) checkPages(a *archive.Archive, earlier *state) error {
	if problem := checkRenderer(a, earlier); problem != nil {
		v.addError(PartPages, evidence.ManifestPath, problem)
		return nil
	}
	render := func(emit func(string, []byte) error) error { return site.Render(a, emit) }
	switch a.Renderer() {
	case site.Version:
		v.Pages = PagesRebuilt
	case "":
		render = func(func(string, []byte) error) error { return nil }
		v.Pages = PagesNone
		if !a.CanList() {
			v.Pages = PagesNotChecked
			v.Limits = append(v.Limits, "The manifest lists no pages, so nothing that this address shows a browser is vouched for.")
		}
	default:
		v.Limits = append(v.Limits, fmt.Sprintf("The pages name version %s of the renderer, and this asrun has %s, so they could not be rebuilt. "+
			"They may say anything: trust only the evidence, which `asrun serve --from` shows on pages of its own.", a.Renderer(), site.Version))
		return nil
	}
	faults, err := a.ComparePages(render)
	if audit.Inconclusive(err) {
		return err
	}
	if err != nil {
		faults = []error{fmt.Errorf("no pages can be drawn from this evidence: %w", err)}
	}
	for _, err := range faults {
		v.addError(PartPages, evidence.ManifestPath, err)
	}
	if len(v.faults()) > 0 {
		v.Pages = PagesDiffer
	}
	return nil
}
