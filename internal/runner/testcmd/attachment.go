package testcmd

import (
	"errors"
	"io"
	"path"
	"strings"
)

// attachable matches the new files that leave the sandbox in case a report names
// them. That is known only once the report has been read, and the sandbox is gone.
const attachable = "**/*.{png,jpg,jpeg,gif,webp,webm,mp4,zip,txt,log,md}"

// Attachment opens a file that a report names: by its path in the sandbox, or from
// the report's folder, the command's or the project's. It never reads the host.
func (o *Outcome) Attachment(report, name string) (io.ReadCloser, error) {
	name = strings.TrimPrefix(name, "file://")
	candidates := []string{path.Join(path.Dir(report), name), path.Join(o.command.Dir, name), path.Clean(name)}
	for _, work := range []string{"[sandbox]/", o.Result.WorkPath + "/"} {
		if rest, ok := strings.CutPrefix(name, work); ok {
			candidates = []string{path.Clean(rest)}
		}
	}
	for _, candidate := range candidates {
		if f, ok := o.attachable[candidate]; ok {
			return io.NopCloser(o.content(f)), nil
		}
	}
	return nil, errors.New("it is not among the " + attachable + " that the command wrote")
}
