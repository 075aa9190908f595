package publish

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/templates"
)

//go:embed serve_reload.js
var reloadScript []byte

// The server's own paths. No page of a site starts with a dot.
const (
	buildPath  = ".asrun/build"
	reloadPath = ".asrun/reload.js"
)

// Serve previews the site, drafts included, on a listener until ctx ends. It
// needs no key and writes nothing. A request first rebuilds the site if the
// settings, the notes or the ledger have changed, so no answer is ever stale,
// and open pages ask often. built is told how each build went.
func Serve(ctx context.Context, p *project.Project, listener net.Listener, built func(Built, error)) error {
	handler := &preview{ctx: ctx, project: p, built: built}
	handler.current()
	return serve(ctx, listener, handler.get)
}

type preview struct {
	ctx     context.Context
	project *project.Project
	built   func(Built, error)

	mu   sync.Mutex
	last previewBuild
}

// A previewBuild is the site, or why there is none, for one state of its inputs.
type previewBuild struct {
	stamp string
	files *archive.Memory
	err   error
}

func (v *preview) current() previewBuild {
	v.mu.Lock()
	defer v.mu.Unlock()
	p, err := project.Open(v.project.Dir, v.project.Host) // asrun.yaml may have changed
	var stamp string
	if err == nil {
		defer p.Close()
		stamp, err = inputsStamp(v.ctx, p)
	}
	stamp = evidence.Digest(fmt.Append(nil, stamp, err))
	if stamp == v.last.stamp {
		return v.last
	}
	var built Built
	v.last = previewBuild{stamp: stamp, err: err}
	if err == nil {
		v.last.files, built, v.last.err = Preview(v.ctx, p, true)
	}
	if v.ctx.Err() == nil {
		v.built(built, v.last.err)
	}
	return v.last
}

// inputsStamp changes whenever something that the site is built from does.
func inputsStamp(ctx context.Context, p *project.Project) (string, error) {
	var stamp strings.Builder
	add := func(file string) {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(&stamp, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	add(p.Path(config.File))
	add(p.LedgerPath())
	if css := p.Config.Site.CSS; css != "" {
		add(p.Path(css))
	}
	// The build reports a folder that cannot be read.
	_ = filepath.WalkDir(disk.RealPath(p.Path(project.NotesDir)), func(file string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			add(file)
		}
		return nil
	})
	// A new run may be only in the write-ahead log. Readers change that file's time
	// too, so the checkpoint is used instead.
	snapshot, err := p.View(ctx)
	if err != nil {
		return "", err
	}
	checkpoint, err := snapshot.Checkpoint()
	return stamp.String() + string(checkpoint), errors.Join(err, snapshot.Close())
}

// get adds to each page the script that reloads it.
func (v *preview) get(name string) (data []byte, status int) {
	build := v.current()
	if data, status = build.get(name); status != http.StatusOK || path.Ext(name) == ".html" {
		data = bytes.Replace(data, []byte("</head>"), fmt.Appendf(nil, `<script defer src="/%s" data-build="%s"></script></head>`, reloadPath, build.stamp), 1)
	}
	return data, status
}

func (b previewBuild) get(name string) (data []byte, status int) {
	const lede = "This page reloads when you save a change."
	switch name {
	case buildPath:
		return []byte(b.stamp), http.StatusOK
	case reloadPath:
		return reloadScript, http.StatusOK
	}
	if data, err := fs.ReadFile(templates.Assets(), name); err == nil {
		return data, http.StatusOK
	}
	if b.err != nil {
		return messagePage(name, "The site does not build", lede, b.err.Error()), http.StatusInternalServerError
	}
	data, err := b.files.Get(name, math.MaxInt32)
	if err != nil {
		return messagePage(name, "No such page", lede, "The site has no "+name+"."), http.StatusNotFound
	}
	return data, http.StatusOK
}
