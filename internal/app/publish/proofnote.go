package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/proof"
	"github.com/asrun-dev/asrun/internal/text"
	"github.com/asrun-dev/asrun/internal/words"
)

// A ProofNote is the note of a proof that is yet to be made.
type ProofNote struct {
	File  string
	title string
}

// PlanProofNote refuses a title that cannot be a new note's, so that no test runs in vain. It writes nothing.
func PlanProofNote(p *project.Project, title string) (*ProofNote, error) {
	const longest = 300
	title = strings.Join(strings.Fields(title), " ")
	noText := func(r rune) bool { return unicode.IsControl(r) || r == 0xfffe || r == 0xffff } // YAML refuses these
	switch {
	case title == "":
		return nil, errNoTitle
	case !utf8.ValidString(title) || strings.ContainsFunc(title, noText):
		return nil, errors.New("the note's title has a control character, or is not UTF-8: give one in plain text")
	case utf8.RuneCountInString(title) > longest:
		return nil, fmt.Errorf("the note's title has more than %d characters: shorten it, and say the rest in the note", longest)
	}
	n := &ProofNote{noteFile(p, title), title}
	switch _, err := os.Lstat(n.File); {
	case err == nil:
		return nil, noteExists(n.File)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s must be a folder that can hold the note: %w", project.NotesDir, err)
	}
	_, err := readVisibility(p)
	return n, err
}

// Write writes the note of a proof with the result proved, and overwrites nothing.
// Unless the note is ready to publish, it warns why.
func (n *ProofNote) Write(ctx context.Context, p *project.Project, record *evidence.Run, j *proof.Judgement) (ready bool, err error) {
	view, err := p.View(ctx)
	if err != nil {
		return false, err
	}
	defer view.Close()
	shown, err := readVisibility(p)
	if err != nil {
		return false, err
	}
	ready = true
	for _, id := range append([]string{record.ID}, record.Proof.Runs.All()...) {
		run, err := view.SelectOne(id)
		if err != nil {
			return false, err
		}
		if why := shown.publishable(run); why != nil {
			ready = false
			p.Warnf("the note will not publish while it needs run %s: %v", evidence.Short(id), why)
		}
	}
	return ready, createNote(n.File, proofNoteSource(n.title, p.Now(), record, j))
}

func proofNoteSource(title string, now time.Time, record *evidence.Run, j *proof.Judgement) []byte {
	id := evidence.Short(record.ID)
	// A JSON string is a YAML one too.
	out := fmt.Appendf(nil, "---\ntitle: %s\ndate: %s\nsummary: %s\n---\n\n```evidence\nproof: %s\n```\n\n## What happened\n\n",
		evidence.StringValue(title), now.Format(time.DateOnly), evidence.StringValue(summaryOfProof(j)), id)
	for _, paragraph := range []string{tellChange(record), tellProving(j), tellOldTests(j)} {
		out = append(out, paragraph+"\n\n"...)
	}
	say := "The bug is real, and this change fixes it."
	if j.Runs.Newest(evidence.NewOnNew).ExitCodeOnly {
		say = "The command fails without this change, and passes with it."
	}
	return fmt.Appendf(out, "## What this note claims\n\n```claims\n- {say: %s, proved: %s}\n```\n", evidence.StringValue(say), id)
}

func summaryOfProof(j *proof.Judgement) string {
	switch n := len(j.Of(proof.Proves)); {
	case j.Runs.Newest(evidence.NewOnNew).ExitCodeOnly:
		return "The test command fails without this change, and passes with it."
	case n == 1:
		return "One test fails without this change, and passes with it."
	default:
		return words.Count(n) + " tests fail without this change, and pass with it."
	}
}

// quote keeps a run's text from being read as Markdown.
func quote(s string) string { return words.CodeSpan(text.Line(s, 200)) }

func tellChange(record *evidence.Run) string {
	commit := func(c *evidence.Commit) string { return quote(words.ShortCommit(c.ID)) }
	p := record.Proof
	told := fmt.Sprintf("The change leads from %s to %s.", commit(p.Base), commit(record.Commit))
	if record.Commit.Dirty {
		told = fmt.Sprintf("The change was made on top of %s, and was not yet wholly committed when it was tested.", commit(p.Base))
	}
	var code, tests []string
	for _, f := range p.Files {
		if f.Test {
			tests = append(tests, quote(f.Name))
		} else {
			code = append(code, quote(f.Name))
		}
	}
	const most = 3
	switch {
	case p.MoreFiles > 0 || len(code) == 0:
		return told
	case len(tests) == 0:
		return fmt.Sprintf("%s It touches %s, and no test file.", told, words.List(code, most))
	}
	return fmt.Sprintf("%s It touches the code in %s, and the tests in %s.", told, words.List(code, most), words.List(tests, most))
}

func tellProving(j *proof.Judgement) string {
	const most = 3
	proving := j.Of(proof.Proves)
	var told []string
	for _, t := range proving[:min(len(proving), most)] {
		a := t.In[evidence.NewOnOld]
		how := ""
		if shown := (evidence.Check{Printed: a.ValuesArePrinted()}); a.Expected.Present() && a.Actual.Present() {
			how = fmt.Sprintf(": it expects %s, and gets %s", quote(shown.Show(a.Expected)), quote(shown.Show(a.Actual)))
		} else if message, ok := strings.CutPrefix(proof.Outcome(a), "failed: "); ok {
			how = ", with " + quote(message)
		}
		told = append(told, fmt.Sprintf("On the **old code**, %s fails%s. On the **new code** it passes.", quote(t.Name), how))
	}
	if n := len(proving) - most; n > 0 {
		told = append(told, "The same is true of "+words.Plural(n, "more test")+".")
	}
	return strings.Join(append(told, "Both sides ran the same test files. So it was the code that changed between the failure and the pass, and not the test."), "\n\n")
}

func tellOldTests(j *proof.Judgement) string {
	accepted := len(slices.DeleteFunc(slices.Clone(j.Tests), func(t *proof.Test) bool { return t.Accepted == "" }))
	told := "The old tests were run on the new code too. None that passed before fails there, and none was dropped."
	switch {
	case accepted > 0:
		told = "The old tests were run on the new code too. The author accepted a change to " + words.Plural(accepted, "test") + ", so read that part of the diff with care."
	case len(j.Limits) > 0:
		told = "The proof has limits, which are stated above."
	case j.Runs.Newest(evidence.OldOnNew) == j.Runs.Newest(evidence.NewOnNew):
		told = "No test file changed, so no test was bent to let the change pass."
	case len(j.Of(proof.Flaky)) > 0:
		told = "The old tests were run on the new code too, and none is shown to have given way."
	}
	for _, kind := range []proof.Kind{proof.StillFailing, proof.Flaky} {
		if n := len(j.Of(kind)); n > 0 {
			told += fmt.Sprintf(" The suite also has %s.", words.Plural(n, strings.ReplaceAll(string(kind), "_", " ")+" test"))
		}
	}
	return told
}
