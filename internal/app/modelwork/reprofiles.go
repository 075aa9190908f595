package modelwork

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/agent/repro"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/execute"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner"
)

// mostReproText bounds the description and the code together: all of it goes to the model, twice.
const mostReproText = 256 << 10

// readCode returns an attempt with its name and its files.
func (x *reproduction) readCode(ctx context.Context, file string) (*repro.Attempt, error) {
	p := x.project
	name, inside := p.NameOf(file)
	if !inside {
		return nil, fmt.Errorf("%s is outside the project: copy it in first", file)
	}
	code, err := execute.WorkingCode(ctx, p, true)
	if err != nil {
		return nil, err
	}
	defer code.Close()
	x.checkout = code.Checkout
	// What the patterns match goes to a model, so they match nothing among the notes or in a site.
	listed := slices.DeleteFunc(code.Tree.Files, func(name string) bool {
		return slices.ContainsFunc(code.Tree.Reserved, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
	})
	names, err := matchInputs(listed, name, x.opts.Inputs)
	if err != nil {
		return nil, err
	}
	var files []runner.File
	room := int64(mostReproText - len(x.opts.Bug))
	for _, name := range names {
		data, err := readText(code.Tree.FS, name, room)
		if err != nil {
			return nil, err
		}
		files, room = append(files, runner.File{Name: name, Data: data}), room-int64(len(data))
	}
	attempt := &repro.Attempt{Bug: x.opts.Bug, File: files[0], Inputs: files[1:], Redact: func(text string) string {
		text, _ = p.Redactor.Text(text)
		return text
	}}
	return attempt, x.chooseName(attempt)
}

// matchInputs returns file, and then the listed files that the patterns match.
func matchInputs(listed []string, file string, patterns []string) ([]string, error) {
	names := []string{file}
	for _, pattern := range patterns {
		matched := slices.DeleteFunc(slices.Clone(listed), func(name string) bool {
			return !doublestar.MatchUnvalidated(path.Join(pattern, "**"), name) && !doublestar.MatchUnvalidated(path.Clean(pattern), name)
		})
		if len(matched) == 0 {
			return nil, fmt.Errorf("--input %q matches no file: paths start at the folder that holds %s, and files that git ignores do not count", pattern, config.File)
		}
		names = append(names, slices.DeleteFunc(matched, func(name string) bool { return slices.Contains(names, name) })...)
	}
	return names, nil
}

// readText follows no link, which could lead to a file that git ignores.
func readText(fsys fs.FS, name string, room int64) ([]byte, error) {
	switch info, err := fs.Lstat(fsys, name); {
	case err != nil || !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file in the project: name one, and not a link to it", name)
	case info.Size() > room:
		return nil, fmt.Errorf("with %s, the code and the description come to more than %d KiB: name less", name, mostReproText>>10)
	}
	data, err := fs.ReadFile(fsys, name)
	if err == nil && !utf8.Valid(data) {
		err = fmt.Errorf("%s is not text in UTF-8: leave it out, or convert it", name)
	}
	return data, err
}

const reproNameLetters = "abcdefghijklmnopqrstuvwxyz0123456789-"

// chooseName finds a name under which nothing would be overwritten, and no runs mixed.
func (x *reproduction) chooseName(a *repro.Attempt) error {
	p := x.project
	fixtures, _ := execute.FixturesIn(p, p.Path(project.FixturesDir)) // there may be none, and a broken one is not this command's concern
	taken := func() bool {
		return slices.ContainsFunc(fixtures, func(f *runner.Fixture) bool { return f.Name == a.Name }) ||
			slices.ContainsFunc([]string{a.FixturePath(), a.Dir(), reproNotePath(a)}, func(name string) bool {
				_, err := os.Lstat(p.Path(name))
				return err == nil
			})
	}
	a.Name = x.opts.Name
	if a.Name != "" {
		if len(a.Name) > 60 || strings.Trim(a.Name, reproNameLetters) != "" || strings.Trim(a.Name, "-") != a.Name || taken() {
			return fmt.Errorf("--name %q is taken, or is not up to 60 of a-z, 0-9 and inner hyphens: choose another", a.Name)
		}
		return nil
	}
	stem := strings.ToLower(strings.TrimSuffix(path.Base(a.File.Name), path.Ext(a.File.Name)))
	words := strings.FieldsFunc(fmt.Sprintf("repro %.40s", stem), func(r rune) bool { return r == '-' || !strings.ContainsRune(reproNameLetters, r) })
	a.Name = strings.Join(words, "-")
	for n, base := 2, a.Name; taken(); n++ {
		a.Name = fmt.Sprint(base, "-", n)
	}
	return nil
}

func reproNotePath(a *repro.Attempt) string { return project.NotesDir + "/" + a.Name + ".md" }

// write adds the attempt's files to the project, and replaces none.
func (x *reproduction) write(a *repro.Attempt, result *repro.Result) (err error) {
	if result.Reproduced {
		result.Files[reproNotePath(a)] = x.draftNote(a)
	}
	for _, name := range slices.Sorted(maps.Keys(result.Files)) {
		target := x.project.Path(name)
		writeErr := os.MkdirAll(filepath.Dir(target), 0o755)
		if writeErr == nil {
			writeErr = disk.Create(target, result.Files[name], 0o644)
		}
		err = errors.Join(err, writeErr)
		if writeErr == nil {
			x.Files = append(x.Files, name)
		}
	}
	return err
}

// draftNote holds none of the model's words, and the user's only as a block of code.
func (x *reproduction) draftNote(a *repro.Attempt) []byte {
	var note bytes.Buffer
	report := strings.NewReplacer("\r\n", "\n    ", "\n", "\n    ", "\r", "\n    ").Replace(strings.TrimSpace(a.Redact(a.Bug)))
	fmt.Fprintf(&note, "---\ntitle: %s\ndate: %s\ndraft: true\n---\n\nThe report:\n\n    %s\n\n",
		evidence.StringValue("A bug in "+a.File.Name), x.project.Now().Format(time.DateOnly), report)
	note.WriteString("A model proposed the assertions, which were signed before it was asked for a patch.\n\n")
	runs := evidence.StringValue(x.Runs[0].ID)
	claims := fmt.Sprintf("- {say: The original fails the test., run: %s, verdict: failed}\n", runs)
	if len(x.Runs) > 1 && x.Runs[1].Origin == evidence.OriginJudged {
		patched := evidence.StringValue(x.Runs[1].ID)
		runs += ", " + patched
		if x.Fixed() {
			claims += fmt.Sprintf("- {say: The same test passes with the patch., fixed: [%s]}\n", runs)
		} else {
			claims += fmt.Sprintf("- {say: The patch does not pass it., run: %s, verdict: %s}\n", patched, x.Runs[1].Verdict)
		}
	}
	fmt.Fprintf(&note, "```evidence\nruns: [%s]\n```\n\n```claims\n%s- {say: The code is right for other inputs., untested: true}\n```\n", runs, claims)
	return note.Bytes()
}
