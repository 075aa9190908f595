package audit

import (
	"errors"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/attest"
)

// An archive is a site or an export: a source with a signed list of its files.
type archive interface {
	Manifest() (manifest, bundle []byte, err error)
	Version() int
	Timestamp() ([]byte, error)
	CheckFiles(progress func(done, total int64)) []error
}

// archiveBehind returns the archive that src is or wraps, or nil. A wrapper
// hides an archive's own methods, but passes on its errors, and the error for
// the run with an empty header has those methods.
func archiveBehind(src evidence.Source) archive {
	found, ok := src.(archive)
	if !ok {
		_, _, err := src.Run(evidence.Digest(nil))
		errors.As(err, &found)
	}
	return found
}

// checkManifest checks that the log's key signed the manifest.
func (a *audit) checkManifest(logKey *attest.PublicKey) {
	if a.archive == nil || logKey == nil {
		return
	}
	manifest, bundle, err := a.archive.Manifest()
	if err == nil {
		err = attest.VerifyManifest(bundle, manifest, logKey)
	}
	if errors.Is(err, attest.ErrOtherSubject) {
		a.failed(evidence.ManifestPath, err)
	} else {
		a.failed(evidence.ManifestBundlePath, err)
	}
}

// checkFiles checks that the archive's files, pages included, are those that its manifest lists.
func (a *audit) checkFiles() {
	if a.archive == nil || a.opts.HeadersOnly || a.opts.Only != nil {
		return
	}
	for _, err := range a.archive.CheckFiles(nil) {
		a.failed(evidence.ManifestPath, err)
	}
}
