package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

const deploySecret = "plum-7-orchard"

func gzipText(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	evidencetest.Must(io.WriteString(w, text))
	evidencetest.Must(0, w.Close())
	return packed.String()
}

func zipText(text string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	evidencetest.Must(io.WriteString(evidencetest.Must(w.Create("a.txt")), text))
	evidencetest.Must(0, w.Close())
	return packed.String()
}

// storedForms returns text in each way that a tool may store it, by a file's name.
func storedForms(text string) map[string]string {
	packed := gzipText(text)
	forms := map[string]string{
		"plain": text, "gzip": packed, "gzip-twice": gzipText(packed), "zip": zipText(text),
		"gzip-truncated": packed[:len(packed)-6], "gzip-damaged": packed[:len(packed)-8] + "12345678",
	}
	for name, wide := range map[string]encoding.Encoding{
		"16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"32le": utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "32be": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	} {
		marked := evidencetest.Must(wide.NewEncoder().String("\uFEFF" + text))
		forms[name] = evidencetest.Must(wide.NewEncoder().String(text))
		forms[name+"-bom"], forms[name+"-cut"], forms[name+"-gzip"] = marked, marked[:len(marked)-1], gzipText(marked)
	}
	return forms
}

// revealsSecret looks through data as a determined reader of the site would.
func revealsSecret(data string) bool {
	if strings.Contains(strings.NewReplacer("\x00", "", `\u0000`, "").Replace(data), deploySecret) {
		return true
	}
	var inside []io.Reader
	if plain, err := gzip.NewReader(strings.NewReader(data)); err == nil {
		inside = append(inside, plain)
	}
	if archive, err := zip.NewReader(strings.NewReader(data), int64(len(data))); err == nil {
		for _, entry := range archive.File {
			inside = append(inside, evidencetest.Must(entry.Open()))
		}
	}
	return slices.ContainsFunc(inside, func(r io.Reader) bool {
		content, _ := io.ReadAll(r) // what comes before any damage can be read
		return revealsSecret(string(content))
	})
}

// secretWorkspace is a project that has text under data/ in every stored form.
func secretWorkspace(t *testing.T, text string) (w *workspace, names []string) {
	testenv.Program(t, "git")
	w = newWorkspace(t)
	w.env = append(w.env, "DEPLOY_TOKEN="+deploySecret)
	w.want(0, "git", "init", "-q")
	w.asrun("init", "--bare")
	forms := storedForms(text)
	for name, content := range forms {
		w.write("data/"+name, content)
	}
	return w, slices.Sorted(maps.Keys(forms))
}

func (w *workspace) publishesNoSecret() {
	w.t.Helper()
	w.asrun("publish")
	w.asrun("verify", "public")
	for _, name := range w.files("public") {
		if content := w.read("public/" + name); revealsSecret(content) {
			w.t.Errorf("%s reveals the secret", name)
		}
	}
}

// The padding makes the text worth compressing, and so hides it from a plain search.
var secretLog = "token " + deploySecret + " " + strings.Repeat("and so on ", 50)

func TestATruncatedReportIsPublishedWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	w, names := secretWorkspace(t, `<testsuite><testcase name="a"><system-out>`+secretLog)
	got := w.want(1, "asrun", "exec", "--sandbox", "none", "--report", "out/*", "--", "cp", "-R", "data", "out")
	if !strings.Contains(got.stderr, "the content of out/gzip-damaged was not kept") {
		t.Errorf("no warning in:\n%s", got.stderr)
	}
	if kept := decodeJSON[struct{ Header struct{ Attachments []any } }](t, w.asrun("show", "tests", "--json")).Header.Attachments; len(kept) != len(names) {
		t.Errorf("%d of %d reports are in the record", len(kept), len(names))
	}
	w.publishesNoSecret()
}

func TestStreamsArePublishedWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	w, _ := secretWorkspace(t, `<testsuite><testcase name="a"><system-out>`+secretLog)
	w.want(1, "asrun", "exec", "--sandbox", "none", "--", "sh", "-c", "cat data/16le-bom; cat data/16be data/32le data/32be-cut data/gzip >&2")
	w.publishesNoSecret()
}

func TestAttachmentsArePublishedWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	w, names := secretWorkspace(t, secretLog)
	w.write("junit.xml", `<testsuite><testcase name="a"><system-out>[[ATTACHMENT|data/`+strings.Join(names, "]] [[ATTACHMENT|data/")+`]]</system-out></testcase></testsuite>`)
	w.asrun("ingest", "junit.xml", "--suite", "unit")
	w.publishesNoSecret()
}

const fixtureWithData = `name: stored
mode: command
command: [sh, "{file}"]
file: check.sh
inputs: [data]
assertions: [{name: runs, expected: {stdout: "ok"}}]
`

func TestAFixturesInputsArePublishedWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	w, _ := secretWorkspace(t, secretLog)
	w.write("fixtures/stored.yaml", fixtureWithData)
	w.write("check.sh", "printf ok")
	w.asrun("run", "--sandbox", "none")
	w.publishesNoSecret()
}

func TestAFixturesInputsWithoutSecretsAreReplayedAsTheyWere(t *testing.T) {
	t.Parallel()
	w, _ := secretWorkspace(t, "nothing to hide")
	w.want(0, "rm", "data/gzip-damaged", "data/gzip-truncated")
	sum := w.want(0, "sh", "-c", "cat data/* | cksum").stdout
	w.write("fixtures/stored.yaml", fixtureWithData)
	w.write("check.sh", `[ "$(cat data/* | cksum)" = "`+strings.TrimSpace(sum)+`" ] && printf ok`)
	w.asrun("run", "--sandbox", "none")
	w.want(0, "rm", "-r", "data")
	w.asrun("replay", "stored", "--sandbox", "none")
}

func TestSecretsStayOutOfNamesAndOfWhatRunPrints(t *testing.T) {
	t.Parallel()
	w, _ := secretWorkspace(t, "")
	w.write("fixtures/stored.yaml", strings.Replace(fixtureWithData, "inputs: [data]\n", "", 1))
	w.write("check.sh", "echo "+deploySecret+"; echo "+deploySecret+" >&2")
	w.write("junit.xml", `<testsuite><testcase name="a"/></testsuite>`)
	for _, c := range []struct {
		code int
		args []string
	}{
		{1, []string{"run", "--sandbox", "none", "--label", "on-" + deploySecret}},
		{0, []string{"ingest", "junit.xml", "--suite", "of-" + deploySecret, "--label", deploySecret}},
		{2, []string{"run", "--sandbox", "none", "--label", "@" + deploySecret}},
		{2, []string{"exec", "--sandbox", "none", "--suite", "a/" + deploySecret, "--", "true"}},
	} {
		got := w.want(c.code, "asrun", c.args...)
		if revealsSecret(got.stdout+got.stderr) || !strings.Contains(got.stderr, "a secret was taken out of the name") {
			t.Errorf("%v printed:\n%s%s", c.args, got.stdout, got.stderr)
		}
	}
	w.publishesNoSecret()
}

func TestAnAllowedTextIsKeptUnlessItIsInTheEnvironment(t *testing.T) {
	t.Parallel()
	w, _ := secretWorkspace(t, "")
	const example = "https://me:pass@example.com"
	w.write("asrun.yaml", w.read("asrun.yaml")+"\nredact:\n  patterns: ['acct-[0-9]+']\n  allow: ['"+example+"', "+deploySecret+"]\n")
	w.write("junit.xml", `<testsuite><testcase name="`+example+` acct-1 `+deploySecret+`"/></testsuite>`)
	w.asrun("ingest", "junit.xml", "--suite", "unit")
	if shown := w.asrun("show", "unit"); !strings.Contains(shown, example+" [redacted] [redacted]") {
		t.Errorf("got:\n%s", shown)
	}
}
