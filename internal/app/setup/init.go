// Package setup starts a project: its settings, key, starter and CI workflow.
package setup

import (
	"bytes"
	"context"
	"embed"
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

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/keys"
	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/suite"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/disk/swapdir"
	"github.com/asrun-dev/asrun/internal/disk/tempfile"
	"github.com/asrun-dev/asrun/internal/sandbox/hostenv"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// Each folder of starters but "common" is an example that `init` can write.
//
//go:embed all:starters
var starters embed.FS

const publicKeyFile = "asrun.pub"

// InitOptions say what [Init] writes beside the settings.
type InitOptions struct {
	Bare bool
	// Detect is as Bare, and declares the suites that the project's files show.
	Detect bool
	// Example is one of [Examples], or "" for the starter that can run here.
	Example string
	// CI is github or gitlab, to write its workflow too.
	CI string
	// Keyless makes that workflow sign as itself, with no secret.
	Keyless bool
}

// Initialized says what [Init] did.
type Initialized struct {
	Dir     string `json:"dir"`
	Example string `json:"example,omitzero"`
	// Site is the folder that `publish` will write, from Dir.
	Site string `json:"site"`
	// Written and Kept are files, named from Dir. Those in Kept were there already.
	Written []string `json:"written"`
	Kept    []string `json:"kept"`
	Key     string   `json:"key"`
	KeyID   string   `json:"keyId"`
	NewKey  bool     `json:"newKey"`
	// Workflow is the CI service's file among them, if one was asked for.
	Workflow string `json:"workflow,omitzero"`
	// Keyless is set if a keyless one was written.
	Keyless *Keyless `json:"keyless,omitzero"`
	// Suites are those that were asked to be detected. Undeclared names the ones that were seen unasked.
	Suites     []suite.Detected `json:"suites,omitzero"`
	Undeclared []string         `json:"undeclared,omitzero"`
}

// Examples returns the names of the examples.
func Examples() []string {
	entries, _ := starters.ReadDir("starters") // it is embedded
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "common" {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Init makes dir a project, and makes a key if there is none. It overwrites
// nothing, and adds only to .gitignore and to the suites and signers of asrun.yaml.
func Init(ctx context.Context, dir string, opts InitOptions, host project.Host) (*Initialized, error) {
	if opts.Keyless && opts.CI == "" {
		return nil, errors.New("--keyless signs as a workflow, so it needs one: add --ci github or --ci gitlab")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	done := &Initialized{Dir: dir}
	// A project that only asks for a workflow has its own fixtures.
	if _, err := os.Stat(filepath.Join(dir, config.File)); err == nil && opts.CI != "" && opts.Example == "" {
		opts.Bare = true
	}
	if done.Example, err = chooseExample(ctx, dir, opts); err != nil {
		return nil, err
	}
	files, err := starterFiles(done.Example)
	var ci *workflow
	if err == nil && opts.CI != "" {
		ci, err = planWorkflow(ctx, dir, opts, host)
	}
	if err != nil {
		return nil, err
	}
	done.leaveNotesAlone(files, host)
	ignored := append([]string{"/" + project.StateDir + "/"}, done.chooseSite(ctx, files, host)...)
	key, err := done.findKey(ctx, host)
	if err != nil {
		return nil, err
	}
	public := key.Signer.Public()
	done.Key, done.KeyID, files[publicKeyFile] = key.Ref, public.ID(), []byte(public.PEM())
	fill := strings.NewReplacer("{{title}}", string(evidence.StringValue(filepath.Base(dir))), "{{date}}", time.Now().Format(time.DateOnly))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := done.write(name, []byte(fill.Replace(string(files[name])))); err != nil {
			return nil, err
		}
	}
	if err := done.ignore(ignored...); err != nil {
		return nil, err
	}
	if listed, err := keys.ReadPublicKey(filepath.Join(dir, publicKeyFile)); err != nil || !listed.Equal(public) {
		host.Warnf("%s holds another key than yours, %s: `asrun key add` lists yours as a signer too", publicKeyFile, evidence.Short(public.ID()))
	}
	if opts.Detect {
		err = done.declareSuites(ctx)
	} else if opts.Example == "" {
		done.Undeclared = done.undeclared(ctx)
	}
	if err == nil && ci != nil {
		err = done.addWorkflow(ctx, ci, host)
	}
	return done, err
}

func chooseExample(ctx context.Context, dir string, opts InitOptions) (string, error) {
	switch {
	case opts.Bare && opts.Example != "":
		return "", errors.New("--bare writes no example: leave out one of --bare and --example")
	case opts.Detect && opts.Example != "":
		return "", errors.New("--detect writes no example: leave out one of --detect and --example")
	case opts.Example != "" && !slices.Contains(Examples(), opts.Example):
		return "", fmt.Errorf("unknown example %q; %s", opts.Example, yamlfile.Suggest(opts.Example, Examples()))
	case opts.Bare || opts.Detect || opts.Example != "":
		return opts.Example, nil
	}
	if _, err := os.Stat(dir); err != nil {
		dir = "."
	}
	for _, starter := range [][2]string{{"node", "node"}, {"python", "python3"}} {
		if _, err := hostenv.FindProgram(ctx, starter[1], dir); err == nil {
			return starter[0], nil
		}
	}
	return "sh", nil
}

func (done *Initialized) findKey(ctx context.Context, host project.Host) (key keys.Key, err error) {
	key.Ref, err = config.DefaultKey()
	if p, openErr := project.Open(done.Dir, host); openErr == nil && p.Dir == done.Dir {
		key.Ref, err = keys.Ref(ctx, p)
	}
	if err != nil {
		return keys.Key{}, err
	}
	if _, statErr := os.Stat(key.Ref); config.IsKeyPath(key.Ref) && errors.Is(statErr, fs.ErrNotExist) {
		// Another init may make the key first, and then that one serves.
		if made, err := keys.Generate(host, key.Ref, false); !errors.Is(err, fs.ErrExist) {
			done.NewKey = true
			return made, err
		}
	} else if statErr == nil {
		tempfile.ClearBeside(key.Ref) // a kill just after the key was made leaves a copy of it
	}
	key.Signer, err = keys.Open(ctx, host, key.Ref)
	return key, err
}

// starterFiles returns an example's files. It gets the common settings unless
// it has its own, and the common note if it has the fixture that the note is about.
func starterFiles(example string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, dir := range []string{"starters/common", "starters/" + example} {
		if dir == "starters/" {
			break
		}
		err := fs.WalkDir(starters, dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[strings.TrimPrefix(name, dir+"/")], err = starters.ReadFile(name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if files[path.Join(project.FixturesDir, "user-id.yaml")] == nil {
		delete(files, path.Join(project.NotesDir, project.StarterNote))
	}
	return files, nil
}

func (done *Initialized) write(name string, data []byte) error {
	target := filepath.Join(done.Dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	switch err := disk.Create(target, data, 0o644); {
	case errors.Is(err, fs.ErrExist):
		done.Kept = append(done.Kept, name)
	case err != nil:
		return err
	default:
		done.Written = append(done.Written, name)
	}
	return nil
}

// markWritten moves a file that was kept at first, and then edited, to those that were written.
func (done *Initialized) markWritten(name string) {
	if i := slices.Index(done.Kept, name); i >= 0 {
		done.Kept, done.Written = slices.Delete(done.Kept, i, i+1), append(done.Written, name)
	}
}

// ignore appends to .gitignore the rules that it lacks.
func (done *Initialized) ignore(rules ...string) error {
	const name = ".gitignore"
	target := filepath.Join(done.Dir, name)
	before, err := os.ReadFile(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text := withRules(before, rules...)
	if bytes.Equal(text, before) {
		done.Kept = append(done.Kept, name)
		return nil
	}
	done.Written = append(done.Written, name)
	// What a kill leaves must not be committed, since a later command deletes it. These
	// rules only come with others, so that init never makes a set-up project's tree dirty.
	return disk.Replace(target, withRules(text, tempfile.BesidePattern, swapdir.StagePattern))
}

// withRules returns the text of a .gitignore, followed by the rules that it lacks.
func withRules(before []byte, rules ...string) []byte {
	text, present := bytes.Clone(before), strings.Split(string(before), "\n")
	for _, rule := range rules {
		isRule := func(line string) bool {
			return strings.Trim(strings.TrimRight(line, " \r"), "/") == strings.Trim(rule, "/")
		}
		if !slices.ContainsFunc(present, isRule) {
			if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
				text = append(text, '\n')
			}
			text = fmt.Appendf(text, "%s\n", rule)
		}
	}
	return text
}
