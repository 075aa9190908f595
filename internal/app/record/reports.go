package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest"
	"github.com/asrun-dev/asrun/internal/app/fault"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/disk/tempfile"
)

// Reports are the report files that the arguments of a command stand for.
type Reports struct {
	project *project.Project
	Inputs  []ingest.Input
	// Paths gives the real path of each input that is a file, by its name.
	Paths  map[string]string
	seen   map[string]bool
	spools []tempfile.File
	// skipped are the files in folders that nothing suggests to be reports.
	skipped []string
}

// FindReports expands files, folders, globs and "-" for stdin. The result must be closed.
func FindReports(ctx context.Context, p *project.Project, args []string, stdin io.Reader) (*Reports, error) {
	files := &Reports{project: p, Paths: map[string]string{}, seen: map[string]bool{}}
	for _, arg := range args {
		var err error
		if arg == "-" {
			err = files.spool(ctx, "stdin", func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil })
		} else {
			err = files.addArgument(ctx, arg)
		}
		if err != nil {
			files.Close()
			return nil, err
		}
	}
	return files, nil
}

// Close removes the temporary copies of pipes and of stdin.
func (f *Reports) Close() {
	for _, file := range f.spools {
		file.Close()
	}
}

func (f *Reports) addArgument(ctx context.Context, arg string) error {
	matches := []string{arg}
	if _, err := os.Stat(arg); err != nil && strings.ContainsAny(arg, "*?[{") {
		if matches, err = doublestar.FilepathGlob(arg, doublestar.WithNoFollow()); err != nil || len(matches) == 0 {
			return fmt.Errorf("no file matches %s: check the pattern, and that the tests wrote their reports", arg)
		}
		slices.Sort(matches)
	}
	for _, name := range matches {
		info, err := os.Stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = fmt.Errorf("%s: no such file or folder: check the path, and that the tests wrote their report", name)
		case err != nil:
		case info.IsDir():
			err = f.addFolder(ctx, name, len(matches) == 1)
		case info.Mode().IsRegular():
			err = f.addFile(name)
		default:
			err = f.spool(ctx, name, func() (io.ReadCloser, error) { return os.Open(name) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addFolder adds every zip, and every file whose name or first bytes suggest a report.
// If one turns out not to be a report, reading it gives an error or a warning.
func (f *Reports) addFolder(ctx context.Context, dir string, required bool) error {
	found := false
	// The trailing separator makes WalkDir follow dir if it is a link.
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if entry.IsDir() {
			if filepath.Clean(path) != filepath.Clean(dir) && project.IsGeneratedFolder(path) {
				return fs.SkipDir
			}
			return nil
		}
		isZip := strings.EqualFold(filepath.Ext(path), ".zip")
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() || !isZip && !ingest.NamedAsReport(path) && !project.IsReport(path) {
			f.skipped = append(f.skipped, path)
			return nil
		}
		found = true
		return f.addFile(path)
	})
	if err == nil && required && !found {
		return fmt.Errorf("%s: the folder holds no report: check that the tests wrote theirs there", dir)
	}
	return err
}

func (f *Reports) addFile(name string) error {
	if _, err := filepath.EvalSymlinks(name); err != nil {
		return err
	}
	path := disk.RealPath(name)
	if f.seen[path] {
		return nil
	}
	input := project.FileInput(name, path)
	input.Attachment = attachmentsOf(f.project, filepath.Dir(path))
	f.Inputs = append(f.Inputs, input)
	f.Paths[name], f.seen[path] = path, true
	return nil
}

// spool copies what can be read only once, such as a pipe, to a file. It stops
// one byte past the limit, which reading then reports.
func (f *Reports) spool(ctx context.Context, name string, open func() (io.ReadCloser, error)) error {
	if f.seen[name] {
		return nil
	}
	file, err := tempfile.New()
	if err != nil {
		return fault.Unfinished.Mark(err)
	}
	f.spools, f.seen[name] = append(f.spools, file), true
	var size int64
	copied := make(chan error, 1)
	go func() {
		from, err := open()
		if err == nil {
			size, err = io.Copy(file, io.LimitReader(from, reportLimit(f.project)+1))
			from.Close()
		}
		copied <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err = <-copied:
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	f.Inputs = append(f.Inputs, ingest.Input{
		Name: name, Attachment: attachmentsOf(f.project, f.project.Dir),
		Open: func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, 0, size)), nil },
	})
	return nil
}

// rename names a run's reports from the project's folder, or by the file alone,
// so that the record does not show this machine's folders. It returns their places.
func (f *Reports) rename(reports []evidence.Report) []string {
	paths := []string{}
	for i := range reports {
		path, inZip, ok := f.placeOf(reports[i].Name)
		if !ok {
			continue
		}
		reports[i].Name = f.recordedName(path) + inZip
		paths = append(paths, path)
	}
	return paths
}

// placeOf returns the real path of the input that a report is, or is in. inZip is the rest of its name.
func (f *Reports) placeOf(name string) (path, inZip string, ok bool) {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if path, ok := f.Paths[name[:end]]; ok {
			return path, name[end:], true
		}
	}
	return "", "", false
}

func (f *Reports) recordedName(path string) string {
	name, inside := f.project.NameOf(path)
	if !inside {
		name = filepath.Base(path)
	}
	name, _ = f.project.Redactor.Text(name)
	return name
}

// nameUnread renames the files in a run's warnings as rename does its reports,
// and adds the files of its folders that were not read.
func (f *Reports) nameUnread(d *evidence.Draft) {
	for i, warning := range d.Run.Warnings {
		rest := strings.TrimPrefix(warning, "passed over ")
		name, _, _ := strings.Cut(rest, ": ")
		if path, inZip, ok := f.placeOf(name); ok {
			d.Run.Warnings[i] = warning[:len(warning)-len(rest)] + f.recordedName(path) + inZip + rest[len(name):]
		}
	}
	const lead, longest = "passed over, as neither named nor beginning as a report: ", 900
	list := ""
	attached := map[string]bool{}
	for _, file := range d.Run.Attachments {
		attached[file.Name] = true
	}
	for _, path := range f.skipped {
		// An attachment of Allure results is named by its file alone.
		if f.seen[disk.RealPath(path)] || strings.Contains(filepath.Base(path), "-attachment") && attached[filepath.Base(path)] {
			continue
		}
		name := f.recordedName(path)
		if list != "" && len(list)+len(name) > longest {
			d.Warning(lead + list)
			list = ""
		}
		list = strings.TrimPrefix(list+", "+name, ", ")
	}
	if list != "" {
		d.Warning(lead + list)
	}
}
