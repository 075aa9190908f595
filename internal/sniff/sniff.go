// Package sniff tells from a file's first bytes how its content is stored:
// compressed, as wide text, or as a picture or a video.
package sniff

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// headBytes is how much of a file is enough to tell its encoding.
const headBytes = 256

// Content is what a file holds, with one layer of gzip taken off.
type Content struct {
	io.Reader
	// Head is the first bytes that Reader gives.
	Head    []byte
	Gzipped bool
}

// Unpack returns the content of r, which may be gzipped. Damage to the gzip is
// an error, here or when the content is read.
func Unpack(r io.Reader) (Content, error) {
	// A call may open each of many small files several times. Large reads go past this buffer.
	buffered := bufio.NewReaderSize(r, 2*headBytes)
	magic, _ := buffered.Peek(2) // the Peek below reports the error
	gzipped := IsGzip(magic)
	if gzipped {
		plain, err := gzip.NewReader(bufio.NewReaderSize(buffered, 32<<10))
		if err != nil {
			return Content{}, fmt.Errorf("its gzip is damaged: %w", err)
		}
		buffered = bufio.NewReader(gzipErrors{plain})
	}
	head, err := buffered.Peek(headBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return Content{buffered, bytes.Clone(head), gzipped}, err
}

type gzipErrors struct{ io.Reader }

func (g gzipErrors) Read(buf []byte) (int, error) {
	n, err := g.Reader.Read(buf)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("its gzip is damaged or truncated: %w", err)
	}
	return n, err
}

// IsGzip reports whether a file that begins with head is gzipped.
func IsGzip(head []byte) bool { return beginsWith(head, "\x1f\x8b") }

// IsZip reports whether a file that begins with head is a zip archive.
func IsZip(head []byte) bool { return beginsWith(head, "PK\x03\x04") }

// Compression names the way in which a file that begins with head is
// compressed, or returns "".
func Compression(head []byte) string {
	switch {
	case IsGzip(head):
		return "gzip"
	case IsZip(head):
		return "zip"
	case beginsWith(head, "BZh") && len(head) > 4 && beginsWith(head[4:], "1AY&SY"):
		return "bzip2"
	case beginsWith(head, "\xfd7zXZ\x00"):
		return "xz"
	case beginsWith(head, "\x28\xb5\x2f\xfd"):
		return "zstd"
	case beginsWith(head, "\x04\x22\x4d\x18"):
		return "LZ4"
	case beginsWith(head, "7z\xbc\xaf\x27\x1c"):
		return "7z"
	}
	return ""
}

// IsMedia reports whether a file that begins with head is a compressed picture or a video.
func IsMedia(head []byte) bool {
	return beginsWith(head, "\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a", "\x1a\x45\xdf\xa3") ||
		len(head) > 12 && (string(head[8:12]) == "WEBP" || head[0] == 0 && string(head[4:8]) == "ftyp")
}

func beginsWith(head []byte, magics ...string) bool {
	return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
}

// WideEncoding recognises UTF-32 by its byte order mark, and UTF-16 with or
// without one. It returns nil for anything else. The mark is decoded as a
// character, so that encoding again restores it.
func WideEncoding(head []byte) encoding.Encoding {
	if len(head) < 4 {
		return nil
	}
	switch h := string(head[:4]); {
	case h == "\xff\xfe\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case h == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case h[:2] == "\xff\xfe", h[0] != 0 && h[1] == 0 && h[2] != 0 && h[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case h[:2] == "\xfe\xff", h[0] == 0 && h[1] != 0 && h[2] == 0 && h[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
