package testcmd

import (
	"io"

	"github.com/asrun-dev/asrun/internal/disk/tempfile"
)

// A spool keeps bytes in a temporary file. After an error it keeps no more, and
// lets the command go on.
type spool struct {
	file tempfile.File
	size int64
	err  error
}

func (s *spool) Write(data []byte) (int, error) {
	if s.file.File == nil && s.err == nil {
		s.file, s.err = tempfile.New()
	}
	if s.err == nil {
		_, s.err = s.file.Write(data)
	}
	if s.err == nil {
		s.size += int64(len(data))
	}
	return len(data), nil
}

// section reads what was kept from one place up to another.
func (s *spool) section(from, to int64) io.Reader {
	return io.NewSectionReader(s.file, from, max(0, min(to, s.size)-from))
}

func (s *spool) close() {
	if s.file.File != nil {
		_ = s.file.Close() // nothing more is read from it
	}
}
