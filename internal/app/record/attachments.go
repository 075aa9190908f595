package record

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/project"
)

// attachmentsOf returns an opener of the files that a report in dir names. A
// report is anyone's text, and what is kept may be published, so it opens only
// regular files in the project or beside the report, and no hidden file or key.
func attachmentsOf(p *project.Project, dir string) func(name string) (io.ReadCloser, error) {
	return func(name string) (io.ReadCloser, error) {
		project, err := existingPath(p.Dir)
		if err != nil {
			return nil, err
		}
		var refusal error
		for _, place := range attachmentPlaces(name, dir, project) {
			file, err := openAttachment(place, dir, project)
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

// attachmentPlaces lists where a name may point. An absolute path from another
// machine often ends as one beside the report does.
func attachmentPlaces(name, dir, project string) []string {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "file://"), "[sandbox]/")
	if !strings.HasPrefix(name, "/") && !strings.Contains(name, ":/") {
		return []string{filepath.Join(dir, name), filepath.Join(project, name)}
	}
	places := []string{filepath.FromSlash(name)}
	parts := strings.Split(name, "/")
	for i := max(1, len(parts)-8); i < len(parts)-1; i++ {
		places = append(places, filepath.Join(dir, filepath.Join(parts[i:]...)))
	}
	return places
}

func openAttachment(place, dir, project string) (*os.File, error) {
	path, err := existingPath(place)
	if err != nil {
		return nil, err
	}
	root := project
	name, inside := below(project, path)
	if !inside {
		root = dir
		name, inside = below(dir, path)
		// In a folder around the project, such as the home folder, beside means no deeper.
		if _, around := below(dir, project); around && filepath.Base(name) != name {
			inside = false
		}
	}
	info, err := os.Stat(path)
	switch {
	case !inside:
		return nil, errors.New("it lies outside the project and the report's folder")
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case isKeyFile(path, info):
		return nil, errors.New("it is a signing key")
	case strings.Contains("/"+filepath.ToSlash(name), "/."):
		return nil, errors.New("it is hidden, or in a hidden folder")
	}
	return os.OpenInRoot(root, name)
}

func isKeyFile(path string, info fs.FileInfo) bool {
	return slices.ContainsFunc(config.KeyPaths(), func(key string) bool {
		known, err := os.Stat(key)
		key, _ = existingPath(key)
		_, inside := below(key, path)
		return err == nil && (inside || os.SameFile(known, info))
	})
}

// below returns path as seen from dir, and whether it lies inside.
func below(dir, path string) (string, bool) {
	name, err := filepath.Rel(dir, path)
	return name, err == nil && filepath.IsLocal(name)
}
