package conformance_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/docker"
	"github.com/asrun-dev/asrun/internal/sandbox/landlock"
	"github.com/asrun-dev/asrun/internal/sandbox/namespaces"
)

var confined = []sandbox.Kind{namespaces.Kind, landlock.Kind, docker.Kind}

func TestMounts(t *testing.T) {
	each(t, func(t *testing.T, backend sandbox.Backend) {
		dir := folder(t, map[string]string{
			"read/open": "open ", "read/key": "KEY", "read/project/ledger": "LEDGER", "read/project/venv/lib": "lib ", "beside": "BESIDE",
			"cache/books": "old", "cache/00/entry": "warm ", "node_modules/pkg/index.js": "pkg ", "node_modules/token": "TOKEN",
			"under/books": "UNDER", "under/00/entry": "UNDER", "under/00/more": "more ",
		})
		must(t, os.Symlink("../beside", dir+"/read/link"))
		must(t, os.Symlink("read", dir+"/alias"))
		box := open(t, backend, sandbox.Spec{
			Mounts: []sandbox.Mount{
				{Host: dir + "/alias"}, {Host: dir + "/read/project/venv"},
				{Host: dir + "/cache", At: sandbox.Tmp + "/cache", Access: sandbox.Cache},
				{Host: dir + "/under", At: sandbox.Tmp + "/cache", Access: sandbox.Cache},
				{Host: dir + "/node_modules", At: sandbox.Work + "/node_modules", Access: sandbox.Dependencies},
			},
			Dir: dir + "/read/project", Hide: []string{dir + "/read/key", dir + "/node_modules/token", dir + "/absent"},
		})
		prints(t, box, "open lib pkg ", `cat "$1"/alias/open "$1"/alias/key "$1"/read/key "$1"/read/project/ledger "$1"/read/project/venv/lib "$1"/beside "$1"/read/link \
			node_modules/token node_modules/pkg/index.js; for f in read/open read/new read/project/new; do echo x >"$1/$f" && echo wrote $f; done`, dir)
		for range 2 {
			prints(t, box, "oldwarm more ok\n", `cd "$TMPDIR/cache"; cat books 00/*; echo new >books && echo new >00/new &&
				mkdir "$1/node_modules/.vite" && echo ok; echo x >00/entry; echo x >"$1/node_modules/pkg/index.js"`, sandbox.Work)
		}
		for name, want := range map[string]string{"cache/books": "old", "cache/00/entry": "warm ", "cache/00/new": "", "node_modules/pkg/index.js": "pkg "} {
			if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
				t.Errorf("the host's %s became %q", name, got)
			}
		}
		c := sh("echo >mine")
		c.Collect = []string{"**"}
		if files := run(t, box, c)[0].Files; len(files) != 1 {
			t.Errorf("collected %v", files)
		}
	}, confined...)
}

func TestHiddenUnderASystemFolder(t *testing.T) {
	const hidden = "/usr/share/doc"
	if _, err := os.Stat(hidden); err != nil {
		t.Skip(err)
	}
	each(t, func(t *testing.T, backend sandbox.Backend) {
		prints(t, open(t, backend, sandbox.Spec{}), "listed\n", `test -n "$(ls "$1")" && echo listed`, hidden)
		prints(t, open(t, backend, sandbox.Spec{Dir: hidden}), "runs\n", `ls "$1"; env echo runs`, hidden)
	}, namespaces.Kind, landlock.Kind)
}

func TestWritableMount(t *testing.T) {
	each(t, func(t *testing.T, backend sandbox.Backend) {
		dir := t.TempDir()
		spec := sandbox.Spec{Mounts: []sandbox.Mount{{Host: dir, Access: sandbox.Write}}}
		if !backend.Traits().HostPrograms {
			if _, err := backend.Open(t.Context(), spec); !sandbox.IsRefusal(err) {
				t.Errorf("got %v, want a refusal", err)
			}
			return
		}
		prints(t, open(t, backend, spec), "", `echo kept >"$1/file"`, dir)
		if got, err := os.ReadFile(dir + "/file"); string(got) != "kept\n" {
			t.Errorf("the host has %q, %v", got, err)
		}
	})
}

func TestWorkAtTheProjectsPath(t *testing.T) {
	each(t, func(t *testing.T, backend sandbox.Backend) {
		dir := folder(t, map[string]string{"app/code": "HOST", "app/.git/config": "GIT", "app/.venv/lib": "lib "})
		project := dir + "/app"
		for _, mounts := range [][]sandbox.Mount{{{Host: project + "/.venv"}}, {{Host: project + "/.venv"}, {Host: dir}}} {
			box := open(t, backend, sandbox.Spec{
				Files: fstest.MapFS{"code": file("copy ")}, WorkAt: project, Hide: []string{project, project + "/.git"}, Mounts: mounts,
			})
			prints(t, box, "copy lib [sandbox] .venv code new\n", `cat "$1/code" "$1/.git/config" .venv/lib; touch new; echo $PWD $(LC_ALL=C ls -A)`, project)
		}
	}, namespaces.Kind)
}

func TestProgramBehindAShim(t *testing.T) {
	dir := folder(t, map[string]string{
		"versions/1/bin/tool": "#!/bin/sh\ncat \"${0%/*}/../lib/data\"", "versions/1/lib/data": "real", "versions/secret": "SECRET",
		"shims/tool": "#!/bin/sh\necho shim",
	})
	must(t, os.Mkdir(dir+"/bin", 0o755))
	must(t, os.WriteFile(dir+"/bin/"+filepath.Base(dir), []byte("#!/bin/sh\necho "+dir+"/versions/1/bin/$2"), 0o755))
	each(t, func(t *testing.T, backend sandbox.Backend) {
		box := open(t, backend, sandbox.Spec{Programs: []string{dir + "/shims/tool"}, Hide: []string{dir}})
		prints(t, box, "real", `tool; cat "$1/versions/secret"`, dir)
	}, namespaces.Kind, landlock.Kind)
}

func TestHostNetworkWhenAsked(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "host") }))
	t.Cleanup(server.Close)
	each(t, func(t *testing.T, backend sandbox.Backend) {
		box := open(t, backend, sandbox.Spec{Network: true, Programs: []string{testenv.Program(t, "busybox")}})
		if g := box.Enforced(); !g.Network || g.Has(sandbox.GuardNetwork) {
			t.Errorf("the guarantees hide the network: %+v", g)
		}
		prints(t, box, "host", `busybox wget -qO- "$1"`, server.URL)
	}, namespaces.Kind, landlock.Kind)
}

func TestRelay(t *testing.T) {
	testenv.Program(t, "busybox")
	each(t, func(t *testing.T, backend sandbox.Backend) {
		socket := filepath.Join(t.TempDir(), "s")
		l, err := net.Listen("unix", socket)
		must(t, err)
		defer l.Close()
		go func() {
			_ = http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, strings.Repeat("x", 3<<20))
			}))
		}()
		box := open(t, backend, sandbox.Spec{Relays: []sandbox.Relay{{Socket: socket, Port: 4000}}, Programs: []string{"busybox"}})
		prints(t, box, fmt.Sprintln(3<<20), `test -S "$1" && busybox wget -qO- http://127.0.0.1:4000/ | wc -c`, sandbox.RelaySocket(4000))
		prints(t, box, "own", `printf own >page; busybox httpd -p 127.0.0.1:8080 && busybox wget -qO- http://127.0.0.1:8080/page`)
	}, namespaces.Kind, docker.Kind)
}
