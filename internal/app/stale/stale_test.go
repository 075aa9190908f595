package stale

import (
	"os"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/record"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/gittest"
	"github.com/asrun-dev/asrun/internal/dev/projecttest"
)

func TestAFixtureOfVersion1IsJudgedByItsFiles(t *testing.T) {
	projecttest.Isolate(t)
	g := gittest.New(t)
	for name, content := range map[string]string{
		"asrun.yaml": "{}\n", "a.sh": "true\n", "lib/b.txt": "b\n",
		"fixtures/f.yaml": "name: f\nmode: command\ncommand: [sh, '{file}']\nfile: a.sh\ninputs: [a.sh, '**/*.txt']\nassertions: [{name: a, expected: {exit: 0}}]\n",
	} {
		g.Write(name, content)
	}
	g.Commit("one")
	p, draft := evidencetest.Must(project.Open(g.Dir, project.Host{})), new(evidence.Draft)
	keep := func(name string) evidence.File {
		return record.KeepSource(p, draft, name, evidencetest.Must(os.ReadFile(p.Path(name))))
	}
	run := &evidence.Run{
		Series: evidence.Series{Suite: "f", Variant: "main"}, Origin: evidence.OriginJudged,
		Fixture: new(keep("fixtures/f.yaml")), Code: []evidence.File{keep("a.sh"), keep("lib/b.txt")},
	}
	for _, step := range [][2]string{{"other.sh", ""}, {"new.txt", "new.txt"}, {"a.sh", "a.sh, new.txt"}} {
		g.Write(step[0], "edited")
		tree := evidencetest.Must(Open(t.Context(), p))
		if got := evidencetest.Must(tree.ChangedSince(t.Context(), nil, run)); got != step[1] {
			t.Errorf("after an edit of %s, %q changed", step[0], got)
		}
		tree.Close()
	}
}
