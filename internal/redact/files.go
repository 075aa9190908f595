package redact

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/klauspost/compress/zip"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/sniff"
)

// ErrTooLarge is the error for a file that unpacks to more than its limit.
var ErrTooLarge = errors.New("it unpacks to more than the limit for a report")

// Kept is a file's content without its secrets, ready for a run.
type Kept struct {
	evidence.Packed
	// Redacted is the number of secrets that were replaced.
	Redacted int
	// Unpacked is set if the file was gzipped, and its content no longer is.
	Unpacked bool
}

// Withheld returns what stands in for a file that could not be redacted.
func Withheld() Kept { return Kept{Packed: evidence.Pack([]byte(Mark)), Redacted: 1} }

// AddTo gives the content to a draft, and returns its entry for the header.
func (k Kept) AddTo(d *evidence.Draft, name string) evidence.File {
	d.Run.Redactions += k.Redacted
	return evidence.File{Name: name, Blob: d.Keep(k.Packed), Redacted: k.Redacted}
}

// KeepAttachment redacts a file that a test or a tool wrote, and unpacks it if
// it is gzipped. Pictures and videos are kept as they are: a match in them
// could only be chance, and a replacement only damage.
//
// After an error, nothing of the file may be kept. It is damaged, compressed in
// a way that cannot be searched, a zip with a secret, or past limit bytes.
func (r *Redactor) KeepAttachment(file io.Reader, limit int64) (Kept, error) {
	s := r.searchReport(limit)
	var packer evidence.Packer
	if err := s.copyFile(&packer, file, 0); err != nil {
		return Kept{}, err
	}
	return Kept{Packed: packer.Packed(), Redacted: s.secrets, Unpacked: s.unpacked}, nil
}

// KeepSource is [Redactor.KeepAttachment] for a fixture or its code, which a
// replay runs again. A file without secrets is kept byte for byte, whatever its
// encoding. Pictures are searched too, and patterns keep their anchors.
func (r *Redactor) KeepSource(data []byte, limit int64) (Kept, error) {
	if r == nil {
		return Kept{Packed: evidence.Pack(data)}, nil
	}
	s := &search{finder: r.finder, patterns: r.finder.patterns, room: max(limit, int64(len(data)))}
	var redacted bytes.Buffer
	if err := s.copyFile(&redacted, bytes.NewReader(data), 0); err != nil {
		return Kept{}, err
	}
	if s.unpacked {
		s.searchWrapping(data)
	}
	if s.secrets == 0 {
		return Kept{Packed: evidence.Pack(data)}, nil
	}
	return Kept{Packed: evidence.Pack(redacted.Bytes()), Redacted: s.secrets, Unpacked: s.unpacked}, nil
}

// A search takes the secrets out of one file, and out of the files inside it.
type search struct {
	// finder is nil if nothing is to be replaced.
	finder    *finder
	patterns  []*regexp.Regexp
	skipMedia bool
	// room is how many more bytes may be read, in all layers together.
	room int64

	secrets  int
	unpacked bool
}

// searchReport returns a search of what a tool wrote.
func (r *Redactor) searchReport(limit int64) *search {
	if r == nil {
		return &search{room: limit}
	}
	return &search{finder: r.finder, patterns: r.finder.loose, skipMedia: true, room: limit}
}

// copyFile writes a file's redacted content. depth is the number of archives around it.
func (s *search) copyFile(to io.Writer, file io.Reader, depth int) error {
	const deepest = 4
	if depth > deepest {
		return fmt.Errorf("it has archives more than %d deep, which cannot be searched for secrets", deepest)
	}
	content, err := sniff.Unpack(file)
	if err != nil {
		return err
	}
	s.unpacked = s.unpacked || content.Gzipped && depth == 0
	from := limitedReader{content, &s.room}
	switch compression := sniff.Compression(content.Head); {
	case s.finder == nil || s.skipMedia && sniff.IsMedia(content.Head):
		_, err = io.Copy(to, from)
		return err
	case sniff.IsGzip(content.Head):
		return s.copyFile(to, from, depth+1)
	case sniff.IsZip(content.Head):
		return s.copyZip(to, from, depth)
	case compression != "":
		return fmt.Errorf("it is compressed with %s, which cannot be searched for secrets", compression)
	}
	text := s.newTextWriter(to, content.Head)
	_, err = io.Copy(text, from)
	err = cmp.Or(err, text.Close())
	s.secrets += text.count()
	return err
}

// copyZip writes a zip as it is, unless it holds a secret.
func (s *search) copyZip(to io.Writer, from io.Reader, depth int) error {
	data, err := io.ReadAll(from)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("its zip is damaged: %w", err)
	}
	before := s.secrets
	s.searchWrapping(data)
	for _, entry := range archive.File {
		if err := s.searchEntry(entry, depth+1); err != nil {
			return fmt.Errorf("%.100q in its zip: %w", entry.Name, err)
		}
	}
	if s.secrets > before {
		return errors.New("it holds a secret, which cannot be taken out of a zip")
	}
	_, err = to.Write(data)
	return err
}

func (s *search) searchEntry(entry *zip.File, depth int) error {
	s.secrets += len(s.finder.find(entry.Name, s.patterns, 0))
	file, err := entry.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	return s.copyFile(io.Discard, file, depth)
}

// searchWrapping counts the secrets in an archive's own bytes, such as its
// comment. The user's patterns are left out: a short one would match by chance.
func (s *search) searchWrapping(archive []byte) {
	s.secrets += len(merge(withoutAllowed(s.finder.scan(string(archive)))))
}

// A limitedReader takes what it reads from room, and fails once that is used up.
type limitedReader struct {
	from io.Reader
	room *int64
}

func (l limitedReader) Read(buf []byte) (int, error) {
	n, err := l.from.Read(buf)
	*l.room -= int64(n)
	if *l.room < 0 {
		return n, ErrTooLarge
	}
	return n, err
}
