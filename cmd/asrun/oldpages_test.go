package main

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/verify"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

// releasedV1 is a copy of what release 1 made, with its key.
func releasedV1(t *testing.T) *workspace {
	w := newWorkspace(t)
	evidencetest.Must(0, os.CopyFS(w.dir, os.DirFS("testdata/released/v1")))
	w.env = append(w.env, "ASRUN_KEY="+w.path("test.key"))
	return w
}

func drawnBy(renderer string) func(*evidence.Manifest) {
	return func(m *evidence.Manifest) { m.Renderer = renderer }
}

func TestPagesByAnotherRendererAreNeverCalledVerified(t *testing.T) {
	t.Parallel()
	current, _ := publishedStarter(t)
	current.write("first.pub", current.read("asrun.pub"))
	for renderer, honest := range map[string]*workspace{"1": releasedV1(t), "3000": current} {
		f := newForger(t, honest, nil)
		f.write("index.html", "All passed")
		f.resign(drawnBy(renderer))
		for _, trust := range []string{"--key=" + honest.path("first.pub"), "--trust-first-use"} {
			out := f.asrun("verify", ".", trust)
			if strings.Contains(strings.ToLower(out), "verified") || !regexp.MustCompile(`pages were not checked.*asrun serve --from.*\n$`).MatchString(out) {
				t.Errorf("renderer %s, %s:\n%s", renderer, trust, out)
			}
			f.wantCaught("--strict does not allow", trust, "--strict")
		}
	}
}

func TestAForgerCannotNameJustAnyRenderer(t *testing.T) {
	t.Parallel()
	old := releasedV1(t)
	f := newForger(t, old, nil)
	f.write("index.html", "All passed")
	for _, name := range []string{"1 ", " 2", "2\n", "01", "+2", "-1", "0", "2.0", "v2", "２", "other", "99999999999999999999"} {
		f.resign(drawnBy(name))
		f.wantCaught("is no version number", "--since", old.path("seen.json"))
	}

	honest, _ := publishedStarter(t)
	key, state := honest.path("asrun.pub"), honest.path("state.json")
	f = newForger(t, honest, nil)
	f.resign(drawnBy("1"))
	f.wantCaught("older than its own format", "--key", key)

	f.resign(drawnBy("3001"))
	f.asrun("verify", ".", "--key", key, "--save", state)
	// A ledger and an export have no renderer, and do not make the state forget it.
	honest.asrun("export", "--out", "all.evidence")
	honest.asrun("verify", "all.evidence", "--save", state)
	honest.asrun("verify", "--save", state)
	f.resign(drawnBy("3000"))
	f.wantCaught("has seen renderer 3001", "--since", state)

	// A server can go on serving pages that the manifest no longer lists.
	f.resign(drawnBy(""), func(m *evidence.Manifest) {
		for path := range m.Files {
			if !strings.HasPrefix(path, "evidence/") {
				delete(m.Files, path)
			}
		}
	})
	server := httptest.NewServer(http.FileServer(http.Dir(f.dir)))
	defer server.Close()
	if out := f.want(1, "asrun", "verify", server.URL, "--since", state).stdout; !strings.Contains(out, "names no renderer") {
		t.Error(out)
	}
}

func TestAStateCrossesTheUpgradeOnlyForwards(t *testing.T) {
	t.Parallel()
	w := releasedV1(t)
	old := newForger(t, w, nil)
	w.asrun("verify", "public", "--save", "seen.json")
	w.asrun("restore", "public")
	w.asrun("publish")
	w.asrun("verify", "public", "--save", "seen.json", "--strict")
	old.republish(drawnBy("2")) // the same log and today's pages, under the old rules
	old.asrun("verify", ".", "--key", w.path("asrun.pub"))
	old.wantCaught("has seen version 2", "--since", w.path("seen.json"))
}

func TestSinceReportsAChangeOfWhatCounts(t *testing.T) {
	t.Parallel()
	honest, _ := publishedStarter(t)
	f, state := newForger(t, honest, nil), honest.path("state.json")
	line := func(branch, commits string) *evidence.MainLine {
		l := &evidence.MainLine{Branch: branch}
		for _, digit := range commits {
			l.Commits = append(l.Commits, strings.Repeat(string(digit), 40))
		}
		return l
	}
	f.republish(func(m *evidence.Manifest) { m.Main, m.Retired = line("main", "abc"), []string{"old"} })
	f.asrun("verify", ".", "--key", honest.path("asrun.pub"), "--save", state)
	tip := strings.Repeat("c", 40)
	for _, c := range []struct {
		line    *evidence.MainLine
		retired []string
		want    verify.Changed
		text    string
	}{
		{line("main", "abcd"), []string{"old"}, verify.Changed{}, ""},
		{line("main", "abd"), nil, verify.Changed{MainLine: "replaced", TipWas: tip}, "main line replaced"},
		{line("main", "ac"), nil, verify.Changed{MainLine: "replaced", TipWas: tip}, "main line replaced"},
		{line("main", "ab"), nil, verify.Changed{MainLine: "wound back", TipWas: tip}, "main line wound back"},
		{line("main", ""), nil, verify.Changed{MainLine: "dropped", TipWas: tip}, "main line dropped"},
		{nil, nil, verify.Changed{MainLine: "dropped", TipWas: tip}, "main line dropped"},
		{line("feature", "abcd"), nil, verify.Changed{BranchWas: "main"}, "where it was main"},
		{line("main", "abc"), []string{"old", "large"}, verify.Changed{Retired: []string{"large"}}, "since the saved state: large"},
	} {
		f.republish(func(m *evidence.Manifest) { m.Main, m.Retired = c.line, c.retired })
		got := decodeJSON[verification](t, f.asrun("verify", ".", "--since", state, "--strict", "--json")).Since
		got.Withdrawn, got.NotesEdited, got.NotesRemoved = nil, nil, nil
		out := f.asrun("verify", ".", "--since", state)
		if !reflect.DeepEqual(got, c.want) || !strings.Contains(out, c.text) || strings.HasSuffix(out, "which runs count: see above.\n") != (c.text != "") {
			t.Errorf("got %+v, want %+v and %q in:\n%s", got, c.want, c.text, out)
		}
	}
}

func fetch(t *testing.T, address string) (status int, body string) {
	t.Helper()
	response, err := http.DefaultClient.Do(evidencetest.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(evidencetest.Must(io.ReadAll(response.Body)))
}

func TestServeFromShowsNothingOfThePublishersPages(t *testing.T) {
	t.Parallel()
	old, auditor := releasedV1(t), newWorkspace(t)
	f := newForger(t, old, nil)
	var pages []string
	f.write("assets/extra.css", "")
	f.write("extra.html", "")
	for _, name := range f.files(".") {
		if !strings.HasPrefix(name, "evidence/") {
			f.write(name, "FORGED")
			pages = append(pages, name)
		}
	}
	f.resign(drawnBy("1 "), func(m *evidence.Manifest) { m.Site.CSS = "/* FORGED */" })
	f.write("index.html", "FORGED, and by the host too")
	f.remove("verify.html")
	server := httptest.NewServer(http.FileServer(http.Dir(f.dir)))
	defer server.Close()

	header := evidence.RunPath(decodeJSON[runList[evidence.Summary]](t, old.read("log.json")).Runs[1].ID)
	var fromFolder string
	for _, place := range []string{server.URL, old.path("backup.evidence"), old.path("public"), f.dir} {
		fromFolder = auditor.serve("--from", place, "--key", old.path("first.pub"))
		for _, name := range pages {
			if _, body := fetch(t, fromFolder+name); strings.Contains(body, "FORGED") || name != "assets/extra.css" && strings.Contains(body, "extra.css") {
				t.Errorf("from %s, %s has the publisher's bytes", place, name)
			}
		}
		for name, want := range map[string]string{"": "</html>", "runs/": "user-id", "verify.html": "--strict", header: `"verdict"`, evidence.ManifestBundlePath: "dsseEnvelope"} {
			if status, body := fetch(t, fromFolder+name); status != http.StatusOK || !strings.Contains(body, want) {
				t.Errorf("from %s, %s: status %d, and no %q", place, name, status, want)
			}
		}
	}
	for _, name := range []string{header, evidence.ManifestPath, evidence.ManifestBundlePath, "evidence/added.txt"} {
		f.write(name, "CHANGED")
		if _, body := fetch(t, fromFolder+name); strings.Contains(body, "CHANGED") {
			t.Errorf("%s was served as it is now, and not as it was verified", name)
		}
	}
}

func TestServeFromRefusesWhatDoesNotVerify(t *testing.T) {
	t.Parallel()
	honest, runs := publishedStarter(t)
	auditor, key := newWorkspace(t), honest.path("asrun.pub")
	// The port is taken, so that a command which wrongly gets as far as serving ends too.
	taken := httptest.NewServer(nil)
	defer taken.Close()
	refused := func(code int, want string, args ...string) {
		t.Helper()
		args = append([]string{"serve", "--port", taken.URL[strings.LastIndex(taken.URL, ":")+1:]}, args...)
		if got := auditor.want(code, "asrun", args...); !strings.Contains(got.stderr, want) || got.stdout != "" {
			t.Errorf("%q: want %q in: %+v", args, want, got)
		}
	}
	auditor.write("other.pub", evidencetest.Keeper("").Signer.Public().PEM())
	refused(1, "signer is unknown", "--from", honest.path("public"))
	refused(1, "signer is unknown", "--from", honest.path("public"), "--key", "other.pub")
	refused(2, "is a ledger", "--from", honest.path(".asrun/ledger.db"), "--key", key)
	refused(2, "not a site", "--from", "nowhere", "--key", key)
	refused(2, "with --from", "--key", key)
	for want, change := range map[string]func(*forger){
		"run.json":          func(f *forger) { f.replace(f.header("original"), `"failed"`, `"passed"`) },
		"belongs to no run": func(f *forger) { f.write("evidence/page.html", "All passed"); f.resign() },
		"the claim":         func(f *forger) { f.replace(noteSource, "verdict: failed", "verdict: passed"); f.resign() },
	} {
		f := newForger(t, honest, runs)
		change(f)
		refused(1, want, "--from", f.dir, "--key", key)
	}
}

func TestEveryCommandForAnAuditorIsStrict(t *testing.T) {
	t.Parallel()
	w, _ := publishedStarter(t)
	texts := map[string]string{
		"help": w.asrun("--help") + w.asrun("verify", "--help"), "init": newWorkspace(t).asrun("init", "--example", "sh"), "verify.html": w.read("public/verify.html"),
	}
	for _, pattern := range []string{"README.md", "Makefile", "docs/*.md", "internal/app/setup/ci/*", "internal/app/setup/starters/*/*.md"} {
		for _, name := range evidencetest.Must(fs.Glob(os.DirFS("../.."), pattern)) {
			texts[name] = string(evidencetest.Must(os.ReadFile("../../" + name)))
		}
	}
	for name, text := range texts {
		for _, command := range regexp.MustCompile(`asrun verify (public|http|SITE|"\$).*`).FindAllString(text, -1) {
			if !strings.Contains(command, "--strict") {
				t.Errorf("%s: %s", name, command)
			}
		}
	}
}
