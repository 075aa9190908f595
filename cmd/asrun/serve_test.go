package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/browsertest"
)

const draftNote = "---\ntitle: Work in hand\ndate: 2027-03-12\ndraft: true\n---\n```evidence\nruns: [cart]\n```\n```claims\n- {say: It passes., run: cart, verdict: passed}\n```\n"

// serving starts `asrun serve` on a project with a draft and no key, and returns its address.
func serving(t *testing.T) (*workspace, string) {
	w := newWorkspace(t)
	w.asrun("init", "--bare")
	w.write("pass.tap", "1..1\nok 1 adds\n")
	w.write("fail.tap", "1..1\nnot ok 1 adds\n")
	w.asrun("ingest", "pass.tap", "--suite", "cart")
	w.write("notes/draft.md", draftNote)
	return w, w.serve()
}

// serve starts `asrun serve` with no key, until the test ends, and returns its address.
func (w *workspace) serve(args ...string) string {
	t := w.t
	cmd := w.command("asrun", append([]string{"serve", "--port", "0", "--json"}, args...)...)
	cmd.Env = append(cmd.Env[:len(cmd.Env):len(cmd.Env)], "ASRUN_KEY="+w.path("no-such-key"))
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
			t.Errorf("after Ctrl-C: %v", cmd.ProcessState)
		}
	})
	var started struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&started); err != nil || !strings.HasPrefix(started.URL, "http://127.0.0.1:") {
		t.Fatalf("it serves on %q: %v", started.URL, err)
	}
	return started.URL
}

func TestServe(t *testing.T) {
	t.Parallel()
	w, address := serving(t)
	get := func(host, path string, status int, words string) string {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address+path, nil)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		if response.StatusCode != status || !strings.Contains(string(body), words) {
			t.Errorf("%s: status %d, want %d and %q in:\n%s", path, response.StatusCode, status, words, body)
		}
		return string(body)
	}
	get("", "", 200, "Work in hand")
	get("localhost:8780", "notes/draft.html", 200, "Draft")
	get("rebound.example", "notes/draft.html", 403, "only to localhost")
	get("localhost.example:80", "notes/draft.html", 403, "only to localhost")
	get("", "../asrun.yaml", 404, "No such page")
	get("", ".asrun/build", 200, get("", ".asrun/build", 200, "")) // reading changes nothing

	config := w.read("asrun.yaml")
	w.write("asrun.yaml", config+"\n<b>: 1\n")
	get("", "", 500, "unknown key &#34;&lt;b&gt;&#34;")
	w.write("asrun.yaml", config)
	get("", "", 200, "Work in hand")
	w.asrun("ingest", "fail.tap", "--suite", "cart")
	get("", "notes/draft.html", 500, "notes/draft.md:10: the claim")
	if _, err := os.Stat(w.path("public")); err == nil {
		t.Error("serve wrote a site")
	}
}

func TestServeReloadsThePage(t *testing.T) {
	t.Parallel()
	tab := browsertest.New(t)
	w, address := serving(t)
	tab.Open(address + "notes/draft.html")
	w.write("notes/draft.md", strings.Replace(draftNote, "verdict: passed", "verdict: failed", 1))
	tab.Await(`document.body.innerText.includes("has the verdict passed, not failed")`)
	w.write("notes/draft.md", draftNote+"\nMended at last.\n")
	tab.Await(`document.body.innerText.includes("Mended at last.")`)
}
