package changes

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/gittest"
	"github.com/asrun-dev/asrun/ledger"
)

// longHistory returns a project with two runs of 1,000 tests on each of 5,000
// commits. One test is flaky, and another fails from the middle on.
func longHistory(b *testing.B) *project.Project {
	const commits, tests = 5000, 1000
	repo := gittest.New(b)
	repo.Write(config.File, "{}")
	var stream strings.Builder
	for i := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter t <t@example.com> %d +0000\ndata 0\n", 1_800_000_000+i)
	}
	importer := exec.Command("git", "-C", repo.Dir, "fast-import", "--quiet")
	importer.Stdin = strings.NewReader(stream.String())
	evidencetest.Must(0, importer.Run())
	ids := strings.Fields(repo.Git("rev-list", "--reverse", "main"))

	p, log := evidencetest.Must(project.Open(repo.Dir, project.Host{})), evidencetest.New(b)
	b.Cleanup(func() { p.Close() })
	evidencetest.Must(keys.Append(b.Context(), p, log.Keeper, func(yield func(ledger.Record, error) bool) {
		for i := range 2 * commits {
			d := evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: "unit"}, Commit: &evidence.Commit{ID: ids[i/2]}})
			for n := range tests {
				a := &evidence.Assertion{Name: fmt.Sprint("test ", n), Status: evidence.StatusPassed}
				if n == 1 && i >= commits || n == 2 && i%101 == 0 {
					a.Status, a.Reason = evidence.StatusFailed, evidence.ReasonReported
				}
				evidencetest.Must(0, d.Add(a))
			}
			if !yield(log.Sign(d), nil) {
				return
			}
		}
	}))
	return p
}

func BenchmarkLongHistory(b *testing.B) {
	p, ctx := longHistory(b), b.Context()
	for _, c := range []struct {
		name string
		ask  func()
	}{
		{"history", func() { evidencetest.Must(History(ctx, p, "test 1", HistoryOptions{})) }},
		{"flaky", func() { evidencetest.Must(Flaky(ctx, p, "")) }},
		{"diff", func() {
			evidencetest.Must(Diff(ctx, p, project.Host{}, DiffOptions{Sides: []string{"@HEAD~1", "@HEAD"}}))
		}},
		{"diff-base", func() { evidencetest.Must(Diff(ctx, p, project.Host{}, DiffOptions{Base: true})) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.ask()
			}
		})
	}
}
