package guest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/asrun-dev/asrun/internal/sandbox/wire"
)

// The Landlock versions that brought something needed here. The system calls
// are made directly, since libraries restrict every thread of a process.
const (
	abiTruncate = 3 // Linux 6.2
	abiScopes   = 6 // Linux 6.12
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	// allRights is every right up to abiTruncate.
	allRights = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
)

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

func landlockABI() (int, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, fmt.Errorf("the kernel offers no Landlock: %w", errno)
	}
	if abi < abiTruncate {
		return 0, fmt.Errorf("the kernel's Landlock (version %d) cannot stop a case from truncating the host's files", abi)
	}
	return int(abi), nil
}

// restrictFiles confines the calling thread to the mounts and the scratch space.
func restrictFiles(abi int, setup wire.Setup, scratch []string) error {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: allRights}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(fd))
	rules := ruleset{fd: fd}
	mounts := slices.Concat(setup.System, setup.Mounts)
	for _, m := range mounts {
		if m.Kind == wire.Mask {
			rules.hidden = append(rules.hidden, m.Source)
		}
	}
	for _, m := range mounts {
		switch m.Kind {
		case wire.Mask, wire.Link:
		case wire.Write:
			rules.allow(m.Source, allRights)
		default:
			rules.allow(m.Source, readRights)
		}
	}
	for _, device := range devices {
		rules.allow(device, fileRights)
	}
	rules.allow("/proc", readRights)
	rules.allow(setup.Self[0], readRights)
	for _, dir := range scratch {
		rules.allow(dir, allRights)
	}
	if rules.err != nil {
		return rules.err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

type ruleset struct {
	fd     uintptr
	hidden []string
	err    error
}

// allow grants rights under path. Landlock has no exceptions, so a folder with
// something hidden in it is granted entry by entry.
func (r *ruleset) allow(path string, rights uint64) {
	if !slices.ContainsFunc(r.hidden, func(h string) bool { return strings.HasPrefix(h, path+"/") }) {
		r.add(path, rights)
		return
	}
	entries, _ := os.ReadDir(path)
	for _, e := range entries {
		// A rule on a link would grant what it points to.
		if name := filepath.Join(path, e.Name()); e.Type() != fs.ModeSymlink && !slices.Contains(r.hidden, name) {
			r.allow(name, rights)
		}
	}
}

func (r *ruleset) add(path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return // what the supervisor cannot reach, a case cannot either
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	// EBADFD is for a file that is only in memory, which Landlock does not restrict.
	if errno != 0 && errno != unix.EBADFD {
		r.err = fmt.Errorf("allowing %s: %w", path, errno)
	}
}
