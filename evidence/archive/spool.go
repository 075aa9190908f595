package archive

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/disk/tempfile"
)

// A spool is a Store in one temporary file. A stranger's paths are only keys
// in it, so nothing can be written anywhere else.
type spool struct {
	file    tempfile.File
	mu      sync.Mutex
	end     int64
	extents map[string]extent
}

type extent struct{ offset, size int64 }

func newSpool() (*spool, error) {
	file, err := tempfile.New()
	if err != nil {
		return nil, spoolError(err)
	}
	return &spool{file: file, extents: map[string]extent{}}, nil
}

// spoolError keeps a full disk from being taken for a fault in the archive.
func spoolError(err error) error {
	return fmt.Errorf("%w into a temporary file: %v", evidence.ErrUnreachable, err) //nolint:errorlint // its cause must not pass for the archive's
}

func (s *spool) Put(path string, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.file.WriteAt(data, s.end); err != nil {
		return spoolError(err)
	}
	s.extents[path] = extent{s.end, int64(len(data))}
	s.end += int64(len(data))
	return nil
}

func (s *spool) Get(path string, limit int64) ([]byte, error) {
	s.mu.Lock()
	e, ok := s.extents[path]
	s.mu.Unlock()
	if !ok {
		return nil, fs.ErrNotExist
	}
	return readLimited(io.NewSectionReader(s.file, e.offset, e.size), e.size, limit)
}

func (s *spool) list() ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.extents)), nil
}

func (s *spool) Close() error { return s.file.Close() }
