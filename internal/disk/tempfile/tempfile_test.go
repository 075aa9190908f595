//go:build unix

package tempfile_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/disk/tempfile"
)

func TestNewClearsWhatAKillLeftAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	inUse := evidencetest.Must(tempfile.New())
	evidencetest.Must(inUse.WriteString("kept"))
	other := filepath.Join(dir, "other")
	for _, name := range []string{filepath.Join(dir, "asrun-spool-1"), other} {
		evidencetest.Must(0, os.WriteFile(name, nil, 0o600))
	}

	next := evidencetest.Must(tempfile.New())
	if left := evidencetest.Must(filepath.Glob(dir + "/*")); !slices.Equal(left, []string{other}) {
		t.Errorf("the folder holds %q, want only %q", left, other)
	}
	if text := evidencetest.Must(io.ReadAll(io.NewSectionReader(inUse, 0, 9))); string(text) != "kept" {
		t.Errorf("the file in use holds %q", text)
	}
	for _, file := range []tempfile.File{inUse, next} {
		if err := file.Close(); err != nil {
			t.Error(err)
		}
	}
}
