package testcmd

import (
	"bytes"

	"github.com/asrun-dev/asrun/internal/disk/tempfile"
)

// A spool keeps a command's stdout in a temporary file. Once it is full or has
// an error it keeps no more, and lets the command go on.
type spool struct {
	file       tempfile.File
	size, room int64
	// hasText is set by the first byte that is not blank.
	hasText, full bool
	err           error
}

func (s *spool) Write(data []byte) (int, error) {
	if s.file.File == nil && s.err == nil {
		s.file, s.err = tempfile.New()
	}
	s.size += int64(len(data))
	s.full = s.size > s.room
	s.hasText = s.hasText || len(bytes.TrimSpace(data)) > 0
	if !s.full && s.err == nil {
		_, s.err = s.file.Write(data)
	}
	return len(data), nil
}

func (s *spool) close() {
	if s.file.File != nil {
		_ = s.file.Close() // nothing more is read from it
	}
}
