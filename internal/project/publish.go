package project

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/disk/swapdir"
)

// PublishOptions say where a site goes.
type PublishOptions struct {
	// Out is "" for the project's public folder.
	Out string
	// NewLog allows replacing a site whose log the ledger's does not extend.
	NewLog bool
	// KeepNotes takes the notes from the earlier site, with the runs that they showed there.
	KeepNotes bool
}

// Published is what [Project.Publish] did.
type Published struct {
	Dir string `json:"dir"`
	Built
	// Files counts the site's files. Written and Removed count what changed.
	Files   int   `json:"files"`
	Bytes   int64 `json:"bytes"`
	Written int   `json:"written"`
	Removed int   `json:"removed"`
}

// Publish builds the site from one snapshot of the ledger, and swaps it in.
// If it fails, the earlier site stays as it was.
func (p *Project) Publish(ctx context.Context, opts PublishOptions) (*Published, error) {
	dir, err := p.siteFolder(opts.Out)
	if err != nil {
		return nil, err
	}
	if err := p.importPins(ctx); err != nil {
		return nil, err
	}
	// The snapshot is taken under the lock, so that a slower publisher cannot put back an older log.
	lock := flock.New(p.Path(StateDir + "/publish.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, Unfinished.Mark(err)
	}
	defer lock.Close()
	view, err := p.View(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	earlier, err := openEarlier(dir, view, opts.NewLog)
	if err != nil {
		return nil, err
	}
	defer earlier.close()
	notes := p.ownNotes(false)
	if opts.KeepNotes {
		notes = p.keptNotes(ctx, earlier)
	}
	contents, built, err := p.plan(ctx, view, notes)
	if err != nil {
		return nil, err
	}
	if contents.Timestamp, err = p.timestamp(ctx, view, earlier); err != nil {
		return nil, err
	}
	done := &Published{Dir: dir, Built: built}
	if err := p.swapIn(ctx, view, contents, earlier, done); err != nil {
		return nil, explainSwap(dir, err)
	}
	return done, p.noteSiteFolder(dir)
}

// siteFolder refuses a place where a site would mix with the project's own files.
func (p *Project) siteFolder(out string) (string, error) {
	dir, top := disk.RealPath(cmp.Or(out, p.Path(SiteDir))), disk.RealPath(p.Dir)
	if disk.IsUnder(dir, top) || slices.ContainsFunc([]string{StateDir, NotesDir, FixturesDir, ".git"}, func(own string) bool { return disk.IsUnder(filepath.Join(top, own), dir) }) {
		return "", fmt.Errorf("cannot publish into %s, which holds the project's own files: name a folder for the site alone", dir)
	}
	return dir, nil
}

// An earlierSite is the site that is being replaced. Its archive is nil if there is none.
type earlierSite struct{ *archive.Archive }

func (e earlierSite) owns(path string) bool { return e.Archive != nil && e.Owns(path) }

func (e earlierSite) close() {
	if e.Archive != nil {
		e.Close()
	}
}

func openEarlier(dir string, view *View, newLog bool) (earlierSite, error) {
	a, err := archive.OpenFolder(dir)
	switch {
	case errors.Is(err, archive.ErrNotArchive):
		return earlierSite{}, nil
	case isFault(err):
		return earlierSite{}, fmt.Errorf("the site in %s is damaged, so asrun cannot tell which files are its own: %w\nMove the folder aside, or name another with --out", dir, err)
	case err != nil || newLog:
		return earlierSite{a}, err
	}
	if err := extends(view, a); err != nil {
		return earlierSite{}, errors.Join(fmt.Errorf("will not replace the site in %s: %w\n"+
			"Its auditors would see a rewritten history. `asrun restore %[1]s` adopts its log, if this ledger is empty or behind; --new-log replaces it anyway", dir, err), a.Close())
	}
	return earlierSite{a}, nil
}

func extends(src, earlier evidence.Source) error {
	signed, err := earlier.Checkpoint()
	if err != nil {
		return err
	}
	before, err := attest.ParseCheckpoint(signed)
	if err != nil || before.Size == 0 {
		return err
	}
	if signed, err = src.Checkpoint(); err != nil {
		return err
	}
	now, errHead := attest.ParseCheckpoint(signed)
	leaves, errLeaves := src.Entries()
	if err := errors.Join(errHead, errLeaves); err != nil {
		return err
	}
	return attest.NewTree(now.Origin, leaves).Extends(before)
}

// timestamp keeps the earlier site's timestamp of the same checkpoint, since the earliest proves most.
func (p *Project) timestamp(ctx context.Context, view *View, earlier earlierSite) ([]byte, error) {
	checkpoint, err := view.Checkpoint()
	if err != nil || p.Config.Timestamp == "" {
		return nil, err
	}
	if earlier.Archive != nil {
		if stamp, err := earlier.Timestamp(); err == nil && attest.MatchTimestamp(stamp, checkpoint) == nil {
			return stamp, nil
		}
	}
	stamp, err := attest.Timestamp(ctx, string(p.Config.Timestamp), checkpoint)
	if err != nil {
		return nil, Unfinished.Mark(fmt.Errorf("the timestamp authority in %s gave no timestamp: %w\nThe site is as it was; try again", ConfigFile, err))
	}
	return stamp, nil
}

// The sizes past which GitHub, the commonest host, refuses a file and a site.
const (
	largestHostedFile = 100_000_000
	largestHostedSite = 1_000_000_000
)

// A measuredStore adds up a site, and warns of a file that nears a host's limit.
type measuredStore struct {
	*swapdir.Stage
	host  Host
	bytes atomic.Int64
}

func (m *measuredStore) Put(path string, data []byte) error {
	if m.bytes.Add(int64(len(data))); len(data) > largestHostedFile*9/10 {
		m.host.warnf("%s is %s, and hosts such as GitHub refuse files over 100 MB", path, humanize.Bytes(uint64(len(data))))
	}
	return m.Stage.Put(path, data)
}

func (p *Project) swapIn(ctx context.Context, view *View, contents archive.Contents, earlier earlierSite, done *Published) error {
	keeper, err := p.Keeper(ctx)
	if err != nil {
		return err
	}
	stage, err := swapdir.New(done.Dir, earlier.owns)
	if err != nil {
		return err
	}
	defer stage.Close()
	store := &measuredStore{Stage: stage, host: p.Host}
	if err := errors.Join(build(ctx, store, view, contents, earlier.signing(keeper.Signer)), ctx.Err()); err != nil {
		return err
	}
	if done.Bytes = store.bytes.Load(); done.Bytes > largestHostedSite*9/10 {
		p.warnf("the site is %s, and hosts such as GitHub Pages refuse sites over 1 GB: lower site.keep in %s", humanize.Bytes(uint64(done.Bytes)), ConfigFile)
	}
	earlier.close() // Windows cannot replace what is open
	changes, err := stage.Commit()
	done.Files, done.Written, done.Removed = len(changes.Written)+len(changes.Unchanged), len(changes.Written), len(changes.Removed)
	foreign := slices.DeleteFunc(changes.Foreign, func(name string) bool { return name == "CNAME" || name == ".git" || strings.HasPrefix(name, ".git/") })
	if len(foreign) > 0 && err == nil {
		p.warnf("kept %s in %s, which asrun did not write; `asrun verify` will report it as added", strings.Join(foreign[:min(len(foreign), 5)], ", "), done.Dir)
	}
	return err
}

// signing keeps the earlier bundle of an unchanged manifest. ECDSA signs
// differently each time, and nothing should change when nothing has.
func (e earlierSite) signing(signer *attest.Signer) func([]byte) ([]byte, error) {
	return func(manifest []byte) ([]byte, error) {
		if e.Archive != nil {
			before, bundle, err := e.Manifest()
			if err == nil && bytes.Equal(before, manifest) && attest.VerifyManifest(bundle, manifest, signer.Public()) == nil {
				return bundle, nil
			}
		}
		bundle, err := signer.SignManifest(manifest)
		return bundle, Unfinished.Mark(err)
	}
}

func explainSwap(dir string, err error) error {
	switch {
	case errors.Is(err, swapdir.ErrForeign):
		return fmt.Errorf("%w: move it away, or name another folder with --out", err)
	case errors.Is(err, fs.ErrPermission) || Classify(err) == Unfinished:
		return Unfinished.Mark(fmt.Errorf("cannot write the site to %s: %w\nCheck that you may write there and that the disk has room", dir, err))
	}
	return err
}
