package tempfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

// A Named is a temporary file or folder that is used by its name. Its process holds a lock on it,
// so one without a lock was left by a kill, and the next one that is made beside it clears it away.
// Where there are no such locks, as on Windows, it stays.
type Named struct {
	Path string
	lock *flock.Flock
}

// A name ends with so many random letters and digits.
const randomLength = 8

// mark comes before those letters. Since they may spell a word, it must be in no name that a user would choose.
const mark = "asrun-tmp-"

// BesidePattern matches the files of [NewBeside], as a rule for git to ignore.
const BesidePattern = ".*." + mark + "*"

var (
	dirName    = regexp.MustCompile(`^` + mark + `[A-Z2-7]{8}$`)
	besideName = regexp.MustCompile(`^\..+\.` + mark + `[A-Z2-7]{8}$`)
)

// NewDir makes a folder in the system's temporary folder that only this user can enter.
func NewDir() (*Named, error) {
	clearAbandoned(os.TempDir(), dirName, fs.ModeDir)
	return claim(filepath.Join(os.TempDir(), mark), func(path string) error { return os.Mkdir(path, 0o700) })
}

// NewBeside makes an empty file in the folder of path, and opens it for writing. The caller closes both.
func NewBeside(path string, mode fs.FileMode) (named *Named, file *os.File, err error) {
	ClearBeside(path)
	named, err = claim(filepath.Join(filepath.Dir(path), besidePrefix(path)), func(path string) (err error) {
		file.Close() // that of an earlier try, if any
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		return err
	})
	return named, file, err
}

// ClearBeside removes the files of [NewBeside] that kills have left in the folder of path.
func ClearBeside(path string) { clearAbandoned(filepath.Dir(path), besideName, 0) }

func besidePrefix(path string) string { return "." + filepath.Base(path) + "." + mark }

// IsBeside reports whether [NewBeside] gives such a name to a file for path.
func IsBeside(path, name string) bool {
	rest, ok := strings.CutPrefix(name, besidePrefix(path))
	return ok && len(rest) == randomLength
}

// IsAnyBeside reports whether a path names a file of [NewBeside].
func IsAnyBeside(path string) bool {
	return strings.Contains(path, mark) && besideName.MatchString(filepath.Base(path))
}

// Close removes whatever is at Path.
func (n *Named) Close() error { return errors.Join(os.RemoveAll(n.Path), n.lock.Close()) }

// claim starts again if another process takes the new entry for abandoned before it is locked.
func claim(prefix string, create func(path string) error) (*Named, error) {
	for {
		n := &Named{Path: prefix + rand.Text()[:randomLength]}
		if err := create(n.Path); err != nil {
			return nil, err
		}
		locked, err := n.tryLock()
		if _, gone := os.Lstat(n.Path); !errors.Is(gone, fs.ErrNotExist) && (locked || err != nil) {
			return n, nil //nolint:nilerr // where nobody can lock it, nobody clears it away
		}
		_ = n.lock.Close()
	}
}

func (n *Named) tryLock() (bool, error) {
	n.lock = flock.New(n.Path, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" { // a lock would keep the holder from writing and renaming
		return false, errors.ErrUnsupported
	}
	return n.lock.TryLock()
}

func clearAbandoned(dir string, name *regexp.Regexp, kind fs.FileMode) {
	entries, _ := os.ReadDir(dir) // it need not be listable
	for _, entry := range entries {
		if entry.Type() != kind || !name.MatchString(entry.Name()) {
			continue
		}
		n := &Named{Path: filepath.Join(dir, entry.Name())}
		if locked, _ := n.tryLock(); locked {
			_ = n.Close() // it may be another user's
		}
	}
}
