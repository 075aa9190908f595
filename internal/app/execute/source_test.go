package execute

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/record"
	"github.com/asrun-dev/asrun/internal/app/suite"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/gittest"
	"github.com/asrun-dev/asrun/internal/dev/projecttest"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/source"
)

const allInputs = "name: f\nmode: command\ncommand: [sh, '{file}']\nfile: a.sh\ninputs: [a.sh, '**/*.txt']\nassertions: [{name: a, expected: {exit: 0}}]\n"

// newRepo commits a project with a fixture. The flags go to git init.
func newRepo(t *testing.T, flags ...string) *gittest.Repo {
	projecttest.Isolate(t)
	g := gittest.New(t, flags...)
	for name, content := range map[string]string{"asrun.yaml": "{}\n", "a.sh": "true\n", "lib/b.txt": "b\n", "fixtures/f.yaml": allInputs} {
		g.Write(name, content)
	}
	g.Commit("one")
	return g
}

func openProject(dir string) *project.Project {
	return evidencetest.Must(project.Open(dir, project.Host{}))
}

// frozenCopy plans a command in dir. between runs after the files are listed and before they are read.
func frozenCopy(t *testing.T, dir string, between func(), args ...string) *source.Copy {
	t.Helper()
	p := openProject(dir)
	prepared, err := evidencetest.Must(suite.Typed(p, append(args, "true"), suite.Flags{})).Prepare(t.Context(), p, nil)
	evidencetest.Must(0, err)
	if between != nil {
		between()
	}
	frozen := suite.Freeze(t.Context(), p, prepared.Files, prepared.Command, nil)
	evidencetest.Must(testcmd.Spec(t.Context(), sandbox.Traits{Mounts: true, WorkAt: true, HostPrograms: true}, prepared.Command))
	return frozen
}

func fixtureSource(t *testing.T, dir, at string) *source.Source {
	t.Helper()
	p := openProject(dir)
	return evidencetest.Must(Tasks(t.Context(), p, evidencetest.Must(Fixtures(p, nil)), RunOptions{At: at}))[0].Source
}

func digests(s *source.Source) evidence.SourceDigests {
	header, _, _ := s.Header(func(text string) (string, int) { return text, 0 })
	return header.SourceDigests
}

func wantChanges(t *testing.T, what string, s *source.Source, want ...string) {
	t.Helper()
	if !slices.Equal(s.All(), want) || s.Commit.Dirty != (len(want) > 0) {
		t.Errorf("%s: the changes are %q and dirty is %t, want %q", what, s.All(), s.Commit.Dirty, want)
	}
}

// wantBoth checks the sources of a command and of the fixture.
func wantBoth(t *testing.T, what, dir string, want ...string) {
	t.Helper()
	wantChanges(t, what+", a command", frozenCopy(t, dir, nil).Source, want...)
	wantChanges(t, what+", a fixture", fixtureSource(t, dir, ""), want...)
}

func TestWhatGitConvertsIsCleanAndHasTheSameDigests(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		g := newRepo(t, "--object-format="+format)
		g.Write("id.txt", "$Id$\n")
		g.Write("big.txt", "stored\n")
		g.Write("dos.txt", "committed with\r\n")
		g.Write(".gitattributes", "id.txt ident\nbig.txt filter=case\n*.sh eol=crlf\n")
		g.Commit("two")
		converted := g.Clone("-c", "core.autocrlf=true", "-c", "core.safecrlf=true", "-c", "filter.case.smudge=tr a-z A-Z", "-c", "filter.case.clean=tr A-Z a-z")
		wantBoth(t, format, converted.Dir)
		if s := fixtureSource(t, converted.Dir, "HEAD"); s.Overlay != nil || digests(s) != digests(fixtureSource(t, converted.Dir, "")) {
			t.Errorf("%s: HEAD and its checkout differ: %+v", format, s)
		}
		if digests(frozenCopy(t, converted.Dir, nil).Source) != digests(frozenCopy(t, g.Dir, nil).Source) {
			t.Errorf("%s: two checkouts of one commit have different digests", format)
		}
		converted.Write("dos.txt", "edited with\r\n")
		converted.Write("new.txt", "new\r\n")
		tested := frozenCopy(t, converted.Dir, nil).Source
		wantChanges(t, format, tested, "dos.txt", "new.txt")
		converted.Commit("three")
		if digests(tested) != digests(frozenCopy(t, converted.Dir, nil).Source) {
			t.Errorf("%s: committing changed the digests", format)
		}
		if want := (evidence.FileDigest{Path: "new.txt", Object: converted.Git("rev-parse", "HEAD:new.txt")}); !slices.Contains(tested.Code, want) {
			t.Errorf("%s: %v lacks %v", format, tested.Code, want)
		}
	}
}

func TestWithoutGitFilesHaveTheSameIDs(t *testing.T) {
	g := newRepo(t)
	want := digests(frozenCopy(t, g.Dir, nil).Source)
	evidencetest.Must(0, os.RemoveAll(filepath.Join(g.Dir, ".git")))
	if s := frozenCopy(t, g.Dir, nil).Source; digests(s) != want || s.Commit != nil || s.Any() {
		t.Errorf("got %+v", s)
	}
}

func TestTheBytesThatWereCopiedAreJudged(t *testing.T) {
	g := newRepo(t)
	first := g.Git("rev-parse", "HEAD")
	frozen := frozenCopy(t, g.Dir, func() {
		g.Write("a.sh", "edited\n")
		evidencetest.Must(0, os.Remove(filepath.Join(g.Dir, "lib/b.txt")))
		g.Commit("HEAD moves")
	})
	g.Write("a.sh", "true\n")
	wantChanges(t, "an edit after listing", frozen.Source, "a.sh", "lib/b.txt")
	if got := evidencetest.Must(fs.ReadFile(frozen.Files, "a.sh")); string(got) != "edited\n" || frozen.Source.Commit.ID != first {
		t.Errorf("the sandbox gets %q, as of %s", got, frozen.Source.Commit.ID)
	}

	// Git reads the disk later, when the edit has been undone.
	g = newRepo(t)
	checkout := evidencetest.Must(openProject(g.Dir).Checkout(t.Context()))
	s := evidencetest.Must(checkout.OfVariant(t.Context(), source.Variant{
		Fixture: source.File{Name: "fixtures/f.yaml", Data: []byte(allInputs)}, Code: []source.File{{Name: "a.sh", Data: []byte("edited\n")}},
		Wants: func(string, bool) bool { return false },
	}))
	wantChanges(t, "an edit that was undone", s, "a.sh")
}

func TestLinksAndModes(t *testing.T) {
	g := newRepo(t)
	link := func(name, target string) {
		_ = os.Remove(filepath.Join(g.Dir, name))
		if err := os.Symlink(target, filepath.Join(g.Dir, name)); err != nil {
			t.Skip(err)
		}
	}
	link("link.txt", "lib/b.txt")
	link("out.txt", "/nowhere")
	g.Commit("links")
	wantBoth(t, "links", g.Dir)
	for _, target := range []string{"a.sh", "/nowhere"} {
		link("link.txt", target)
		wantBoth(t, "a link to "+target, g.Dir, "link.txt")
	}
	link("link.txt", "lib/b.txt")

	clean := digests(frozenCopy(t, g.Dir, nil).Source)
	evidencetest.Must(0, os.Chmod(filepath.Join(g.Dir, "a.sh"), 0o755))
	s := frozenCopy(t, g.Dir, nil).Source
	wantChanges(t, "the executable bit", s, "a.sh")
	if digests(s) != clean {
		t.Error("the executable bit is in the digest")
	}
	g.Git("config", "core.fileMode", "false")
	frozen := frozenCopy(t, g.Dir, nil)
	wantChanges(t, "a bit that git ignores", frozen.Source)
	if info := evidencetest.Must(fs.Stat(frozen.Files, "a.sh")); info.Mode() != 0o644 {
		t.Errorf("a clean run got the mode %v", info.Mode())
	}
}

func TestSubmodules(t *testing.T) {
	g, library := newRepo(t), gittest.New(t)
	library.Write("c.txt", "old\n")
	library.Commit("old")
	library.Write("c.txt", "new\n")
	library.Commit("new")
	g.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Dir, "sub")
	g.Commit("two")
	wantBoth(t, "clean", g.Dir)
	wantBoth(t, "not checked out", g.Clone().Dir, "sub")
	sub := gittest.At(t, filepath.Join(g.Dir, "sub"))
	sub.Git("checkout", "--quiet", "HEAD~1")
	wantBoth(t, "at another commit", g.Dir, "sub/c.txt")
	sub.Git("checkout", "--quiet", "main")
	sub.Git("update-index", "--assume-unchanged", "c.txt")
	sub.Write("c.txt", "edited\n")
	wantBoth(t, "edited", g.Dir, "sub/c.txt")
	if !evidencetest.Must(openProject(g.Dir).Head(t.Context())).Dirty {
		t.Error("a report made on an edited submodule is clean")
	}
}

func TestWhatWasNeverFetchedIsMissing(t *testing.T) {
	g := newRepo(t)
	g.Write("top.txt", "")
	g.Commit("two")
	sparse := g.Clone()
	sparse.Git("sparse-checkout", "set", "fixtures")
	wantBoth(t, "a sparse checkout", sparse.Dir, "lib/b.txt")

	g.Write("big.txt", "version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat("0", 64)+"\nsize 1\n")
	g.Commit("a sample of a pointer")
	wantBoth(t, "a pointer outside LFS", g.Dir)
	g.Write(".gitattributes", "big.txt filter=lfs\n")
	g.Commit("in LFS")
	wantBoth(t, "a pointer in LFS", g.Dir, "big.txt")
}

// codeAt returns the files that the fixture's sandbox would get from a revision, or for "" from the working tree.
func codeAt(t *testing.T, dir, at string) (map[string]string, error) {
	p := openProject(dir)
	tasks, err := Tasks(t.Context(), p, evidencetest.Must(Fixtures(p, nil)), RunOptions{At: at})
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, f := range tasks[0].Job.Code {
		files[f.Name] = string(f.Data)
	}
	return files, nil
}

// If the two differed, a fixture could fail on old code and pass on new with nothing fixed.
func TestAFixtureGetsTheSameCodeFromACommitAsFromItsCheckout(t *testing.T) {
	g, library := newRepo(t), gittest.New(t)
	library.Write("c.txt", "in a submodule\n")
	library.Commit("one")
	g.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Dir, "sub")
	g.Write(".gitattributes", "dos.txt eol=crlf\n")
	g.Write("dos.txt", "converted\r\n")
	if err := errors.Join(os.Symlink("sub/c.txt", filepath.Join(g.Dir, "link.txt")), os.Symlink("/nowhere", filepath.Join(g.Dir, "out.txt"))); err != nil {
		t.Skip(err)
	}
	g.Commit("two")
	want := map[string]string{"a.sh": "true\n", "lib/b.txt": "b\n", "dos.txt": "converted\r\n", "sub/c.txt": "in a submodule\n", "link.txt": "in a submodule\n"}
	for _, at := range []string{"", "HEAD"} {
		if got, err := codeAt(t, g.Dir, at); !maps.Equal(got, want) {
			t.Errorf("at %q: got %q, %v", at, got, err)
		}
	}
	if s := fixtureSource(t, g.Dir, "HEAD"); s.Overlay != nil || digests(s) != digests(fixtureSource(t, g.Dir, "")) {
		t.Errorf("HEAD and its checkout have other sources: %+v", s)
	}
}

func TestACommitIsRefusedOnlyIfTheFixtureNeedsWhatWasNeverFetched(t *testing.T) {
	g, library := newRepo(t), gittest.New(t)
	library.Write("c.sh", "true\n")
	library.Commit("one")
	g.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Dir, "sub")
	g.Write("big.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat("0", 64)+"\nsize 1\n")
	g.Write(".gitattributes", "big.bin filter=lfs\n")
	g.Commit("two")
	clone := g.Clone()
	for needs, want := range map[string]string{
		"file: a.sh\ninputs: [lib]": "", "file: a.sh\ninputs: [big.bin]": "LFS has not fetched big.bin",
		"file: a.sh\ninputs: ['*/c.sh']": "of the submodule sub", "file: sub/c.sh": "of the submodule sub",
	} {
		clone.Write("fixtures/f.yaml", needs+"\nmode: command\ncommand: [sh, '{file}']\nassertions: [{name: a, expected: {exit: 0}}]\n")
		_, err := codeAt(t, clone.Dir, "HEAD")
		if want == "" && err != nil || want != "" && (!errors.Is(err, source.ErrCannotBuild) || !strings.Contains(err.Error(), want)) {
			t.Errorf("with %q: got %v, want %q", needs, err, want)
		}
	}
}

func TestMountedFilesAreSource(t *testing.T) {
	g := newRepo(t)
	g.Write("p/asrun.yaml", "exec: {read: [data, notes, ../lib], write: [out]}")
	for _, name := range []string{"p/data/d", "p/out/o", "p/notes/n.md"} {
		g.Write(name, "b\n")
	}
	g.Commit("two")
	dir := filepath.Join(g.Dir, "p")
	g.Write("a.sh", "outside the project, and not let in")
	wantChanges(t, "a subfolder", frozenCopy(t, dir, nil).Source)
	for _, name := range []string{"data/d", "../lib/b.txt", "out/o", "notes/n.md"} {
		frozen := frozenCopy(t, dir, nil)
		g.Write("p/"+name, "edited")
		wantChanges(t, "before the run", frozenCopy(t, dir, nil).Source, name)
		evidencetest.Must(0, frozen.Recheck(t.Context(), []string{filepath.Join(dir, "out")}))
		if frozen.Source.Commit.Dirty != (name != "out/o") {
			t.Errorf("with %s edited during the run, the changes are %q", name, frozen.Source.All())
		}
		g.Write("p/"+name, "b\n")
	}
}

func TestTestFilesAndLockFiles(t *testing.T) {
	for command, want := range map[string][]string{
		"go test": {"a_test.go", "pkg/testdata/x", "internal/gittest/g.go"},
		"pytest":  {"test_a.py", "src/conftest.py", "tests/util.py", "pytest.ini", "pyproject.toml"},
		"vitest":  {"src/a.test.ts", "src/__snapshots__/a.snap", "vitest.config.ts", "vitest.setup.js", "package.json"},
		"make":    {"a_test.go", "src/test/java/A.java", "spec/a_spec.rb", "t/a.t", "test.sh", "Makefile"},
	} {
		g := newRepo(t)
		for _, name := range slices.Concat(want, []string{"src/latest.py", "src/main.go", "src/index.ts", "web/yarn.lock"}) {
			g.Write(name, "")
		}
		header, tests, _ := frozenCopy(t, g.Dir, nil, strings.Fields(command)...).Source.Header(openProject(g.Dir).Redactor.Text)
		got := []string{}
		for _, f := range tests {
			got = append(got, f.Path)
		}
		if want = slices.Sorted(slices.Values(append(want, "fixtures/f.yaml"))); !slices.Equal(got, want) || len(header.Patterns) == 0 {
			t.Errorf("%s: the test files are %q, want %q", command, got, want)
		}
		if len(header.LockFiles) != 1 || header.LockFiles[0].Path != "web/yarn.lock" {
			t.Errorf("%s: the lock files are %v", command, header.LockFiles)
		}
	}
}

func TestNamesAreRedactedAndStillGiveTheDigest(t *testing.T) {
	const secret = "hunter2hunter2hunter2"
	t.Setenv("SERVICE_TOKEN", secret)
	g := newRepo(t)
	g.Write("asrun.yaml", "exec: {read: [tests]}")
	g.Write("tests/"+secret, "1")
	g.Commit("two")
	g.Write("tests/"+secret, "2")
	_ = os.WriteFile(filepath.Join(g.Dir, "tests/\xff"), nil, 0o644) // not every disk takes the name
	draft := &evidence.Draft{Run: evidence.Run{Origin: evidence.OriginObserved}}
	sealed := evidencetest.Must(record.Seal(openProject(g.Dir), draft, record.Recording{DefaultSuite: "s", Source: frozenCopy(t, g.Dir, nil).Source}))
	if strings.Contains(string(sealed.Header), secret) || len(sealed.Run.Source.Changed) != 1 {
		t.Errorf("the header is %s", sealed.Header)
	}
	for _, f := range evidencetest.Must(evidence.ReadTestFiles(packedBlobs{blobs: sealed.Blobs}, sealed.Run)) {
		if strings.Contains(f.Path, secret) {
			t.Errorf("a test file is named %s", f.Path)
		}
	}
}

type packedBlobs struct {
	evidence.Source
	blobs []evidence.Packed
}

func (p packedBlobs) Open(b evidence.Blob) (io.Reader, error) {
	return p.blobs[slices.IndexFunc(p.blobs, func(packed evidence.Packed) bool { return packed.Blob == b })].Open()
}

func TestInstalledCopies(t *testing.T) {
	const packages = ".venv/lib/python3.12/site-packages/"
	t.Setenv("VIRTUAL_ENV", "")
	elsewhere := gittest.At(t, t.TempDir())
	elsewhere.Write("shop/__init__.py", "")
	for name, c := range map[string]struct {
		file, content, command string
		installed              bool
	}{
		"a copy":                 {packages + "shop/__init__.py", "", "pytest", true},
		"a copy behind the tree": {packages + "shop/__init__.py", "", "env PYTHONPATH=src pytest", false},
		"another package":        {packages + "other/__init__.py", "", "pytest", false},
		"editable, here":         {packages + "shop.pth", "HERE/src\n", "pytest", false},
		"editable, elsewhere":    {packages + "shop.pth", elsewhere.Dir + "\n", "pytest", true},
		"mapped, here":           {packages + "__editable___shop_finder.py", "MAPPING = {'shop': 'HERE/src/shop'}", "pytest", false},
		"mapped, elsewhere":      {packages + "__editable___shop_finder.py", "MAPPING = {'shop': '" + elsewhere.Dir + "/shop'}", "pytest", true},
		"a copy in node_modules": {"node_modules/shop/index.js", "", "jest", true},
		"another one, for Node":  {"node_modules/other/index.js", "", "jest", false},
	} {
		g := newRepo(t)
		g.Write(".gitignore", ".venv\nnode_modules\n")
		g.Write(".venv/pyvenv.cfg", "")
		g.Write("src/shop/__init__.py", "")
		g.Write("package.json", `{"name": "shop"}`)
		g.Write(c.file, strings.ReplaceAll(c.content, "HERE", g.Dir))
		if got := frozenCopy(t, g.Dir, nil, strings.Fields(c.command)...).Source.Installed; slices.Equal(got, []string{"shop"}) != c.installed {
			t.Errorf("%s: installed is %q", name, got)
		}
	}
}

func TestAnInstalledCopyBehindAScript(t *testing.T) {
	t.Setenv("VIRTUAL_ENV", "")
	g, python := newRepo(t), gittest.At(t, t.TempDir())
	g.Write("src/shop/__init__.py", "")
	python.Write("lib/python3.12/site-packages/shop/__init__.py", "")
	interpreter := python.Write("bin/python3.12", "")
	script := python.Write("scripts/pytest", "#!"+interpreter+"\n")
	evidencetest.Must(0, errors.Join(os.Chmod(interpreter, 0o755), os.Chmod(script, 0o755)))
	if got := frozenCopy(t, g.Dir, nil, script).Source.Installed; !slices.Equal(got, []string{"shop"}) {
		t.Errorf("installed is %q", got)
	}
}
