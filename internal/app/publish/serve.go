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
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/view"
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
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // Serve reports what matters
	handler.current()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fault.Unfinished.Mark(err)
	}
	return nil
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

// addressedToLoopback reports whether a request names this machine. Refusing other
// names stops DNS rebinding, by which a web page could read drafts.
func addressedToLoopback(r *http.Request) bool {
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = r.Host
	}
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// previewTypes do not come from the system's table, which may be wrong.
var previewTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8",
	".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
	".xml": "application/atom+xml", ".json": "application/json", ".gz": "application/gzip", ".bin": "application/octet-stream",
}

func (v *preview) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !addressedToLoopback(r) {
		http.Error(w, "asrun serve answers only to localhost and 127.0.0.1", http.StatusForbidden)
		return
	}
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" || strings.HasSuffix(name, "/") {
		name += "index.html"
	}
	build := v.current()
	data, status := build.get(name)
	kind, known := previewTypes[path.Ext(name)]
	if status != http.StatusOK {
		kind = previewTypes[".html"]
	} else if !known {
		kind = "text/plain; charset=utf-8"
	}
	if kind == previewTypes[".html"] {
		data = bytes.Replace(data, []byte("</head>"), fmt.Appendf(nil, `<script defer src="/%s" data-build="%s"></script></head>`, reloadPath, build.stamp), 1)
	}
	for key, value := range map[string]string{
		"Content-Type": kind, "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(key, value)
	}
	w.WriteHeader(status)
	_, _ = w.Write(data) // the browser may have left
}

func (b previewBuild) get(name string) (data []byte, status int) {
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
		return messagePage(name, "The site does not build", b.err.Error()), http.StatusInternalServerError
	}
	data, err := b.files.Get(name, math.MaxInt32)
	if err != nil {
		return messagePage(name, "No such page", "The site has no "+name+"."), http.StatusNotFound
	}
	return data, http.StatusOK
}

func messagePage(name, title, message string) []byte {
	header := view.Header{Title: title, Lede: "This page reloads when you save a change.", Alerts: []view.Pill{{Tone: view.Fail, Text: message}}}
	page, err := templates.Append(nil, view.Page{Site: view.Site{Name: "asrun serve"}, Title: title, Path: name, Body: view.List{Header: header}})
	if err != nil {
		return []byte(title)
	}
	return page
}
