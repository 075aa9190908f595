package namespaces_test

import (
	"strings"
	"testing"
	"time"

	"github.com/asrun-dev/asrun/internal/dev/sandboxtest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/memfs"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/namespaces"
)

func TestChromium(t *testing.T) {
	t.Parallel()
	box := sandboxtest.Open(t, sandboxtest.Backend(t, namespaces.Kind), sandbox.Spec{
		Programs: []string{testenv.Program(t, "chromium"), testenv.Program(t, "busybox")},
		Files:    memfs.FS{"index.html": {Data: []byte(`<script>document.write(6 * 7)</script>`)}},
		Limits:   sandbox.Limits{Time: 2 * time.Minute, Memory: 4 << 30, Processes: 4096},
	})
	c := sandboxtest.Shell(`busybox httpd -p 127.0.0.1:8080 && chromium --headless --no-sandbox --disable-gpu --screenshot=shot.png --dump-dom http://localhost:8080/`)
	c.Collect = []string{"*.png"}
	if r := sandboxtest.Run(t, box, c)[0]; !strings.Contains(string(r.Stdout.Head), "42</body>") || len(r.Files) != 1 {
		t.Errorf("exit %d, %d files\n%s%s", r.ExitCode, len(r.Files), r.Stdout.Head, r.Stderr.Head)
	}
}

func TestALayerAddsFilesAndUncoversNone(t *testing.T) {
	t.Parallel()
	open, guarded := sandboxtest.Folder(t, map[string]string{"own": "1"}), sandboxtest.Folder(t, map[string]string{"secret": "3"})
	box := sandboxtest.Open(t, sandboxtest.Backend(t, namespaces.Kind), sandbox.Spec{
		Support: memfs.FS{"top/added": {Data: []byte("2"), Mode: 0o644}},
		Mounts:  []sandbox.Mount{{Host: open}, {Host: guarded}},
		Hide:    []string{guarded + "/secret"},
		Layers:  []sandbox.Layer{{Top: sandbox.Out + "/top", Over: open}, {Top: sandbox.Out + "/top", Over: guarded}},
	})
	sandboxtest.Prints(t, box, "12", `{ echo 4 >"$1/own"; cat "$1/own" "$1/added" "$2/secret"; } 2>/dev/null; true`, open, guarded)
}
