package record

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/disk"
)

// attachmentsOf returns an opener of the files that a report in dir names. A
// report is anyone's text, and what is kept may be published, so it opens only
// regular files in the project or beside the report, and no hidden file or key.
func attachmentsOf(p *project.Project, dir string) func(name string) (io.ReadCloser, error) {
	return func(name string) (io.ReadCloser, error) {
		var refusal error
		for _, place := range attachmentPlaces(name, dir, disk.RealPath(p.Dir)) {
			file, err := openAttachment(p, place, dir)
			if err == nil {
				return file, nil
			}
			if !errors.Is(err, fs.ErrNotExist) {
				refusal = cmp.Or(refusal, err)
			}
		}
		return nil, cmp.Or(refusal, errors.New("it is not in the project or beside the report"))
	}
}

// attachmentPlaces lists where a name may point. For an absolute path, which may
// be from another machine, it also tries the path's endings beside the report.
func attachmentPlaces(name, dir, projectDir string) []string {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "file://"), "[sandbox]/")
	if !strings.HasPrefix(name, "/") && !strings.Contains(name, ":/") {
		return []string{filepath.Join(dir, name), filepath.Join(projectDir, name)}
	}
	places := []string{filepath.Clean(name)}
	parts := strings.Split(name, "/")
	for i := max(1, len(parts)-8); i < len(parts)-1; i++ {
		places = append(places, filepath.Join(dir, filepath.Join(parts[i:]...)))
	}
	return places
}

func openAttachment(p *project.Project, place, dir string) (*os.File, error) {
	if _, err := filepath.EvalSymlinks(place); err != nil {
		return nil, err
	}
	path, root := disk.RealPath(place), disk.RealPath(p.Dir)
	if !disk.IsUnder(root, path) {
		// A report's folder may contain the project, as the home folder does. Then
		// only the files directly in it count as beside the report.
		tooDeep := disk.IsUnder(dir, root) && filepath.Dir(path) != dir && path != dir
		if !disk.IsUnder(dir, path) || tooDeep {
			return nil, errors.New("it lies outside the project and the report's folder")
		}
		root = dir
	}
	name, _ := filepath.Rel(root, path) // path is under root
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case p.IsOwn(path, project.OwnKeys):
		return nil, errors.New("it is a signing key")
	case strings.Contains("/"+filepath.ToSlash(name), "/."):
		return nil, errors.New("it is hidden, or in a hidden folder")
	}
	return os.OpenInRoot(root, name)
}
