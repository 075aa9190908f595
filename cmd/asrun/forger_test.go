package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/site"
)

// A forger changes a published site, with or without the publisher's key.
type forger struct {
	*workspace
	key *attest.Signer
	// runs are the ids of the honest site's runs, by variant or else by suite.
	runs map[string]string
}

// publishedStarter records the starter between a private run and one that no
// note cites, and publishes them.
func publishedStarter(t *testing.T) (*workspace, map[string]string) {
	w := newWorkspace(t)
	w.env = append(w.env, "ASRUN_KEY="+filepath.Join(t.TempDir(), "key"))
	w.asrun("init", "--example", "sh")
	w.write("report.json", `{"asrunHarness": 1, "assertions": [{"name": "a", "expected": 1, "actual": 2}]}`)
	w.write("large.json", `{"asrunHarness": 1, "meta": "`+strings.Repeat("padding ", 40_000)+`", "assertions": [{"name": "b", "status": "passed"}]}`)
	w.asrun("ingest", "report.json", "--suite", "private", "--private")
	w.asrun("run", "--sandbox", "none")
	w.asrun("ingest", "large.json", "--suite", "large")
	w.asrun("publish")
	runs := map[string]string{}
	for _, run := range decodeJSON[runList[evidence.Summary]](t, w.asrun("log", "--json")).Runs {
		runs[strings.TrimPrefix(run.Series().String(), "user-id/")] = run.ID
	}
	return w, runs
}

func (w *workspace) signer() *attest.Signer {
	path := strings.TrimPrefix(w.env[len(w.env)-1], "ASRUN_KEY=")
	return evidencetest.Must(attest.ParseSigner(evidencetest.Must(os.ReadFile(path)), nil))
}

// newForger works on a copy of the site in honest.
func newForger(t *testing.T, honest *workspace, runs map[string]string) *forger {
	f := &forger{&workspace{t: t, dir: t.TempDir(), env: honest.env}, honest.signer(), runs}
	evidencetest.Must(0, os.CopyFS(f.dir, os.DirFS(honest.path("public"))))
	return f
}

func (f *forger) replace(name, old, text string) {
	f.t.Helper()
	before := f.read(name)
	if !strings.Contains(before, old) {
		f.t.Fatalf("%s does not hold %q", name, old)
	}
	f.write(name, strings.ReplaceAll(before, old, text))
}

func (f *forger) remove(name string)   { evidencetest.Must(0, os.RemoveAll(f.path(name))) }
func (f *forger) truncate(name string) { f.write(name, f.read(name)[:len(f.read(name))/2]) }

func (f *forger) swap(a, b string) {
	first, second := f.read(a), f.read(b)
	f.write(a, second)
	f.write(b, first)
}

func (w *workspace) files(dir string) []string {
	var names []string
	evidencetest.Must(0, fs.WalkDir(os.DirFS(w.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func (f *forger) header(name string) string { return evidence.RunPath(f.runs[name]) }
func (f *forger) bundle(name string) string { return evidence.BundlePath(f.runs[name]) }
func (f *forger) page(name string) string   { return "runs/" + f.runs[name] + ".html" }

func (f *forger) run(name string) *evidence.Run {
	return evidencetest.Must(evidence.ParseRun([]byte(f.read(f.header(name)))))
}

func (f *forger) blob(b evidence.Blob) string {
	return "evidence/blobs/" + filepath.Base(evidencetest.Must(filepath.Glob(f.path("evidence/blobs/" + b.Digest + ".*")))[0])
}

// relist makes the manifest list the files as they are now, and signs nothing.
func (f *forger) relist(edits ...func(*evidence.Manifest)) {
	var m evidence.Manifest
	evidencetest.Must(0, evidence.Decode([]byte(f.read(evidence.ManifestPath)), &m))
	clear(m.Files)
	for _, name := range f.files(".") {
		if !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "evidence/manifest.") {
			m.Files[name] = evidence.BlobOf([]byte(f.read(name)))
		}
	}
	for _, edit := range edits {
		edit(&m)
	}
	f.write(evidence.ManifestPath, string(evidencetest.Must(evidence.EncodeIndented(m))))
}

// resign is relist with a fresh signature.
func (f *forger) resign(edits ...func(*evidence.Manifest)) {
	f.relist(edits...)
	f.write(evidence.ManifestBundlePath, string(evidencetest.Must(f.key.SignManifest([]byte(f.read(evidence.ManifestPath))))))
}

// republish also draws the pages again, so that they match the forged evidence.
func (f *forger) republish(edits ...func(*evidence.Manifest)) {
	for _, name := range f.files(".") {
		if !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "evidence/") {
			f.remove(name)
		}
	}
	f.relist(edits...)
	a := evidencetest.Must(archive.OpenFolder(f.dir))
	defer a.Close()
	evidencetest.Must(0, site.Render(a, func(name string, data []byte) error {
		f.write(name, string(data))
		return nil
	}))
	f.resign()
}

func (f *forger) leaves() [][]byte {
	return bytes.Split([]byte(strings.TrimSuffix(f.read(evidence.EntryPath(0)), "\n")), []byte("\n"))
}

func (f *forger) tree(leaves [][]byte) attest.Checkpoint {
	origin := evidencetest.Must(attest.ParseCheckpoint([]byte(f.read(evidence.CheckpointPath)))).Origin
	return attest.NewTree(origin, leaves).At(int64(len(leaves)))
}

func (f *forger) setLeaves(leaves [][]byte) {
	f.write(evidence.EntryPath(0), string(bytes.Join(leaves, []byte("\n")))+"\n")
}

// setLog replaces the log, under a fresh checkpoint.
func (f *forger) setLog(leaves [][]byte) {
	f.setLeaves(leaves)
	f.write(evidence.CheckpointPath, string(evidencetest.Must(f.key.SignCheckpoint(f.tree(leaves)))))
}

// rewrite signs a new version of a run into its place in the log.
func (f *forger) rewrite(name string, edit func(r *evidence.Run, assertions string) string) {
	run := f.run(name)
	oldBlob := f.blob(run.Assertions)
	assertions := edit(run, f.read(oldBlob))
	f.remove(oldBlob)
	f.remove(filepath.Dir(f.header(name)))
	run.Assertions = evidence.BlobOf([]byte(assertions))
	f.write("evidence/blobs/"+run.Assertions.Digest+".txt", assertions)
	f.put(run)
}

// put signs a changed header, and puts it where the run with its old id was.
func (f *forger) put(run *evidence.Run) {
	old := run.ID
	header := evidencetest.Must(evidence.EncodeIndented(run))
	run.ID = evidence.Digest(header)
	f.write(evidence.RunPath(run.ID), string(header))
	f.write(evidence.BundlePath(run.ID), string(evidencetest.Must(f.key.SignRun(run))))
	const resolved = evidence.NotesDir + "resolved.json"
	if f.exists(resolved) {
		f.write(resolved, strings.ReplaceAll(f.read(resolved), old, run.ID))
	}
	leaves := f.leaves()
	leaves[slices.IndexFunc(leaves, func(leaf []byte) bool { return bytes.Contains(leaf, []byte(old)) })] = evidencetest.Must(run.Receipt().Format())
	f.setLog(leaves)
}

// rotate hands the log to next in an entry at index, which from signs as the old key.
func (f *forger) rotate(index int, from, next *attest.Signer, edit func(*evidence.Rotation)) {
	leaves := f.leaves()
	rotation := evidencetest.Must(attest.SignRotation(f.tree(leaves[:index]), from, next, f.run("large").RecordedAt))
	edit(&rotation)
	f.key = next
	f.setLog(slices.Insert(leaves, index, evidencetest.Must(rotation.Format())))
}

// keptBy makes a manifest name key as the log's.
func keptBy(key *attest.Signer) func(*evidence.Manifest) {
	return func(m *evidence.Manifest) {
		m.LogKey, m.Signers = key.Public().PEM(), append(m.Signers, evidence.Signer{Name: "publisher", Key: key.Public().PEM()})
	}
}
