package pages_test

import (
	"bytes"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/dev/browsertest"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/ledger"
)

// A handedOn is an honest site whose key was rotated, and whose newest run a CI job signed.
type handedOn struct {
	old, now, ci                 ledger.Keeper
	byOld, byNow, withheld, byCI *evidence.Run
	files                        pages
}

func failingDraft(suite string) *evidence.Draft {
	return evidencetest.Draft(evidence.Run{Series: evidence.Series{Suite: suite}}, sitetest.Reported("total", evidence.StatusFailed))
}

func newHandedOn(t *testing.T) *handedOn {
	log := evidencetest.New(t)
	s := &handedOn{old: log.Keeper, now: evidencetest.Keeper("new"), ci: evidencetest.Keeper("job")}
	s.byOld = log.Record(failingDraft("first"))
	log.Record(failingDraft("second"))
	log.Record(failingDraft("third"))
	evidencetest.Must(0, log.Rotate(t.Context(), s.old, s.now, log.Now))
	log.Keeper = s.now
	s.byNow = log.Record(failingDraft("later"))
	s.withheld = log.Add(evidence.Run{Series: evidence.Series{Suite: "private"}, Private: true})
	record := evidencetest.Must(s.ci.Sign(evidencetest.Must(failingDraft("ci").Seal(log.Now))))
	evidencetest.Must(log.Append(t.Context(), s.now, evidencetest.Records(record)))
	s.byCI = record.Run

	a, _ := log.Archive(archive.Contents{})
	s.files = render(t, a)
	s.files[evidence.ManifestPath], s.files[evidence.ManifestBundlePath], _ = a.Manifest()
	for path := range evidencetest.Must(evidence.ParseManifest(s.files[evidence.ManifestPath])).Files {
		s.files[path] = evidencetest.Must(a.ReadFile(path))
	}
	return s
}

// signAs makes the manifest and the checkpoint fit the files, under k's key.
func (p pages) signAs(k ledger.Keeper) {
	m := evidencetest.Must(evidence.ParseManifest(p[evidence.ManifestPath]))
	m.LogKey = k.Signer.Public().PEM()
	leaves := bytes.Split(bytes.TrimSpace(p[evidence.EntryPath(0)]), []byte("\n"))
	origin := evidencetest.Must(attest.ParseCheckpoint(p[evidence.CheckpointPath])).Origin
	p[evidence.CheckpointPath] = evidencetest.Must(k.Signer.SignCheckpoint(attest.NewTree(origin, leaves).At(int64(len(leaves)))))
	p.signManifest(m, k)
}

func (p pages) signManifest(m *evidence.Manifest, k ledger.Keeper) {
	for path := range m.Files {
		m.Files[path] = evidence.BlobOf(p[path])
	}
	p[evidence.ManifestPath] = evidencetest.Must(evidence.EncodeIndented(m))
	p[evidence.ManifestBundlePath] = evidencetest.Must(k.Signer.SignManifest(p[evidence.ManifestPath]))
}

func (p pages) editVerdict(run *evidence.Run) {
	p[evidence.RunPath(run.ID)] = bytes.Replace(p[evidence.RunPath(run.ID)], []byte(`"failed",`), []byte(`"passed",`), 1)
}

func (p pages) moveRun(from, to *evidence.Run) {
	p[evidence.RunPath(to.ID)], p[evidence.BundlePath(to.ID)] = p[evidence.RunPath(from.ID)], p[evidence.BundlePath(from.ID)]
}

// trustedBy is what asrun verify makes of the evidence with k's key.
func (p pages) trustedBy(t *testing.T, k ledger.Keeper) bool {
	files := new(archive.Memory)
	for path, data := range p {
		evidencetest.Must(0, files.Put(path, data))
	}
	a, err := archive.Open(files)
	return err == nil && evidencetest.Must(audit.Check(t.Context(), a, audit.Options{Trusted: []*attest.PublicKey{k.Signer.Public()}})).Trusted
}

func TestBrowserChecksARunAsVerifyDoes(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	s, tab, stranger := newHandedOn(t), browsertest.New(t), evidencetest.Keeper("stranger")
	var served atomic.Pointer[pages]
	var onCheckpoint atomic.Pointer[func(http.ResponseWriter)]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path[1:]
		if hook := onCheckpoint.Load(); path == evidence.CheckpointPath && hook != nil {
			(*hook)(w)
		}
		data, found := (*served.Load())[path]
		if !found {
			http.NotFound(w, r)
			return
		}
		// Each forgery is checked by a browser that has been allowed to keep the honest files.
		w.Header().Set("Cache-Control", "max-age=600")
		w.Header().Set("Content-Type", map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css"}[filepath.Ext(path)])
		_, _ = w.Write(data) // the browser may have moved on
	}))
	defer server.Close()
	served.Store(&s.files)
	const said = `(({className, value}) => value && className + ": " + value)(document.querySelector("output"))`
	ask := func(run *evidence.Run, k ledger.Keeper) {
		tab.Open(server.URL + "/verify.html?run=" + run.ID)
		tab.Eval(fmt.Sprintf(`document.querySelector("textarea").value = %q; document.querySelector(".checker button").click(); ""`, k.Signer.Public().PEM()))
	}
	want := func(name, tone, text string) {
		t.Helper()
		tab.Await(said)
		if got := tab.Eval(said); !strings.HasPrefix(got, "alert "+tone+":") || !strings.Contains(got, text) {
			t.Errorf("%s: got %q, want %s and %q", name, got, tone, text)
		}
	}
	entries := evidence.EntryPath(0)
	for _, c := range []struct {
		name       string
		run        *evidence.Run
		key        ledger.Keeper
		forge      func(pages)
		tone, text string
	}{
		{"the log's key", s.byNow, s.now, nil, "pass", "Signed by the key that you gave"},
		{"a CI signer", s.byCI, s.now, nil, "pass", "vouches for"},
		{"a run before the rotation", s.byOld, s.now, nil, "pass", "vouches for"},
		{"the key before the rotation", s.byCI, s.old, nil, "pass", "handed the log on"},
		{"the CI signer's key", s.byCI, s.ci, nil, "warn", "log unconfirmed"},
		{"that key and another's run", s.byNow, s.ci, nil, "warn", "did not sign this run"},
		{"a withheld run", s.withheld, s.now, nil, "warn", "only the run’s receipt"},
		{"a stranger's key", s.byNow, stranger, nil, "fail", "Not signed by"},
		{"no such run", &evidence.Run{ID: evidence.Digest([]byte("other"))}, s.now, nil, "fail", "no such run"},
		{"an edited run", s.byNow, s.now, func(p pages) { p.editVerdict(s.byNow) }, "fail", "run.json was changed"},
		{"a missing run", s.byNow, s.now, func(p pages) { delete(p, evidence.RunPath(s.byNow.ID)) }, "fail", "is missing"},
		{"a moved run", s.byNow, s.now, func(p pages) { p.moveRun(s.byCI, s.byNow); p.signAs(s.now) }, "fail", "not the run that the log names"},
		{"an edited manifest", s.byNow, s.now, func(p pages) { p[evidence.ManifestPath] = append(slices.Clone(p[evidence.ManifestPath]), ' ') }, "fail", "other content"},
		{"a broken manifest", s.byNow, s.now, func(p pages) { p[evidence.ManifestPath] = []byte("{") }, "fail", "malformed"},
		{"a manifest under a borrowed name", s.byNow, s.now, func(p pages) {
			hint := regexp.MustCompile(`"hint":"[^"]*"`)
			p[evidence.ManifestBundlePath] = hint.ReplaceAll(evidencetest.Must(stranger.Signer.SignManifest(p[evidence.ManifestPath])), hint.Find(p[evidence.ManifestBundlePath]))
		}, "fail", "manifest.json has a bad signature"},
		{"a log taken over", s.byNow, s.now, func(p pages) { p.signAs(stranger) }, "fail", "handed to another key"},
		{"a log taken back", s.byNow, s.now, func(p pages) { p.signAs(s.old) }, "fail", "handed to another key"},
		{"a run by the retired key", s.byNow, s.now, func(p pages) {
			p[evidence.BundlePath(s.byNow.ID)] = evidencetest.Must(s.old.Signer.SignRun(s.byNow))
			p.signAs(s.now)
		}, "fail", "retired"},
		{"a run by an unlisted key", s.byNow, s.now, func(p pages) {
			p[evidence.BundlePath(s.byNow.ID)] = evidencetest.Must(stranger.Signer.SignRun(s.byNow))
			p.signAs(s.now)
		}, "fail", "does not name"},
		{"a signature for another verdict", s.byNow, s.now, func(p pages) {
			other := *s.byNow
			other.Verdict = evidence.VerdictPassed
			p[evidence.BundlePath(other.ID)] = evidencetest.Must(s.now.Signer.SignRun(&other))
			p.signAs(s.now)
		}, "fail", "different verdicts"},
		{"a dropped entry", s.byNow, s.now, func(p pages) {
			_, p[entries], _ = bytes.Cut(p[entries], []byte("\n"))
			p.signManifest(evidencetest.Must(evidence.ParseManifest(p[evidence.ManifestPath])), s.now)
		}, "fail", "not those that its key signed"},
		{"a moved rotation", s.byNow, s.old, func(p pages) {
			_, p[entries], _ = bytes.Cut(p[entries], []byte("\n"))
			p.signAs(s.now)
		}, "fail", "rotation in entry 2 has a bad signature"},
		{"a rotation by a key that never kept the log", s.byNow, s.now, func(p pages) {
			head := evidencetest.Must(attest.ParseCheckpoint(p[evidence.CheckpointPath]))
			rotation := evidencetest.Must(attest.SignRotation(head, s.ci.Signer, stranger.Signer, s.byNow.RecordedAt))
			p[entries] = slices.Concat(p[entries], evidencetest.Must(rotation.Format()), []byte("\n"))
			p.signAs(stranger)
		}, "fail", "does not follow"},
	} {
		files := maps.Clone(s.files)
		if c.forge != nil {
			c.forge(files)
		}
		served.Store(&files)
		ask(c.run, c.key)
		want(c.name, c.tone, c.text)
		if onSite := s.files[evidence.RunPath(c.run.ID)] != nil; onSite && files.trustedBy(t, c.key) != (c.tone == "pass") {
			t.Errorf("%s: package audit disagrees", c.name)
		}
	}

	served.Store(&s.files)
	onCheckpoint.Store(new(func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) }))
	ask(s.byNow, s.now)
	want("a host that is down", "warn", "status 503")
	next := newHandedOn(t).files
	onCheckpoint.Store(new(func(http.ResponseWriter) { served.Store(&next) }))
	ask(s.byNow, s.now)
	want("a deploy", "warn", "changed during the check")

	// No answer outlives its question.
	served.Store(&s.files)
	onCheckpoint.Store(nil)
	ask(s.byNow, s.now)
	want("the honest site again", "pass", "")
	if got := tab.Eval(`dispatchEvent(new Event("pagehide")); ` + said); got != "" {
		t.Errorf("a page that was left still says %q", got)
	}
	got := tab.Eval(`new Promise((resolve) => {
		const output = document.querySelector("output"), key = document.querySelector("textarea"), button = document.querySelector(".checker button");
		const verify = crypto.subtle.verify.bind(crypto.subtle), answers = [];
		new MutationObserver(() => output.value && answers.push(output.className)).observe(output, {childList: true});
		let left = 5; // the manifest, the checkpoint, two for the rotation, and the run
		crypto.subtle.verify = (...args) => verify(...args).finally(() => --left || setTimeout(() => resolve(answers.join()), 500));
		button.click();
		key.dispatchEvent(new Event("input", {bubbles: true}));
	})`)
	if got != "" {
		t.Errorf("the key was changed during a check, which then answered %q", got)
	}
}

// printedCommands returns the block of a page that holds word.
func printedCommands(t *testing.T, page []byte, word string) string {
	for _, match := range regexp.MustCompile(`(?s)<pre[^>]*>(.*?)</pre>`).FindAllSubmatch(page, -1) {
		if block := html.UnescapeString(string(regexp.MustCompile(`<[^>]*>`).ReplaceAll(match[1], nil))); strings.Contains(block, word) {
			return block
		}
	}
	t.Fatalf("the page has no commands with %q", word)
	return ""
}

func TestPrintedCommandsFollowTheManifestToASigner(t *testing.T) {
	t.Parallel()
	s, stranger := newHandedOn(t), evidencetest.Keeper("stranger")
	for tool, word := range map[string]string{"openssl": "-signature", "cosign": "cosign verify-blob"} {
		t.Run(tool, func(t *testing.T) {
			testenv.Program(t, tool)
			testenv.Program(t, "jq")
			for name, forge := range map[string]func(pages){
				"honest": func(pages) {},
				"edited": func(p pages) { p.editVerdict(s.byCI) },
				"another run": func(p pages) {
					p.moveRun(s.byNow, s.byCI)
					p[evidence.BundlePath(s.byCI.ID)] = evidencetest.Must(s.ci.Signer.SignRun(s.byNow))
				},
				"another bundle": func(p pages) { p[evidence.BundlePath(s.byCI.ID)] = evidencetest.Must(s.ci.Signer.SignRun(s.byNow)) },
				"another signer": func(p pages) { p[evidence.BundlePath(s.byCI.ID)] = evidencetest.Must(stranger.Signer.SignRun(s.byCI)) },
				"another log":    func(p pages) { p.signAs(stranger) },
			} {
				files, dir := maps.Clone(s.files), t.TempDir()
				forge(files)
				files["../asrun.pub"], files["../tmp/keep"] = []byte(s.now.Signer.Public().PEM()), nil
				for path, data := range files {
					path = filepath.Join(dir, "site", path)
					evidencetest.Must(0, os.MkdirAll(filepath.Dir(path), 0o755))
					evidencetest.Must(0, os.WriteFile(path, data, 0o644))
				}
				list := func() []string { return evidencetest.Must(filepath.Glob(filepath.Join(dir, "*", "*"))) }
				before := list()
				cmd := exec.CommandContext(t.Context(), "sh", "-c", printedCommands(t, files["verify.html"], word))
				cmd.Dir, cmd.Env = filepath.Join(dir, "site"), append(os.Environ(), "TMPDIR="+filepath.Join(dir, "tmp"))
				out, err := cmd.CombinedOutput()
				if honest := name == "honest"; (err == nil) != honest || bytes.Contains(out, []byte("Verified OK")) != honest || len(out) == 0 {
					t.Errorf("%s: %v\n%s", name, err, out)
				}
				if after := list(); !slices.Equal(before, after) {
					t.Errorf("%s: the files are now %q", name, after)
				}
			}
		})
	}
}
