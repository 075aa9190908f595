package gocache

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Compiler names the shim that is the compile step.
const Compiler = "asrun-go-compile"

// failLinks is a -toolexec that runs all of Go's tools but the linker, whose work Go does not keep.
const failLinks = `/bin/sh -c 'case "$0 $1" in */link\ -V=full) ;; */link\ *) exit 1;; esac; exec "$0" "$@"'`

// Compile is the compile step, inside its sandbox. args are the folder for the new
// entries, and then a build's arguments. It returns an exit code.
func Compile(args []string) int {
	// Only `go test` itself compiles and vets under the very keys that it will look for.
	// No program has the name that -exec gives, so a test binary could not start if there were one.
	flags := []string{"test", "-count=1", "-exec=asrun-runs-no-tests"}
	if runtime.GOOS != "windows" {
		flags = append(flags, "-toolexec="+failLinks)
	}
	began := time.Now()
	cmd := exec.Command("go", slices.Concat(flags, args[1:])...)
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); err == nil || ok && exit.ExitCode() > 0 {
		err = export(os.Getenv("GOCACHE"), args[0], began)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// export copies the entries that were made since a time. Those that were only used are
// another cache's, which tests may have written outside asrun.
func export(from, to string, since time.Time) error {
	const clockSlack = 2 * time.Second
	for i := range 256 {
		dir := fmt.Sprintf("%02x", i)
		if !isNewer(filepath.Join(from, dir), time.Since(since)+clockSlack) {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(from, dir))
		for _, e := range entries {
			action := filepath.Join(dir, e.Name())
			if !e.Type().IsRegular() || !strings.HasSuffix(action, "-a") || !isNewer(filepath.Join(from, action), time.Since(since)+clockSlack) {
				continue
			}
			if err := exportEntry(from, to, action, since); err != nil {
				return err
			}
		}
	}
	return nil
}

// exportEntry reads an action's file, which is "v1 ACTION OUTPUT SIZE NANOSECONDS".
func exportEntry(from, to, action string, since time.Time) error {
	data, _ := os.ReadFile(filepath.Join(from, action))
	fields := strings.Fields(string(data))
	if len(fields) != 5 || fields[0] != "v1" || len(fields[2]) != 64 {
		return nil
	}
	if made, _ := strconv.ParseInt(fields[4], 10, 64); made < since.UnixNano() {
		return nil
	}
	for _, name := range []string{filepath.Join(fields[2][:2], fields[2]+"-d"), action} {
		if err := copyWhole(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}

// copyWhole lets no other asrun see a part of the file. Unlike disk.Replace it does not
// wait for the disk, which thousands of entries cannot afford: Go checks their sizes.
func copyWhole(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(to), "new-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = io.Copy(temp, source)
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), to)
}
