package pages

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// drawCommits draws a page for each commit that a run on this site was made on.
func (r *renderer) drawCommits() {
	commits := slices.SortedFunc(maps.Values(r.commits), func(a, b *evidence.Commit) int {
		return cmp.Or(r.commitTime(b).Compare(r.commitTime(a)), cmp.Compare(r.byCommit[b.ID][0].Index, r.byCommit[a.ID][0].Index))
	})
	var rows []view.Row
	for _, c := range commits {
		runs := r.byCommit[c.ID]
		pill, status, phrase := commitStanding(runs)
		title := cmp.Or(r.subject(c.ID, 240), "Commit "+shortCommit(c.ID))
		rows = append(rows, view.Row{
			Status: status, Keywords: c.ID, Pill: pill, Title: view.Link{Text: title, Href: commitPath(c.ID)}, Text: phrase,
			Meta: []view.Link{{Text: text.Line(c.Branch, 60)}, {Text: shortCommit(c.ID)}, {Text: day(r.commitTime(c))}},
		})
		header := view.Header{Crumbs: []view.Link{{Text: "Commits", Href: commitsPath}, {Text: shortCommit(c.ID)}}, Title: title, Pill: pill, Lede: phrase + "."}
		r.addCommitFacts(&header, c)
		r.WriteRows(commitPath(c.ID), view.List{Header: header}, r.runRows(runs))
	}
	r.WriteRows(commitsPath, view.List{
		Header: view.Header{Title: "Commits", Lede: "The commits that the runs on this site were made on, newest first."},
		Empty:  "No run on this site has a commit.",
	}, rows)
}

func (r *renderer) commitTime(c *evidence.Commit) time.Time {
	if c.Time.IsZero() {
		return r.byCommit[c.ID][0].RecordedAt
	}
	return c.Time
}

func (r *renderer) addCommitFacts(h *view.Header, c *evidence.Commit) {
	h.Facts = []view.Fact{fact("Branch", c.Branch), fact("Committed", "")}
	if !c.Time.IsZero() {
		h.Facts[1].Text = moment(c.Time)
	}
	for _, parent := range firstOf(c.Parents, 8) {
		h.Facts = append(h.Facts, view.Fact{Label: "Parent", Link: r.commitLink(parent), Code: true})
	}
	h.Facts = append(h.Facts, view.Fact{Label: "Id", Link: view.Link{Text: c.ID}, Code: true, Wide: true})
	if url := webURL(r.settings.Forge.CommitURL(c)); url != "" {
		h.Links = []view.Link{{Text: "This commit on the forge", Href: url}}
	}
}

// commitStanding goes by the newest run of each series on a clean tree,
// withheld ones too. A run on a dirty tree says nothing of the commit.
func commitStanding(runs []*run) (pill view.Pill, status, phrase string) {
	var newest []*run
	seen := map[*series]bool{}
	verdict := evidence.VerdictPassed
	for _, run := range slices.Backward(runs) {
		if run.Dirty || seen[run.series] {
			continue
		}
		seen[run.series], newest = true, append(newest, run)
		if !run.asExpected() && verdict != evidence.VerdictFailed {
			// A variant that was meant to fail and passed is a failure of the commit.
			verdict = run.Verdict
			if verdict == evidence.VerdictPassed {
				verdict = evidence.VerdictFailed
			}
		}
	}
	if len(newest) == 0 {
		return view.Pill{Tone: view.Plain, Text: "Dirty"}, "dirty", "Every run here was made on a dirty tree"
	}
	phrase = words.Count(len(newest)) + " series: " + verdictsInWords(newest)
	if verdict == evidence.VerdictPassed && slices.ContainsFunc(newest, func(r *run) bool { return r.Verdict != verdict }) {
		return view.Pill{Tone: view.Pass, Text: "As meant"}, "as_meant", phrase + " as intended"
	}
	return verdictPill(verdict), string(verdict), phrase
}
