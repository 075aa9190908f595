package main

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

// Each folder under testdata/released holds what one release made. It is never
// changed: when a format or the renderer gets a new version, add a folder with
//
//	go test ./cmd/asrun -run TestReleased -release NAME
//
// The key in it signs nothing else.
var release = flag.String("release", "", "add this folder to testdata/released")

func TestReleasedEvidenceOpensExtendsAndVerifies(t *testing.T) {
	t.Parallel()
	if *release != "" {
		makeRelease(t, filepath.Join("testdata", "released", *release))
	}
	folders := evidencetest.Must(filepath.Glob("testdata/released/*"))
	if len(folders) == 0 {
		t.Fatal("no released evidence")
	}
	for _, folder := range folders {
		for _, from := range []string{"ledger.db", "backup.evidence", "public"} {
			t.Run(filepath.Base(folder)+"/"+from, func(t *testing.T) { carryOn(t, folder, from) })
		}
	}
}

// carryOn starts a ledger from one of a release's three forms.
func carryOn(t *testing.T, folder, from string) {
	w := newWorkspace(t)
	evidencetest.Must(0, os.CopyFS(w.dir, os.DirFS(folder)))
	w.env = append(w.env, "ASRUN_KEY="+w.path("test.key"))
	if from == "ledger.db" {
		w.write(".asrun/ledger.db", w.read(from))
	} else {
		w.asrun("verify", from, "--key", "first.pub")
		w.asrun("restore", from)
	}
	w.asrun("verify", "--since", "seen.json")
	answers := map[string][]string{"show.json": {"show", "user-id/original", "--json"}, "log.json": {"log", "--json"}}
	if from == "public" {
		delete(answers, "log.json") // a site lacks what it withholds
	}
	for file, args := range answers {
		if now := w.asrun(args...); !keeps(decodeJSON[any](t, w.read(file)), decodeJSON[any](t, now)) {
			t.Errorf("%s no longer says all that %s does:\n%s", args[0], file, now)
		}
	}
	pages := w.files("public")
	w.asrun("replay", "user-id/original", "--sandbox", "none")
	w.asrun("run", "--sandbox", "none")
	w.asrun("publish")
	if v := decodeJSON[verification](t, w.asrun("verify", "public", "--since", "seen.json", "--strict", "--json")); v.Since.Added != 3 || len(v.Since.Withdrawn) > 0 {
		t.Errorf("after three more runs: %+v", v)
	}
	for _, page := range pages {
		if _, err := os.Stat(w.path("public/" + page)); err != nil && !strings.HasPrefix(page, "assets/") {
			t.Errorf("the address %s is gone", page)
		}
	}
}

// keeps reports whether now has every field of before, with the same value.
func keeps(before, now any) bool {
	switch before := before.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range before {
			if field, ok := fields[key]; !ok || !keeps(value, field) {
				return false
			}
		}
		return true
	case []any:
		items, _ := now.([]any)
		for i, item := range before {
			if len(items) != len(before) || !keeps(item, items[i]) {
				return false
			}
		}
		return true
	default:
		return reflect.DeepEqual(before, now)
	}
}

// makeRelease records judged, imported, private, pruned and large runs, on
// both sides of a rotation.
func makeRelease(t *testing.T, folder string) {
	w, _ := publishedStarter(t)
	w.write("first.pub", w.read("asrun.pub"))
	key := decodeJSON[map[string]keyJSON](t, w.asrun("key", "rotate", "--json"))["to"].Key
	w.env = append(w.env, "ASRUN_KEY="+key)
	w.write("asrun.yaml", "signers: [asrun.pub]\nsite: {title: Released evidence}\n")
	w.write("junit.xml", `<testsuite name="unit"><testcase name="adds"><failure message="expected: &lt;4&gt; but was: &lt;5&gt;"/></testcase><testcase name="later"><skipped/></testcase></testsuite>`)
	for _, command := range []string{"init -q -b main", "remote add origin https://github.com/asrun-dev/asrun", "add -A", "commit -qm First"} {
		w.want(0, "git", strings.Fields(command)...)
	}
	w.asrun("ingest", "junit.xml", "--suite", "unit", "--label", "linux")
	w.asrun("ingest", "report.json", "--suite", "gone")
	w.asrun("prune", "gone")
	w.asrun("publish")
	w.asrun("export", "--out", "backup.evidence")
	w.asrun("verify", "public", "--save", "seen.json")
	w.write("log.json", w.asrun("log", "--json"))
	w.write("show.json", w.asrun("show", "user-id/original", "--json"))
	w.write("ledger.db", w.read(".asrun/ledger.db"))
	w.write("test.key", string(evidencetest.Must(os.ReadFile(key))))
	for _, name := range []string{".git", ".gitignore", ".asrun", "report.json", "large.json", "junit.xml"} {
		evidencetest.Must(0, os.RemoveAll(w.path(name)))
	}
	if _, err := os.Stat(filepath.Join(folder, "public", evidence.ManifestPath)); err == nil {
		t.Fatalf("%s is released already, and is never changed", folder)
	}
	evidencetest.Must(0, os.CopyFS(folder, os.DirFS(w.dir)))
}
