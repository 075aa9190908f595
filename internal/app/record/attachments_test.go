package record

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/disk"
)

func TestAttachmentsAreConfined(t *testing.T) {
	top := disk.RealPath(t.TempDir())
	at := func(name string) string { return filepath.Join(top, filepath.FromSlash(name)) }
	for name := range strings.FieldsSeq(`project/shot.png project/.env project/.asrun/ledger.db project/.git/config project/ci.key
		reports/log.txt reports/deep/page.png other/diary.txt sibling.txt`) {
		if err := os.MkdirAll(filepath.Dir(at(name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(at(name), []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"project/out": "other", "reports/env.txt": "project/.env"} {
		if err := os.Symlink(at(target), at(link)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	if err := os.Link(at("project/ci.key"), at("project/copy.txt")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ASRUN_KEY", at("project/ci.key"))
	p := &project.Project{Dir: at("project")}
	for _, c := range []struct{ dir, name, want string }{
		{"reports", "log.txt", "reports/log.txt"},
		{"reports", `deep\page.png`, "reports/deep/page.png"},
		{"reports", "shot.png", "project/shot.png"},
		{"reports", at("project/shot.png"), "project/shot.png"},
		{"reports", "/builds/job-7/deep/page.png", "reports/deep/page.png"},
		{".", "sibling.txt", "sibling.txt"},
		{".", "other/diary.txt", "outside"},
		{"reports", "../other/diary.txt", "outside"},
		{"reports", at("other/diary.txt"), "outside"},
		{"reports", "out/diary.txt", "outside"},
		{"reports", "env.txt", "hidden"},
		{"reports", ".asrun/ledger.db", "hidden"},
		{"project/.git", "config", "hidden"},
		{"reports", "ci.key", "signing key"},
		{"reports", "copy.txt", "signing key"},
		{"reports", "deep", "not a regular file"},
		{"reports", "gone.png", "not in the project"},
	} {
		var got []byte
		file, err := attachmentsOf(p, at(c.dir))(c.name)
		if err == nil {
			got, err = io.ReadAll(file)
			file.Close()
		}
		if string(got) != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s from %s gave %q, %v; want %s", c.name, c.dir, got, err, c.want)
		}
	}
}
