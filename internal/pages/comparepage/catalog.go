package comparepage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/compare"
	"github.com/asrun-dev/asrun/internal/diffcontext"
	"github.com/asrun-dev/asrun/internal/pages/model"
	"github.com/asrun-dev/asrun/internal/pages/writer"
	"github.com/asrun-dev/asrun/internal/standing"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// catalogRuns is the number of runs in each pack of the catalog. The script loads the newest first, and no more than it needs.
const catalogRuns = 64

// An entry is a run or a commit that can be chosen.
type entry struct {
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Href string    `json:"href"`
	Side view.Side `json:"side"`
	// Meta tells it from others in the picker.
	Meta []string `json:"meta"`
	// Refusal says why it cannot be compared.
	Refusal string       `json:"refusal,omitzero"`
	Run     *runEntry    `json:"run,omitzero"`
	Commit  *commitEntry `json:"commit,omitzero"`
}

type runEntry struct {
	Series      string           `json:"series"`
	Commit      string           `json:"commit"`
	Verdict     evidence.Verdict `json:"verdict"`
	Fingerprint string           `json:"fingerprint"`
	Total       int              `json:"total"`
	AllPassed   bool             `json:"allPassed,omitzero"`
	// Lacking is "withheld" or "pruned" where the site has only the receipt, and none of the rest.
	Lacking  string          `json:"lacking,omitzero"`
	Contents *contents       `json:"contents,omitzero"`
	Scheme   evidence.Scheme `json:"scheme,omitzero"`
	// Broken is the detail of its suite_error.
	Broken string `json:"broken,omitzero"`
	// Contract has the digests of a fixture's mode, export and command.
	Contract []string `json:"contract,omitempty"`
	Tests    *string  `json:"tests,omitzero"`
	Judged   bool     `json:"judged,omitzero"`
	AsMeant  bool     `json:"asMeant,omitzero"`
	Job      bool     `json:"job,omitzero"`
	Pinned   bool     `json:"pinned,omitzero"`
	// PartSize is 0 if the run's own page has all its tests.
	PartSize int `json:"partSize,omitzero"`
}

type commitEntry struct {
	// Runs stand for the commit, as in `asrun diff @COMMIT`: the newest of each series that was made on a clean tree.
	Runs []string `json:"runs"`
	// Failures has, by the id of one of those, another run of the same code that failed.
	Failures map[string]string `json:"failures"`
	// Between, unless "", is the address of the commits up to this one, from the one that is put for {from}.
	Between string `json:"between,omitzero"`
}

// writeCatalog lists each run, and each commit before its newest run, newest first.
// Packs are counted from the oldest run, so that most stay the same as the log grows.
func writeCatalog(r *model.Site, contents map[*model.Run]*contents) (packs []string) {
	tagsAt := r.Main.TagsByCommit()
	chunks := slices.Collect(slices.Chunk(r.Runs, catalogRuns))
	var numbers []int
	for n := range chunks {
		numbers, packs = append(numbers, n), append(packs, "")
	}
	writer.Each(r.Writer, numbers, func(n int) {
		entries := make([]entry, 0, 2*catalogRuns)
		for _, run := range slices.Backward(chunks[n]) {
			if at := r.ByCommit[run.Commit]; run.Commit != "" && at[len(at)-1] == run {
				entries = append(entries, entryOfCommit(r, run.Commit, model.FirstOf(tagsAt[run.Commit], 20)))
			}
			entries = append(entries, entryOfRun(r, run, contents[run]))
		}
		packs[n] = pack(r, entries)
	})
	slices.Reverse(packs)
	return packs
}

func entryOfRun(r *model.Site, run *model.Run, c *contents) entry {
	e := entry{
		ID: run.ID, Name: run.Name(), Href: run.Href(), Side: runSide(r, run),
		Meta: []string{"run " + evidence.Short(run.ID), words.ShortCommit(run.Commit), text.Line(run.Branch, 60), model.Moment(run.RecordedAt)},
		Run: &runEntry{
			Series: run.SeriesHash, Commit: run.Commit, Verdict: run.Verdict, Fingerprint: run.Fingerprint, Total: run.Counts.Total, Contents: c,
			AllPassed: run.Verdict == evidence.VerdictPassed && run.Counts.Skipped == 0,
		},
	}
	switch {
	case run.Proof:
		e.Refusal = evidence.Short(run.ID) + " is a proof, which ran no test itself. Choose one of its runs."
	case run.Pruned:
		e.Run.Lacking = "pruned"
	case run.Header == nil:
		e.Run.Lacking = "withheld"
	default:
		e.Run.addHeader(r, run)
	}
	return e
}

func (e *runEntry) addHeader(r *model.Site, run *model.Run) {
	h := run.Header
	e.Scheme, e.Broken, e.Judged = h.Scheme, text.Line(compare.Broken(h), detailRoom), h.Origin == evidence.OriginJudged
	e.AsMeant, e.Job, e.Pinned = h.Expect != nil && h.Expect.Met, h.Job() != nil, diffcontext.Pinned(r.Archive, h)
	if c := h.Contract; c != nil {
		for _, field := range []any{c.Mode, cmp.Or(c.Export, "default"), c.Command} {
			e.Contract = append(e.Contract, evidence.Digest(fmt.Appendf(nil, "%q", field))[:model.NameDigits])
		}
	}
	if h.Source != nil {
		e.Tests = &h.Source.Tests
	}
	if !run.Small() {
		e.PartSize = model.PartSize
	}
}

// isOfCommit reports whether a run matches @COMMIT.
func isOfCommit(run *model.Run) bool { return !run.Dirty && !run.OfProof() }

// runsOfCommit returns the runs that `asrun diff @COMMIT` takes, one for each series.
func runsOfCommit(r *model.Site, id string) []*model.Run {
	var runs []*model.Run
	place := map[*model.Series]int{}
	for _, run := range slices.Backward(r.ByCommit[id]) {
		switch i, seen := place[run.Of]; {
		case !isOfCommit(run):
		case !seen:
			place[run.Of], runs = len(runs), append(runs, run)
		case isStandIn(runs[i]) && !isStandIn(run):
			runs[i] = run
		}
	}
	return runs
}

func isStandIn(run *model.Run) bool { return diffcontext.IsStandIn(run.Summary) }

func entryOfCommit(r *model.Site, id string, tags []string) entry {
	short := words.ShortCommit(id)
	e := entry{
		ID: id, Name: cmp.Or(r.Subject(id, 240), "Commit "+short), Href: r.CommitLink(id).Href,
		Meta: []string{"commit " + short}, Commit: &commitEntry{Failures: map[string]string{}},
	}
	runs, status := runsOfCommit(r, id), standing.None
	for _, run := range runs {
		e.Commit.Runs = append(e.Commit.Runs, run.ID)
		step := run.Of.Standing.At(id)
		if step.Failure != nil && step.Failure.ID != run.ID {
			e.Commit.Failures[run.ID] = step.Failure.ID
		}
		if !run.Of.Retired {
			status = standing.Worst(status, step.Status)
		}
	}
	e.Side = view.Side{Text: words.Plural(len(runs), "suite"), Facts: []view.Fact{{Label: "Commit", Link: r.CommitLink(id), Code: true}}}
	// Only a commit's own page says that it passed, since that also weighs runs of part of a suite.
	if status == standing.Failed || status == standing.Mixed {
		e.Side.Pill = model.StatusPill(status)
	}
	if len(runs) == 0 {
		e.Refusal = "No run speaks for commit " + short + ": each was made on a dirty tree, or for a proof. Choose one of its runs."
	} else {
		e.Side.Text += ": " + model.VerdictsInWords(runs)
	}
	if slices.ContainsFunc(runs, isStandIn) {
		e.Side.Tags = append(e.Side.Tags, view.Pill{Tone: view.Warn, Text: "overlay"})
	}
	for _, tag := range tags {
		e.Side.Tags = append(e.Side.Tags, view.Pill{Tone: view.Plain, Text: text.Line(tag, 100)})
	}
	if c := r.Commits[id]; c != nil {
		e.addCommit(r, c)
	}
	e.Side.Facts = append(e.Side.Facts, environments(runs)...)
	return e
}

func (e *entry) addCommit(r *model.Site, c *evidence.Commit) {
	branch, committed := text.Line(c.Branch, 60), model.Fact("Committed", "")
	if !c.Time.IsZero() {
		committed.Text = model.Moment(c.Time)
	}
	e.Meta = append(e.Meta, branch, committed.Text)
	e.Side.Facts[0].Note = branch
	e.Side.Facts = append(e.Side.Facts, committed)
	anyCommit := strings.Repeat("0", len(c.ID))
	e.Commit.Between = strings.ReplaceAll(model.WebURL(r.Settings.Forge.CompareURL(anyCommit, c)), anyCommit, "{from}")
}

// environments names the runtimes and sandboxes of a commit's runs.
func environments(runs []*model.Run) []view.Fact {
	var facts []view.Fact
	for _, factOf := range []func(*model.Run) view.Fact{model.RuntimeFact, model.SandboxFact} {
		var fact view.Fact
		texts := map[string]bool{}
		for _, run := range runs {
			if run.Header != nil {
				f := factOf(run)
				fact.Label, texts[cmp.Or(text.Line(f.Text, 100), "not recorded")] = f.Label, true
				if run.Origin == evidence.OriginImported && f.Text != "" {
					fact.Note = "as the reports say"
				}
			}
		}
		if len(texts) > 1 || !texts["not recorded"] {
			fact.Text = words.List(slices.Sorted(maps.Keys(texts)), 4)
		}
		if fact.Label != "" {
			facts = append(facts, fact)
		}
	}
	return facts
}
