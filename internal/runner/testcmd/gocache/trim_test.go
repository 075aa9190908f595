package gocache

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

func TestTrim(t *testing.T) {
	base := t.TempDir()
	for i, name := range []string{"gone", "kept", "large", "small", "unused"} {
		root, size, used := base, "4", time.Now().Add(-time.Duration(i)*time.Hour)
		switch name {
		case "gone":
			root += "/nowhere"
		case "large":
			size = "9"
		case "unused":
			used = used.Add(-keptFor)
		}
		dir := filepath.Join(base, name)
		_ = os.Mkdir(dir, 0o755)
		_ = os.WriteFile(filepath.Join(dir, sizeFile), []byte(size), 0o644)
		_ = os.WriteFile(filepath.Join(dir, rootFile), []byte(root), 0o644)
		_ = os.Chtimes(filepath.Join(dir, rootFile), used, used)
	}
	left := func() string {
		trim(base, 12)
		return strings.ReplaceAll(strings.Join(evidencetest.Must(filepath.Glob(base+"/*")), " "), base+"/", "")
	}
	user := newLock(base)
	evidencetest.Must(user.TryRLock())
	if got := left(); got != "gone kept large lock small unused" {
		t.Errorf("while in use: %s", got)
	}
	user.Close()
	if got := left(); got != "kept lock small" {
		t.Errorf("left: %s", got)
	}
}

func TestABuildStartsNoProgram(t *testing.T) {
	args := "-C sub test -exec ./x -toolexec=./x -race -gcflags=-cpuprofile=/x -vet=all -ldflags=-extld=./x -tags a,b -coverprofile c -o x ./... -args -cover"
	b, ok := invocation{"/w/a", strings.Fields(args), map[string]string{"GOFLAGS": "-overlay=o -trimpath", "CC": "./x", "GOOS": "linux", "GOWORK": "/x"}}.build("/w")
	if got := b.Dir + " " + strings.Join(append(b.Env, b.Args...), " "); !ok || got != "a/sub GOOS=linux -trimpath=true -race=true -vet=all -tags=a,b -cover ./..." {
		t.Errorf("got %s", got)
	}
	for _, args := range []string{"generate ./...", "-C .. test"} {
		if _, ok := (invocation{Dir: "/w", Args: strings.Fields(args)}).build("/w"); ok {
			t.Errorf("%s would be compiled", args)
		}
	}
}

func TestFilesThatGoDoesNotSeeAreInTheKey(t *testing.T) {
	key := func(header, text string) string {
		files := fstest.MapFS{"p/p.go": {Data: []byte("// #include \"n.h\"\nimport \"C\"\n")}, header: {Data: []byte(text)}}
		return string(evidencetest.Must(readSource(files)).unseen)
	}
	if key("p/n.h", "1") != "" || key("include/n.h", "1") == key("include/n.h", "2") {
		t.Error("the key must change with a header of another folder, and only with that")
	}
}
