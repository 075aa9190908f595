package guest

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// step is a mount of one case, with its source in the stage. A cache may have several, parted by colons.
type step struct {
	kind           wire.MountKind
	source, target string
}

// prepareMounts gives the calling thread mounts and IPC objects of its own, with
// a new tmpfs for scratch space. The kernel frees them when the case has ended.
func (j *jail) prepareMounts(sc *scratch, files []wire.File) error {
	if err := unix.Unshare(unix.CLONE_NEWNS | unix.CLONE_NEWIPC); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	// Inodes cost memory too, so they are bounded with the bytes.
	options := fmt.Sprintf("mode=755,size=%d,nr_inodes=%d", j.setup.Scratch, 4096+j.setup.Scratch/4096)
	if err := mount("tmpfs", wire.BoxDir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options); err != nil {
		return err
	}
	if err := sc.fill(wire.BoxDir, files); err != nil {
		return err
	}
	if err := os.Mkdir(sc.dir("shm"), 0o755); err != nil {
		return err
	}
	readOnly := []string{"/"}
	steps := j.steps(sc)
	for _, s := range steps {
		if s.kind == wire.Mask {
			if !disk.Exists(s.target) {
				continue // what the supervisor cannot reach, a case cannot either
			}
			readOnly = append(readOnly, s.target)
		}
		if err := j.apply(s, sc); err != nil {
			return err
		}
	}
	for _, l := range j.setup.Layers {
		addLayer(sc.expand(l.Top), sc.expand(l.Over), steps)
	}
	// Only now, because later steps make their mount points in earlier ones.
	for _, target := range readOnly {
		if err := unix.MountSetattr(unix.AT_FDCWD, target, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return &os.PathError{Op: "protecting", Path: target, Err: err}
		}
	}
	return nil
}

// steps returns a case's mounts, outer ones first and links last.
func (j *jail) steps(sc *scratch) []step {
	steps := []step{{wire.Write, sc.dir("tmp"), "/tmp"}, {wire.Write, sc.dir("shm"), "/dev/shm"}}
	if j.setup.WorkAt != "" {
		steps = append(steps, step{wire.Write, sc.work, j.setup.WorkAt})
		sc.work = j.setup.WorkAt
	}
	for i, m := range j.setup.Mounts {
		s := step{m.Kind, staged(i), sc.expand(m.Target)}
		if m.Kind == wire.Link {
			s.source = m.Source
		}
		// What is hidden under the work folder's path is covered by the copy.
		if m.Kind == wire.Mask && m.Target == m.Source && j.coveredByWork(m.Target) {
			continue
		}
		if s.target != sc.work {
			sc.noteMount(s.target)
		}
		if at := slices.IndexFunc(steps, func(o step) bool { return o.kind == wire.Cache && o.target == s.target }); at >= 0 && s.kind == wire.Cache {
			steps[at].source += ":" + s.source
			continue
		}
		steps = append(steps, s)
	}
	depth := func(s step) int {
		if s.kind == wire.Link {
			return unix.PathMax
		}
		return strings.Count(s.target, "/")
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(depth(a), depth(b)) })
	return steps
}

// coveredByWork reports whether the copy at WorkAt covers path, with no mount
// bringing the host's back.
func (j *jail) coveredByWork(path string) bool {
	return j.setup.WorkAt != "" && disk.IsUnder(j.setup.WorkAt, path) && !slices.ContainsFunc(j.setup.Mounts, func(m wire.Mount) bool {
		return m.Kind != wire.Mask && disk.IsUnder(j.setup.WorkAt, m.Target) && disk.IsUnder(m.Target, path)
	})
}

func (j *jail) apply(s step, sc *scratch) error {
	switch s.kind {
	case wire.Link:
		return link(s.source, s.target)
	case wire.Mask:
		return mask(s.target)
	case wire.Cache, wire.Dependencies:
		return j.overlay(s, sc)
	default:
		return bind(s.source, s.target)
	}
}

func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if err := mountPoint(target, info.IsDir()); err != nil {
		return err
	}
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

// mask covers target with an empty folder or file.
func mask(target string) error {
	if info, err := os.Stat(target); err == nil && info.IsDir() {
		return mount("tmpfs", target, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755,size=1m")
	}
	return mount(stage+"/empty", target, "", unix.MS_BIND, "")
}

// overlay mounts a folder so that changes to it go to the scratch space.
func (j *jail) overlay(s step, sc *scratch) error {
	layer, err := os.MkdirTemp(sc.base, ".layer")
	if err != nil {
		return err
	}
	for _, dir := range []string{layer + "/upper", layer + "/work", s.target} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	// Files of a user that the namespace does not map cannot be copied up.
	lower := slices.DeleteFunc(strings.Split(s.source, ":"), func(source string) bool { return !mapped(source) })
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s/upper,workdir=%[2]s/work,userxattr", strings.Join(lower, ":"), layer)
	if len(lower) > 0 && mount("overlay", s.target, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options) == nil {
		return nil
	}
	if s.kind == wire.Cache {
		j.note("A cache started empty, because no overlay could be mounted on it.")
		return nil
	}
	j.note("A folder of dependencies was read-only, because no overlay could be mounted on it.")
	return bind(s.source, s.target)
}

// addLayer mounts top over a folder if it can. That would uncover what a mount
// below the folder covers, so such a folder is left alone.
func addLayer(top, over string, steps []step) {
	over = disk.RealPath(over)
	isBelow := func(s step) bool { return strings.HasPrefix(disk.RealPath(s.target), over+"/") }
	if strings.ContainsAny(top+over, `:,\`) || slices.ContainsFunc(steps, isBelow) {
		return
	}
	_ = mount("overlay", over, "overlay", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_RDONLY, "lowerdir="+top+":"+over+",userxattr") // see sandbox.Spec.Layers
}

// mapped reports whether the owner of path is the box's user. Every other owner
// shows as that user too, but only an owner may open with O_NOATIME.
func mapped(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOATIME|unix.O_CLOEXEC, 0)
	return err == nil && unix.Close(fd) == nil
}

func (j *jail) note(text string) {
	if !slices.Contains(j.notes, text) {
		j.notes = append(j.notes, text)
	}
}
