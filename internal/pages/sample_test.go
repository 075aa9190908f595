package pages_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/site"
)

// markup would run a script or add an element if any page failed to escape it.
const markup = `<img id=injected src=x onerror=alert(1)>"'></pre></title><script>alert(1)</script>`

// secret is in the names, code and output of the sample's withheld runs.
const secret = "embargoed"

// A sample is a log with something of all that pages can show.
type sample struct {
	*evidencetest.Log
	original, candidate, rich, large, broken, withheld, job *evidence.Run
	nightly                                                 []*evidence.Run
}

func richAssertions() []*evidence.Assertion {
	order := `{"id":7,"lines":[{"sku":"A-100","net":1250,"tax":%d},{"sku":"B-7","net":400,"tax":76}],"currency":"EUR","state":"paid"}`
	hostile := evidencetest.Judged(markup, evidence.StringValue(markup), evidence.StringValue(markup+"!"))
	hostile.Path, hostile.File, hostile.Args, hostile.Error = []string{markup}, markup, evidence.StringValue(markup), markup
	hostile.Stdout, hostile.Stdin, hostile.Attachments = new(markup), new(markup), []string{markup + ".html", "shot.png", "lost.zip"}
	colours := sitetest.Reported("colours", evidence.StatusFailed)
	colours.Stdout = new("\x1b[31mred\x1b[32mgreen\x1b[33myellow\x1b[34mblue\x1b[35mmagenta\x1b[36mcyan\x1b[0;2mdim\x1b[0;41;37m FAIL \x1b[0m\x00\n")
	colours.Stderr, colours.Altered = new("token=[redacted]\n[… cut short …]\nend"), map[string]evidence.Alteration{"stderr": {Redacted: 1, CutFrom: 3 << 20}}
	colours.MoreFailures = []evidence.Failure{{Error: "and then\n" + strings.Repeat("\tat frame (file.js:1)\n", 9)}}
	retried := sitetest.Reported("retried", evidence.StatusPassed)
	retried.CheckCount, retried.Checks = new(25), []evidence.Check{
		{Line: 12, Expected: "42", Actual: "42", Passed: true},
		{File: "helper.py", Line: 3, Expected: `"(1,)"`, Actual: evidence.StringValue(markup), Printed: true},
	}
	retried.Attempts = []evidence.Attempt{{Status: evidence.StatusFailed, Error: "first try " + markup}}
	skipped := sitetest.Reported("skipped", evidence.StatusSkipped)
	skipped.SkipReason = "needs a network"
	loud := sitetest.Reported(strings.Repeat("unbroken", 40), evidence.StatusFailed)
	loud.Stdout = new(strings.Repeat("0123456789abcdef", 1<<16))
	return []*evidence.Assertion{
		retried, skipped, hostile, colours, loud,
		evidencetest.Judged("order", evidence.Value(fmt.Sprintf(order, 238)), evidence.Value(fmt.Sprintf(order, 237))),
		evidencetest.Judged("receipt", evidence.StringValue("Ada Co\nTotal: 19 EUR\nThanks\n"), evidence.StringValue("Ada Co \nTotal: 19\u00a0EUR\nThanks\n")),
	}
}

func addRich(log *evidencetest.Log) *evidence.Run {
	commit := sitetest.CommitAt(2)
	commit.Subject, commit.Branch, commit.Dirty = markup, markup, true
	d := evidencetest.Draft(evidence.Run{
		Series: evidence.Series{Suite: "<b id=injected>", Label: markup}, Origin: evidence.OriginObserved, Commit: commit, Command: []string{"sh", markup},
		CI: &evidence.CI{JobURL: "javascript:alert(1)"}, Model: &evidence.Model{Name: markup, StandIn: true},
		Environment: evidence.Environment{Runtime: markup, Sandbox: &evidence.Sandbox{Kind: "none", LocalImage: true}},
	}, richAssertions()...)
	evidencetest.Must(0, d.AddOutput(&evidence.Output{Path: []string{markup}, Stdout: new(markup)}))
	d.Run.Attachments = []evidence.File{sitetest.Keep(d, markup+".html", []byte(markup)), sitetest.Keep(d, "shot.png", sitetest.Pixel)}
	d.Run.Reports = []evidence.Report{{File: sitetest.Keep(d, "report.xml", []byte("<testsuite/>")), Format: "junit"}}
	return log.Record(d)
}

func newSample(t testing.TB) *sample {
	t.Helper()
	s := &sample{Log: evidencetest.New(t)}
	s.original, s.candidate = sitetest.AddStarter(s.Log)
	s.rich = addRich(s.Log)
	status := map[bool]evidence.Status{true: evidence.StatusFailed, false: evidence.StatusPassed}
	for i, commit := range []int{3, 4, 4, 5, 6} {
		s.nightly = append(s.nightly, s.Add(
			evidence.Run{Series: evidence.Series{Suite: "nightly"}, Commit: sitetest.CommitAt(commit), DurationMs: new(900 + 80*float64(i))},
			sitetest.Reported("steady", evidence.StatusPassed), sitetest.Reported("breaks", status[commit >= 5]), sitetest.Reported("wobbles", status[i == 1])))
	}
	s.large = s.Add(evidence.Run{Series: evidence.Series{Suite: "large"}, Commit: sitetest.CommitAt(6)}, suiteOf(620, 0)...)
	s.broken = s.Add(evidence.Run{Series: evidence.Series{Suite: "broken"}, Problems: []string{markup}}, sitetest.Reported("only", evidence.StatusPassed))
	s.Add(evidence.Run{Series: evidence.Series{Suite: "empty"}})
	s.job = addBugBash(s.Log)
	commit := sitetest.CommitAt(7)
	commit.Subject, commit.Branch = secret, secret
	hidden := sitetest.Reported(secret, evidence.StatusFailed)
	hidden.Stdout = new(secret)
	s.Add(evidence.Run{Series: evidence.Series{Suite: secret}, Private: true, Commit: commit}, hidden)
	s.withheld = s.Add(evidence.Run{Series: evidence.Series{Suite: "nightly"}, Private: true, Commit: commit}, hidden)
	return s
}

func (s *sample) notes() fstest.MapFS {
	tour := sitetest.NoteOf(fmt.Sprintf(`~~~evidence
suite: user-id
~~~

## What happened

It broke[^1] at `+"`%s`"+`, in [this file](commit:%[1]s:src/user.js#L3). See [the other note](other.md), [above](#what-happened), and https://example.com/.

![A pixel](img/pixel.png) ![Elsewhere](https://example.com/tracker.png)

%s

[one](javascript:alert(1)) [two](javascript&#58;alert(1)) <javascript:alert(1)> [three](data:text/html,x) ![four](javascript:alert(1))

| Left | Right |
|:--|--:|
| ~~old~~ | %s |

- [x] done
- [ ] not done

~~~js
const id = user?.id ?? null; // "%[2]s"
~~~

~~~evidence
compare: [%[4]s, %[5]s]
~~~

~~~evidence
runs: [%[6]s, large, broken]
~~~

~~~claims
- {say: The bug is real., run: user-id/original, assertion: missing user, status: failed, error: TypeError}
- {say: It is fixed., fixed: [user-id/original, user-id/candidate]}
- {say: <i id=injected>Callers cope.</i>, untested: true}
~~~

[^1]: On a Friday.
`, sitetest.CommitID(1)[:7], markup, strings.Repeat("wide ", 60), s.nightly[0].ID, s.nightly[4].ID, s.rich.ID))
	other := &fstest.MapFile{Data: fmt.Appendf(nil, "---\ntitle: %s\nsummary: %[1]s\ndate: 2027-03-01\n---\nText.\n", evidence.StringValue(markup))}
	return fstest.MapFS{"tour.md": tour, "other.md": other, "img/pixel.png": {Data: sitetest.Pixel}}
}

// pages is a rendered site, by path.
type pages map[string][]byte

func render(t testing.TB, a *archive.Archive) pages {
	t.Helper()
	var mu sync.Mutex
	all := pages{}
	err := site.Render(a, func(path string, data []byte) error {
		mu.Lock()
		defer mu.Unlock()
		if _, repeated := all[path]; repeated || strings.Trim(path, "abcdefghijklmnopqrstuvwxyz0123456789-_./") != "" {
			return fmt.Errorf("%q is emitted twice, or is no safe path", path)
		}
		all[path] = bytes.Clone(data)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// publish returns the sample's archive, the files of its evidence folder, and its pages.
func (s *sample) publish(t testing.TB) (*archive.Archive, *archive.Memory, pages) {
	t.Helper()
	notes, err := sitetest.Resolve(s.Log, s.notes())
	if err != nil {
		t.Fatal(err)
	}
	a, files := s.Archive(archive.Contents{Notes: notes, Settings: evidence.Settings{Title: "Shop " + markup, URL: "https://example.com/evidence", CSS: "h1 { color: inherit }"}})
	if err := site.Check(a); err != nil {
		t.Fatal(err)
	}
	return a, files, render(t, a)
}

// want fails unless the page at path holds each of the texts.
func (p pages) want(t *testing.T, path string, texts ...string) {
	t.Helper()
	if p[path] == nil {
		t.Fatalf("there is no %s", path)
	}
	for _, text := range texts {
		if !bytes.Contains(p[path], []byte(text)) {
			t.Errorf("%s lacks %q", path, text)
		}
	}
}

func runPath(r *evidence.Run) string    { return "runs/" + r.ID + ".html" }
func seriesPath(r *evidence.Run) string { return "tests/" + r.Hash()[:32] + ".html" }

func historyPath(r *evidence.Run, a *evidence.Assertion) string {
	return "tests/" + r.Hash()[:32] + "." + a.Key().String() + ".html"
}

func comparePath(a, b *evidence.Run) string {
	return "compare/" + a.ID[:32] + "-" + b.ID[:32] + ".html"
}
