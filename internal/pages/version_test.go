package pages_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/sitetest"
	"github.com/asrun-dev/asrun/site"
)

var freeze = flag.Bool("freeze", false, "write testdata/sample.evidence anew from the sample")

// Keys, nonces and signatures are random, so the sample is kept as an export.
const frozenSample, renderings = "testdata/sample.evidence", "testdata/versions.txt"

// verify calls a site tampered with if the same Version draws it differently.
func TestVersionChangesWithThePages(t *testing.T) {
	if *freeze {
		s := newSample(t)
		a, _, _ := s.publish(t)
		var out bytes.Buffer
		contents := archive.Contents{Runs: a.RunIDs(), Notes: evidencetest.Must(sitetest.Resolve(s.Log, s.notes())), Settings: a.Settings()}
		evidencetest.Must(0, archive.Export(&out, a, contents, s.Keeper.Signer.SignManifest))
		evidencetest.Must(0, os.WriteFile(frozenSample, out.Bytes(), 0o644))
	}
	a := evidencetest.Must(archive.OpenExport(frozenSample))
	defer a.Close()
	p := render(t, a)
	var listing []byte
	for _, name := range slices.Sorted(maps.Keys(p)) {
		listing = fmt.Appendln(listing, name, evidence.Digest(p[name]))
	}
	digest := evidence.Digest(listing)
	for line := range strings.Lines(string(evidencetest.Must(os.ReadFile(renderings)))) {
		if version, want, _ := strings.Cut(strings.TrimSpace(line), " "); version == site.Version {
			if want != digest {
				t.Fatalf("The pages have changed. Change site.Version, and add a line to internal/pages/%s with that version and %s", renderings, digest)
			}
			return
		}
	}
	t.Fatalf("Add this line to internal/pages/%s:\n%s %s", renderings, site.Version, digest)
}
