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
