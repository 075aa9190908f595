// Package archive writes and reads the evidence folder of a site or an export.
//
// Files are found through the manifest, never by listing, and each is checked
// against the manifest as it is read. The package checks no signature: until
// package audit has passed an archive, it is only consistent with itself.
// An error about one file is an [fs.PathError] with the file's path.
package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
)

// Bounds on what a stranger's manifest can make a reader hold in memory.
const (
	maxManifest = 256 << 20
	maxBundle   = 1 << 20
	maxFile     = 256 << 20
)

// ErrMissing reports a file that should be there and is not.
var ErrMissing = errors.New("is missing")

// Files is where an archive's bytes are. It must be safe for concurrent use.
type Files interface {
	// Get returns a file's content, or its first limit+1 bytes if it is longer
	// than limit. A file that is not there is [fs.ErrNotExist].
	Get(path string, limit int64) ([]byte, error)
}

// An Archive is the evidence of a site or an export.
type Archive struct {
	files    Files
	manifest *evidence.Manifest
	signed   []byte
	blobs    map[string][]string // paths by digest
	pruned   map[string]bool
	log      func() ([]evidence.Entry, error)
	// web is set for a site that is read from its address.
	web *website
}

var _ evidence.Source = (*Archive)(nil)

// Open reads the manifest in files.
func Open(files Files) (*Archive, error) {
	signed, err := get(files, evidence.ManifestPath, maxManifest)
	if err != nil {
		return nil, err
	}
	manifest, err := evidence.ParseManifest(signed)
	if err != nil {
		return nil, fileError(evidence.ManifestPath, err)
	}
	for path, blob := range manifest.Files {
		if !validPath(path) || !evidence.IsDigest(blob.Digest) || blob.Size < 0 || blob.Size > maxFile {
			return nil, fileError(evidence.ManifestPath, fmt.Errorf("lists %q with a path, digest or size that no archive has", path))
		}
	}
	a := newArchive(files, manifest)
	a.signed = signed
	return a, nil
}

func newArchive(files Files, manifest *evidence.Manifest) *Archive {
	a := &Archive{files: files, manifest: manifest, blobs: map[string][]string{}, pruned: map[string]bool{}}
	for _, path := range a.paths(blobsDir) {
		digest, _, _ := strings.Cut(path[len(blobsDir):], ".")
		a.blobs[digest] = append(a.blobs[digest], path)
	}
	for _, id := range manifest.Pruned {
		a.pruned[id] = true
	}
	a.log = sync.OnceValues(func() ([]evidence.Entry, error) { return evidence.ReadLog(struct{ evidence.Source }{a}) })
	return a
}

// validPath allows only paths that mean the same on every file system and in a URL.
func validPath(path string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_./"
	return fs.ValidPath(path) && strings.Trim(path, allowed) == "" && !strings.HasPrefix(path, ".") && !strings.Contains(path, "/.")
}

func fileError(path string, err error) error { return &fs.PathError{Op: "read", Path: path, Err: err} }

func get(files Files, path string, limit int64) ([]byte, error) {
	data, err := files.Get(path, limit)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fileError(path, ErrMissing)
	case err != nil:
		return nil, fileError(path, err)
	case int64(len(data)) > limit:
		return nil, fileError(path, fmt.Errorf("%w: it is longer than %d bytes", evidence.ErrDigest, limit))
	}
	return data, nil
}

// read returns a file that the manifest lists, checked against it.
func (a *Archive) read(path string) ([]byte, error) {
	want, ok := a.manifest.Files[path]
	if !ok {
		return nil, fileError(path, fmt.Errorf("%w from the manifest", ErrMissing))
	}
	data, err := get(a.files, path, want.Size)
	if err == nil && evidence.BlobOf(data) != want {
		err = fileError(path, evidence.ErrDigest)
	}
	if err != nil {
		return nil, a.blame(path, err)
	}
	return data, nil
}

func (a *Archive) has(path string) bool {
	_, ok := a.manifest.Files[path]
	return ok
}

// paths returns the manifest's paths that start with prefix, sorted.
func (a *Archive) paths(prefix string) []string {
	var found []string
	for path := range maps.Keys(a.manifest.Files) {
		if strings.HasPrefix(path, prefix) {
			found = append(found, path)
		}
	}
	slices.Sort(found)
	return found
}

// Manifest returns the manifest's signed bytes and its bundle.
func (a *Archive) Manifest() (manifest, bundle []byte, err error) {
	bundle, err = get(a.files, evidence.ManifestBundlePath, maxBundle)
	return a.signed, bundle, err
}

// Renderer returns the version of what made the pages, or "" for an export.
func (a *Archive) Renderer() string { return a.manifest.Renderer }

// Version returns the manifest's format version.
func (a *Archive) Version() int { return a.manifest.Version }

// ClaimsVersion returns the version of the rules that the notes' claims are checked by.
func (a *Archive) ClaimsVersion() int { return max(a.manifest.Claims, 1) }

// Main returns the main branch's line, or nil if the manifest has none. The caller must not change it.
func (a *Archive) Main() *evidence.MainLine { return a.manifest.Main }

// Retired returns the names of the series that the publisher has retired.
func (a *Archive) Retired() []string { return a.manifest.Retired }

// Publisher returns what the manifest says of its certificate, or nil if a key alone signs it.
func (a *Archive) Publisher() *evidence.Publisher { return a.manifest.Publisher }

// Settings returns the site's settings.
func (a *Archive) Settings() evidence.Settings { return a.manifest.Site }

// Keyring implements [evidence.Source].
func (a *Archive) Keyring() (evidence.Keyring, error) { return a.manifest.Keyring, nil }

// Checkpoint implements [evidence.Source].
func (a *Archive) Checkpoint() ([]byte, error) { return a.read(evidence.CheckpointPath) }

// Timestamp returns the RFC 3161 response for the checkpoint, or nil if there is none.
func (a *Archive) Timestamp() ([]byte, error) {
	if !a.has(evidence.TimestampPath) {
		return nil, nil
	}
	return a.read(evidence.TimestampPath)
}

// Entries implements [evidence.Source].
func (a *Archive) Entries() ([][]byte, error) {
	var leaves [][]byte
	for _, path := range a.logPages() {
		page, err := a.read(path)
		if err != nil {
			return nil, err
		}
		page, whole := bytes.CutSuffix(page, []byte("\n"))
		if !whole || bytes.Count(page, []byte("\n")) >= evidence.EntriesPerPage || path != evidence.EntryPath(int64(len(leaves))) {
			return nil, fileError(path, fmt.Errorf("the log is not in pages of %d whole lines", evidence.EntriesPerPage))
		}
		leaves = append(leaves, bytes.Split(page, []byte("\n"))...)
	}
	return leaves, nil
}

// ParsedLog lets [evidence.ReadLog] parse the log only once. Call that instead.
func (a *Archive) ParsedLog() (evidence.Source, func() ([]evidence.Entry, error)) { return a, a.log }

func (a *Archive) logPages() []string {
	var pages []string
	for index := int64(0); a.has(evidence.EntryPath(index)); index += evidence.EntriesPerPage {
		pages = append(pages, evidence.EntryPath(index))
	}
	return pages
}

// impossibleRun is the id of an empty header, which no run has. Package audit
// asks for it, to find the archive behind a Source that wraps one.
var impossibleRun = evidence.Digest(nil)

// A selfNamingError has the methods of the archive that returned it.
type selfNamingError struct {
	*Archive
	error
}

func (e selfNamingError) Unwrap() error { return e.error }

// Run implements [evidence.Source].
func (a *Archive) Run(id string) (header, bundle []byte, err error) {
	switch {
	case id == impossibleRun:
		return nil, nil, selfNamingError{a, evidence.ErrWithheld}
	case a.pruned[id]:
		return nil, nil, evidence.ErrPruned
	case !a.has(evidence.RunPath(id)):
		return nil, nil, evidence.ErrWithheld
	}
	if header, err = a.read(evidence.RunPath(id)); err != nil {
		return nil, nil, err
	}
	bundle, err = a.read(evidence.BundlePath(id))
	return header, bundle, err
}

// RunIDs returns the ids of the runs whose headers the manifest lists.
func (a *Archive) RunIDs() []string {
	var ids []string
	for _, name := range a.paths("evidence/runs/") {
		if id := strings.Split(name, "/")[2]; name == evidence.RunPath(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Count returns the number of files that the manifest lists.
func (a *Archive) Count() int { return len(a.manifest.Files) }

// Notes returns the names of the files under [evidence.NotesDir], sorted.
func (a *Archive) Notes() []string {
	names := a.paths(evidence.NotesDir)
	for i, path := range names {
		names[i] = strings.TrimPrefix(path, evidence.NotesDir)
	}
	return names
}

// ReadNote returns one of the files that [Archive.Notes] names.
func (a *Archive) ReadNote(name string) ([]byte, error) { return a.read(evidence.NotesDir + name) }

// ReadFile returns a file that the manifest lists, checked against it.
func (a *Archive) ReadFile(path string) ([]byte, error) { return a.read(path) }

// WithoutPages returns the archive as if its manifest listed only the evidence,
// and had no style sheet. [Archive.Manifest] still gives the signed bytes. The
// result cannot list its files, and is usable until a is closed.
func (a *Archive) WithoutPages() *Archive {
	manifest := *a.manifest
	manifest.Renderer, manifest.Site.CSS, manifest.Files = "", "", maps.Clone(manifest.Files)
	maps.DeleteFunc(manifest.Files, func(path string, _ evidence.Blob) bool { return isPage(path) })
	bare := newArchive(struct{ Files }{a.files}, &manifest)
	bare.signed, bare.web = a.signed, a.web
	return bare
}

// Close releases what the archive's files hold, if anything.
func (a *Archive) Close() error {
	if closer, ok := a.files.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
