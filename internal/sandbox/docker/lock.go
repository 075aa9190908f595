package docker

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/asrun-dev/asrun/internal/memfs"
	"github.com/asrun-dev/asrun/internal/sandbox"
)

// LockFile pins the docker sandbox's image. It belongs in version control.
const LockFile = "asrun.lock"

const lockVersion = 1

// Lock is the content of [LockFile].
type Lock struct {
	Version int `json:"version"`
	// Image is the name that was pinned.
	Image string `json:"image,omitempty"`
	// Digest is "repository@sha256:…", or "sha256:…" for an image in no registry.
	Digest string `json:"digest"`
	// InputsKey is a hash of the name, the Dockerfile and the other inputs.
	InputsKey string `json:"inputsKey"`
}

func isDigest(image string) bool {
	return regexp.MustCompile(`^([a-zA-Z0-9][^@\s]*@)?sha256:[0-9a-f]{64}$`).MatchString(image)
}

// CheckImage returns the pin if it is current. It needs no engine. An image that
// is named by digest, with no Dockerfile, is its own pin.
func CheckImage(cfg Config) (Lock, error) {
	if !cfg.HasImage() {
		return Lock{}, errNoImage()
	}
	in, err := readInputs(cfg)
	if err != nil {
		return Lock{}, err
	}
	if cfg.Dockerfile == "" && isDigest(cfg.Image) {
		return Lock{lockVersion, cfg.Image, cfg.Image, in.key}, nil
	}
	text, err := os.ReadFile(filepath.Join(cfg.Dir, LockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Lock{}, sandbox.Refusef("%w: there is no %s; run %s and commit that file", sandbox.ErrNotPinned, LockFile, pinCommand)
	}
	var lock Lock
	if err == nil {
		err = json.Unmarshal(text, &lock)
	}
	switch {
	case lock.Version > lockVersion:
		return Lock{}, sandbox.Refusef("%s has version %d, and this asrun reads version %d: upgrade asrun", LockFile, lock.Version, lockVersion)
	case err != nil:
		return Lock{}, sandbox.Refusef("%s cannot be read (%w): run %s to write it anew", LockFile, err, pinCommand)
	case !isDigest(lock.Digest):
		return Lock{}, sandbox.Refusef("%w: %s has %q where a digest should be; run %s", sandbox.ErrNotPinned, LockFile, lock.Digest, pinCommand)
	case lock.InputsKey != in.key:
		return Lock{}, sandbox.Refusef("%w: %s is stale, since the image's name, Dockerfile or inputs have changed; run %s", sandbox.ErrNotPinned, LockFile, pinCommand)
	}
	return lock, nil
}

func (l Lock) write(dir string) error {
	text, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, LockFile), append(text, '\n'), 0o644)
}

// inputs are all that an image is made from.
type inputs struct {
	files memfs.FS
	key   string
}

func readInputs(cfg Config) (inputs, error) {
	root, err := os.OpenRoot(cfg.Dir)
	if err != nil {
		return inputs{}, err
	}
	defer root.Close()
	names, err := inputNames(root.FS(), cfg)
	if err != nil {
		return inputs{}, err
	}
	in := inputs{files: memfs.FS{}}
	for _, name := range names {
		info, err := root.Stat(name)
		var data []byte
		if err == nil {
			data, err = root.ReadFile(name)
		}
		if err != nil {
			return inputs{}, sandbox.Refusef("an input of the sandbox's image cannot be read: %w", err)
		}
		in.files[name] = memfs.File{Data: data, Mode: info.Mode().Perm()}
	}
	// Modes stay out of the key, which must be the same in a Windows checkout.
	hash := sha256.New()
	fmt.Fprintf(hash, "image %q dockerfile %q\n", cfg.Image, cfg.Dockerfile)
	for _, name := range slices.Sorted(maps.Keys(in.files)) {
		fmt.Fprintf(hash, "%x %q\n", sha256.Sum256(in.files[name].Data), name)
	}
	in.key = hex.EncodeToString(hash.Sum(nil))
	return in, nil
}

func inputNames(tree fs.FS, cfg Config) ([]string, error) {
	if cfg.Dockerfile == "" {
		if len(cfg.Inputs) > 0 {
			return nil, sandbox.Refusef("sandbox.inputs are the files that a Dockerfile needs: set sandbox.dockerfile too")
		}
		return nil, nil
	}
	names := []string{path.Clean(cfg.Dockerfile)}
	for _, pattern := range cfg.Inputs {
		pattern = path.Clean(pattern)
		if info, err := fs.Stat(tree, pattern); err == nil && info.IsDir() {
			pattern = path.Join(pattern, "**")
		}
		matches, err := doublestar.Glob(tree, pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		if err != nil || len(matches) == 0 {
			return nil, sandbox.Refusef("sandbox.inputs: %q matches no file in the project", pattern)
		}
		names = append(names, matches...)
	}
	// The lock cannot hash itself, and the ledger and the history are nobody's input.
	return slices.DeleteFunc(names, func(name string) bool {
		return doublestar.MatchUnvalidated("{"+LockFile+",.asrun/**,.git/**}", name)
	}), nil
}
