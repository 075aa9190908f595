package notes

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/internal/memfs"
	"github.com/asrun-dev/asrun/internal/notes/note"
)

const (
	resolvedFile    = "resolved.json"
	resolvedVersion = 2
)

// resolved is the content of resolvedFile.
type resolved struct {
	Version int                    `json:"version"`
	Notes   map[string]*Resolution `json:"notes"`
}

// A Resolution is what the names in one note stood for when it was published.
type Resolution struct {
	// Runs and Suites map RUN selectors and suites to run ids.
	Runs   map[string][]string `json:"runs,omitempty"`
	Suites map[string][]string `json:"suites,omitempty"`
	// Revs maps revisions to commit ids, and Images paths to published names.
	Revs   map[string]string `json:"revs,omitempty"`
	Images map[string]string `json:"images,omitempty"`
	// Ancestors maps a commit of a `fixed` claim to those of its ancestors that
	// such a claim sets against it. It is the publisher's word.
	Ancestors map[string][]string `json:"ancestors,omitempty"`
}

// ShownBy returns the ids of the runs that an evidence block shows, in its order.
func (r *Resolution) ShownBy(e *note.Evidence) []string {
	ids := slices.Clone(r.Suites[e.Suite.Text])
	for _, name := range e.Selectors() {
		ids = append(ids, r.Runs[name.Text]...)
	}
	return ids
}

// Shown returns the sorted ids of all the runs that a note shows.
func (r *Resolution) Shown(n *note.Note) []string {
	var ids []string
	for _, e := range n.Evidence {
		ids = append(ids, r.ShownBy(e)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Options say where [Resolve] and [Pin] look names up. Each field is described
// at site.ResolveOptions, which converts to this type.
type Options struct {
	Catalog     evidence.Catalog
	RevParse    evidence.RevParser
	Publishable func(evidence.Summary) error
	Drafts      bool
	LeftOut     func(file string, why error)
	IsAncestor  func(ancestor, commit string) bool
}

// leavesOut reports whether n is a draft that has to wait for a run to be revealed.
func (opts Options) leavesOut(n *note.Note) bool {
	if !n.Draft || opts.LeftOut == nil || opts.Publishable == nil {
		return false
	}
	var why error
	probe := opts
	probe.Publishable = func(run evidence.Summary) error {
		if why == nil {
			why = opts.Publishable(run)
		}
		return nil
	}
	resolveNote(n, probe, new(faults))
	if why != nil {
		opts.LeftOut(n.File(), why)
	}
	return why != nil
}

// Resolve reads every *.md file in a notes folder, which need not exist. It
// returns the files for an archive's notes folder (the sources, their images,
// and the run ids that each name stands for) and the ids of the runs cited.
// A name that stands for a run which may not be shown is a [RefutedError].
func Resolve(notes fs.FS, opts Options) (files map[string][]byte, cited []string, err error) {
	entries, err := fs.ReadDir(notes, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return map[string][]byte{}, nil, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading the notes folder: %w", err)
	}
	files = map[string][]byte{}
	all := resolved{resolvedVersion, map[string]*Resolution{}}
	var found faults
	for _, entry := range entries {
		slug, ok := strings.CutSuffix(entry.Name(), ".md")
		if !ok || entry.IsDir() || strings.HasPrefix(slug, ".") {
			continue
		}
		source, err := fs.ReadFile(notes, entry.Name())
		if found.add(err) || !opts.Drafts && note.IsDraft(source) {
			continue
		}
		n, err := note.Parse(slug, source)
		if found.add(err) || opts.leavesOut(n) {
			continue
		}
		r := resolveNote(n, opts, &found)
		r.Images = readImages(notes, n, files, &found)
		r.Ancestors, err = askAncestors(n, r, opts)
		found.add(err)
		files[entry.Name()], all.Notes[slug], cited = source, r, append(cited, r.Shown(n)...)
	}
	if err := found.err(); err != nil {
		return nil, nil, err
	}
	if len(all.Notes) > 0 {
		files[resolvedFile], err = evidence.EncodeIndented(all)
	}
	slices.Sort(cited)
	return files, slices.Compact(cited), err
}

// ResolvePublished is [Resolve] for the notes of an archive. It pins each to
// the runs that it showed there, since its names may now stand for others.
func ResolvePublished(a *archive.Archive, opts Options) (files map[string][]byte, cited []string, err error) {
	notes, err := Read(a)
	if err != nil {
		return nil, nil, err
	}
	folder := memfs.FS{}
	for _, n := range notes {
		source, err := pinnedSource(n, opts.Catalog)
		if err != nil {
			return nil, nil, err
		}
		folder[n.Slug+".md"] = memfs.File{Data: source}
		for _, image := range n.Note.Images {
			data, err := a.ReadNote(n.Resolution.Images[image.Text])
			if err != nil {
				return nil, nil, err
			}
			folder[path.Clean(image.Text)] = memfs.File{Data: data}
		}
	}
	// This clone may lack a branch that the earlier publisher's had.
	ask := opts.IsAncestor
	opts.IsAncestor = func(ancestor, commit string) bool {
		return slices.ContainsFunc(notes, func(n Published) bool { return slices.Contains(n.Ancestors[commit], ancestor) }) ||
			ask != nil && ask(ancestor, commit)
	}
	return Resolve(folder, opts)
}

// Pin returns the source of the note slug + ".md" with every name of a run
// replaced by its id, and those ids.
func Pin(slug string, source []byte, opts Options) (pinned []byte, cited []string, err error) {
	n, err := note.Parse(slug, source)
	if err != nil {
		return nil, nil, err
	}
	var found faults
	r := resolveNote(n, opts, &found)
	if err := found.err(); err != nil {
		return nil, nil, err
	}
	pinned, err = pinnedSource(Published{n, r}, opts.Catalog)
	return pinned, r.Shown(n), err
}

// faults gathers what is wrong with notes.
type faults struct{ malformed, refuted []error }

func (f *faults) add(err error) bool {
	if _, ok := errors.AsType[*RefutedError](err); ok {
		f.refuted = append(f.refuted, err)
	} else if err != nil {
		f.malformed = append(f.malformed, err)
	}
	return err != nil
}

// err reports only one kind of fault, so that callers can tell which it is.
func (f *faults) err() error {
	if len(f.malformed) > 0 {
		return errors.Join(f.malformed...)
	}
	return errors.Join(f.refuted...)
}

func readImages(notes fs.FS, n *note.Note, files map[string][]byte, found *faults) map[string]string {
	images := map[string]string{}
	for _, image := range n.Images {
		name := path.Clean(image.Text)
		if images[image.Text] != "" {
			continue
		}
		if !fs.ValidPath(name) {
			found.add(n.Errorf(image.Line, "the image %q is outside the notes folder: move it there", image.Text))
			continue
		}
		data, err := fs.ReadFile(notes, name)
		if err != nil {
			found.add(n.Errorf(image.Line, "cannot read the image %q from the notes folder: %v", image.Text, err))
			continue
		}
		extension := archive.ImageExtension(data)
		if extension == "" {
			found.add(n.Errorf(image.Line, "the image %q is not PNG, JPEG, GIF or WebP: convert it (an SVG file can hold scripts)", image.Text))
			continue
		}
		images[image.Text] = evidence.Digest(data) + extension
		files[images[image.Text]] = data
	}
	return images
}

// A Published note is one that an archive holds, with what its names stood for.
type Published struct {
	*note.Note
	*Resolution
}

// Read returns an archive's notes, newest first.
func Read(a *archive.Archive) ([]Published, error) {
	unclaimed := map[string]bool{}
	for _, name := range a.Notes() {
		unclaimed[name] = true
	}
	if len(unclaimed) == 0 {
		return nil, nil
	}
	var all resolved
	data, err := a.ReadNote(resolvedFile)
	if err == nil {
		err = evidence.DecodeVersioned("notes/"+resolvedFile, resolvedVersion, data, &all)
	}
	if err != nil {
		return nil, err
	}
	if all.Version > a.ClaimsVersion() {
		return nil, fmt.Errorf("notes/%s has version %d, which is newer than the manifest's rules for claims", resolvedFile, all.Version)
	}
	delete(unclaimed, resolvedFile)
	var notes []Published
	for _, slug := range slices.Sorted(maps.Keys(all.Notes)) {
		n, err := readNote(a, slug, all.Notes[slug])
		if err != nil {
			return nil, err
		}
		delete(unclaimed, slug+".md")
		for _, image := range n.Note.Images {
			delete(unclaimed, n.Resolution.Images[image.Text])
		}
		notes = append(notes, n)
	}
	if len(unclaimed) > 0 {
		return nil, fmt.Errorf("notes/%s belongs to no note", slices.Min(slices.Collect(maps.Keys(unclaimed))))
	}
	slices.SortStableFunc(notes, func(a, b Published) int { return b.Date.Compare(a.Date) })
	return notes, nil
}

func readNote(a *archive.Archive, slug string, r *Resolution) (Published, error) {
	source, err := a.ReadNote(slug + ".md")
	if err != nil {
		return Published{}, err
	}
	n, err := note.Parse(slug, source)
	if err != nil {
		return Published{}, err
	}
	if r == nil {
		r = new(Resolution)
	}
	checked := map[string]bool{}
	for _, image := range n.Images {
		name := r.Images[image.Text]
		if checked[name] {
			continue
		}
		checked[name] = true
		data, err := a.ReadNote(name)
		if err != nil {
			return Published{}, err
		}
		if extension := archive.ImageExtension(data); extension == "" || name != evidence.Digest(data)+extension {
			return Published{}, n.Errorf(image.Line, "the image %q is not what its published name says", image.Text)
		}
	}
	return Published{n, r}, nil
}
