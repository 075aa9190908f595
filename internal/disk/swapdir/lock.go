package swapdir

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// How long Lock waits before it says so, and before it gives up.
const quietWait, longestWait = 5 * time.Second, 10 * time.Minute

// Lock keeps other processes from locking dir until unlock is called or this one
// ends. dir need not exist, and must be free of links. waiting is called with
// the path that another process holds, if that takes long.
//
// It locks folders themselves, and so leaves no file: the parent, which stays
// while dir is made or exchanged, and dir, which as a mount point may have
// another parent elsewhere. Where neither can be locked, as on Windows, it
// locks a file in the temporary folder.
func Lock(ctx context.Context, dir string, waiting func(path string)) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	var held []*flock.Flock
	release := func() {
		for _, lock := range held {
			_ = lock.Close() // closing the file unlocks it in any case
		}
	}
	take := func(lock *flock.Flock) error {
		defer time.AfterFunc(quietWait, func() { waiting(lock.Path()) }).Stop()
		_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
		if err == nil {
			held = append(held, lock)
		}
		return err
	}
	_ = os.MkdirAll(filepath.Dir(dir), 0o755) // New reports why it cannot be made
	for _, folder := range []string{filepath.Dir(dir), dir} {
		if err := take(flock.New(folder, flock.SetFlag(os.O_RDONLY))); err != nil && ctx.Err() != nil {
			release()
			return nil, fmt.Errorf("another process has locked %s; try again when it has ended: %w", folder, err)
		}
	}
	if len(held) == 0 {
		if err := take(flock.New(filepath.Join(os.TempDir(), "asrun-lock-"+shortHash(dir)))); err != nil {
			return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
		}
	}
	return release, nil
}

func shortHash(dir string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(dir))) }

const stageSuffix = ".asrun-stage"

// StagePattern matches the folders of [StageBeside], as a rule for git to ignore.
// A stage has a .gitignore too, but that may go first when the stage is removed.
const StagePattern = ".*" + stageSuffix + "/"

// StageBeside returns where dir is staged. The name is fixed, so that a killed stage can be found.
func StageBeside(dir string) string {
	return filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+stageSuffix)
}

// tempPrefix begins the name of a stage of dir in the temporary folder.
func tempPrefix(dir string) string { return "asrun-stage-" + shortHash(dir) + "-" }

// stagesOf returns the stages of dir that exist.
func stagesOf(dir string) []string {
	var stages []string
	if _, err := os.Lstat(StageBeside(dir)); err == nil {
		stages = append(stages, StageBeside(dir))
	}
	entries, _ := os.ReadDir(os.TempDir()) // it need not be listable
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), tempPrefix(dir)) {
			stages = append(stages, filepath.Join(os.TempDir(), entry.Name()))
		}
	}
	return stages
}

func removeStages(dir string) (err error) {
	for _, stage := range stagesOf(dir) {
		err = errors.Join(err, os.RemoveAll(stage))
	}
	return err
}

// Clear removes what killed stages of dir left: new content, or the old that
// was swapped out. It waits for a stage that is at work, as [Lock] does.
func Clear(ctx context.Context, dir string, waiting func(path string)) error {
	if len(stagesOf(dir)) == 0 {
		return nil
	}
	unlock, err := Lock(ctx, dir, waiting)
	if err != nil {
		return err
	}
	defer unlock()
	return removeStages(dir)
}
