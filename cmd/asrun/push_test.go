package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/app/publish"
	"github.com/asrun-dev/asrun/internal/app/verify"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

func TestSixteenWritersLandInOneLog(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	const writers = 16
	w := newWorkspace(t)
	remote, temp, outs := t.TempDir(), t.TempDir(), t.TempDir()
	w.env = append(w.env, "TMPDIR="+temp)
	w.want(0, "git", "init", "--quiet", "--bare", remote)
	w.want(0, "git", "init", "--quiet", "--initial-branch=main")
	w.asrun("init", "--bare")
	w.write("pass.tap", "1..1\nok 1\n")
	w.want(0, "git", "add", "--all")
	w.want(0, "git", "commit", "--quiet", "--message=Start")
	export := func(i int) string { return fmt.Sprintf("%s/%d.evidence", outs, i) }
	out := func(i int) string { return fmt.Sprintf("%s/%d", outs, i) }
	push := func(i int) []string {
		return []string{"publish", "--push", remote + "#site", export(i), "--out", out(i), "--json"}
	}
	for i := range writers + 1 {
		w.asrun("ingest", "pass.tap", "--suite", fmt.Sprint("suite-", i))
		w.asrun("export", "--out", export(i))
		if err := os.RemoveAll(w.path(".asrun")); err != nil {
			t.Fatal(err)
		}
	}
	w.asrun(push(0)...)

	commands := make([]*exec.Cmd, writers)
	for i := range commands {
		commands[i] = w.command("asrun", push(i+1)...)
		commands[i].Stdout, commands[i].Stderr = new(bytes.Buffer), new(bytes.Buffer)
		if err := commands[i].Start(); err != nil {
			t.Fatal(err)
		}
	}
	for _, cmd := range commands {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v\n%s", err, cmd.Stderr)
		}
	}
	if t.Failed() {
		return
	}
	commits := strings.Fields(w.want(0, "git", "-C", remote, "rev-list", "--reverse", "site").stdout)
	if len(commits) != writers+1 {
		t.Fatalf("the branch has %d commits", len(commits))
	}
	// An auditor visits what each writer deployed, in the branch's order, and then the branch.
	sites := make([]string, writers+1)
	sites[0] = out(0)
	for _, cmd := range commands {
		done := decodeJSON[publish.Pushed](t, fmt.Sprint(cmd.Stdout))
		if done.Added != 1 || !slices.Contains(commits, done.Commit) {
			t.Fatalf("a writer says %+v", done)
		}
		sites[slices.Index(commits, done.Commit)] = done.Dir
	}
	first, latest := outs+"/first.json", outs+"/latest.json"
	w.asrun("verify", sites[0], "--save", first)
	for _, site := range sites {
		w.asrun("verify", site, "--strict", "--save", latest)
	}
	w.want(0, "git", "clone", "--quiet", "--branch=site", remote, outs+"/clone")
	for since, added := range map[string]int64{first: writers, latest: 0} {
		got := decodeJSON[verify.Report](t, w.asrun("verify", outs+"/clone", "--strict", "--since", since, "--json"))
		if got.Runs != writers+1 || got.Since.Added != added {
			t.Errorf("since %s: %d runs, %+v", since, got.Runs, got.Since)
		}
	}
	left, _ := os.ReadDir(temp)
	if status := w.want(0, "git", "status", "--porcelain", "--ignored").stdout; status != "" || len(left) > 0 {
		t.Errorf("left behind: %s %v", status, left)
	}
}
