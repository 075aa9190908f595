package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/ledger"
)

// bentProof records a proof with the result tests_changed, and unpacks its export as public/.
func bentProof(t *testing.T) (*workspace, map[string]string) {
	w := newWorkspace(t)
	w.env = append(w.env, "ASRUN_KEY="+filepath.Join(t.TempDir(), "key"))
	w.want(0, "git", "init", "-qb", "main")
	w.asrun("init", "--bare")
	w.write("check.sh", "echo 1..1; cmp -s sum.txt tests/want.txt || printf 'not '; echo ok 1 - sum\n")
	for _, text := range []string{"1", "2"} {
		w.write("sum.txt", text)
		w.write("tests/want.txt", text)
		w.want(0, "git", "add", "-A")
		w.want(0, "git", "commit", "-qm", text)
	}
	id := decodeJSON[struct{ ID string }](t, w.want(1, "asrun", "prove", "--json", "--sandbox", "none", "--", "sh", "check.sh").stdout).ID
	w.asrun("export", id, "--out", "proof.evidence")
	evidencetest.Must(0, os.Mkdir(w.path("public"), 0o755))
	w.want(0, "tar", "-xzf", "proof.evidence", "-C", "public")
	return w, map[string]string{"proof": id}
}

// reprove signs a changed proof into its place in the log.
func (f *forger) reprove(edit func(*evidence.Run)) {
	f.rewrite("proof", func(r *evidence.Run, _ string) string {
		edit(r)
		if r.Proof.Result == evidence.ProofProved {
			r.Verdict, r.Counts = evidence.VerdictPassed, evidence.Counts{Total: 1, Passed: 1}
		}
		return string(evidencetest.Must(evidence.Encode(r.Proof.Assertion()))) + "\n"
	})
}

func TestAProofThatIsSignedAndLies(t *testing.T) {
	honest, runs := bentProof(t)
	key := "--key=" + honest.path("asrun.pub")
	honest.says(0, "verify public", "1 result worked out again")
	for name, c := range map[string]struct {
		forge func(*forger)
		want  string
	}{
		"another result": {func(f *forger) {
			f.reprove(func(r *evidence.Run) { r.Proof.Result = evidence.ProofProved })
		}, "has the result proved, but its runs give tests_changed"},
		"a pass in place of the old tests' failure": {func(f *forger) {
			f.reprove(func(r *evidence.Run) {
				r.Proof.Result, r.Proof.Runs.OldOnNew = evidence.ProofProved, r.Proof.Runs.OldOnOld
			})
		}, "do not belong together"},
		"a run that never was": {func(f *forger) {
			f.reprove(func(r *evidence.Run) { r.Proof.Runs.NewOnOld = []string{evidence.Digest([]byte("none"))} })
		}, "no earlier entry"},
		"ahead of its runs": {func(f *forger) {
			leaves := f.leaves()
			slices.Reverse(leaves)
			f.setLog(leaves)
		}, "no earlier entry"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newForger(t, honest, runs)
			c.forge(f)
			f.resign()
			reader := &workspace{t: t, dir: t.TempDir(), env: honest.env}
			reader.asrun("init", "--bare")
			refuses := func(args ...string) {
				if got := reader.want(1, "asrun", args...); !strings.Contains(got.stdout+got.stderr, c.want) {
					t.Errorf("%s does not say %q:\n%s%s", args, c.want, got.stdout, got.stderr)
				}
			}
			for _, command := range []string{"verify", "import", "restore"} {
				refuses(command, f.dir, key)
			}
			site := evidencetest.Must(archive.OpenFolder(f.dir))
			defer site.Close()
			l := evidencetest.Must(ledger.Open(t.Context(), reader.path(".asrun/ledger.db")))
			evidencetest.Must(l.Restore(t.Context(), site))
			evidencetest.Must(0, l.Close())
			refuses("verify", key)
			if c.want != "no earlier entry" {
				refuses("show", reader.newest())
				refuses("replay", reader.newest(), key)
			}
		})
	}
}

// What verify must take on the signer's word, a replay finds in the clone.
func TestReplayOfAProofThatLiesAboutItsBase(t *testing.T) {
	honest, runs := bentProof(t)
	for want, lie := range map[string]func(*evidence.Run){
		"have other digests here": func(r *evidence.Run) { r.Proof.Base = r.Commit },
		"says that the old side has no tests": func(r *evidence.Run) {
			r.Proof.Result, r.Proof.Runs.OldOnOld, r.Proof.Runs.OldOnNew = evidence.ProofProved, nil, nil
		},
	} {
		f := newForger(t, honest, runs)
		var record *evidence.Run
		f.reprove(func(r *evidence.Run) { lie(r); record = r })
		f.resign()
		if got := honest.want(2, "asrun", "replay", record.ID, "--from", f.dir, "--sandbox", "none"); !strings.Contains(got.stderr, want) {
			t.Errorf("replay does not say %q:\n%s", want, got.stderr)
		}
	}
}

func (w *workspace) newest() string {
	return decodeJSON[runList[evidence.Summary]](w.t, w.asrun("log", "--json")).Runs[0].ID
}
