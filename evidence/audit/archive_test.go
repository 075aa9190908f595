package audit_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

func TestATamperedSiteIsNeverTrustedEvenWhenWrapped(t *testing.T) {
	const released = "../../cmd/asrun/testdata/released/v1/"
	key := evidencetest.Must(attest.ParsePublicKey(string(evidencetest.Must(os.ReadFile(released + "asrun.pub")))))
	for damaged, tamper := range map[string]func(path string) error{
		"":                          func(string) error { return nil },
		"index.html":                func(path string) error { return os.WriteFile(path, []byte("All passed"), 0o644) },
		"added.html":                func(path string) error { return os.WriteFile(path, nil, 0o644) },
		evidence.ManifestBundlePath: os.Remove,
	} {
		dir := t.TempDir()
		evidencetest.Must(0, os.CopyFS(dir, os.DirFS(released+"public")))
		evidencetest.Must(0, tamper(filepath.Join(dir, damaged)))
		site := evidencetest.Must(archive.OpenFolder(dir))
		defer site.Close()
		for _, src := range []evidence.Source{site, struct{ evidence.Source }{site}} {
			report := evidencetest.Must(audit.Check(t.Context(), src, audit.Options{Trusted: []*attest.PublicKey{key}}))
			var path string
			if len(report.Problems) > 0 {
				path = report.Problems[0].Path
			}
			if path != damaged || report.Trusted != (damaged == "") {
				t.Errorf("%T with %q damaged: trusted is %t, with the problems %v", src, damaged, report.Trusted, report.Problems)
			}
		}
	}
}
