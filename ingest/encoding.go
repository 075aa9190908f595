package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// headBytes is how much of a file is enough to tell its encoding.
const headBytes = 256

// unpack returns the content of r, which may be gzipped, and its first bytes.
func unpack(r io.Reader) (content io.Reader, head []byte, gzipped bool, err error) {
	buffered := bufio.NewReaderSize(r, 32<<10)
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		plain, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, nil, true, fmt.Errorf("its gzip is damaged: %w", err)
		}
		buffered, gzipped = bufio.NewReader(gzipErrors{plain}), true
	}
	head, err = buffered.Peek(headBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffered, bytes.Clone(head), gzipped, err
}

type gzipErrors struct{ io.Reader }

func (g gzipErrors) Read(buf []byte) (int, error) {
	n, err := g.Reader.Read(buf)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("its gzip is damaged or truncated: %w", err)
	}
	return n, err
}

// wideEncoding recognises UTF-16 and UTF-32, with or without a byte order mark.
// The mark is decoded as a character, so that encoding again restores it.
func wideEncoding(head []byte) encoding.Encoding {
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

var xmlEncoding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)
})

// asUTF8 decodes content that begins with head.
func asUTF8(content io.Reader, head []byte) io.Reader {
	if wide := wideEncoding(head); wide != nil {
		return transform.NewReader(content, wide.NewDecoder())
	}
	// .NET often declares UTF-16 over bytes that are UTF-8, and others ASCII.
	if m := xmlEncoding().FindSubmatch(head); m != nil {
		name := strings.ToLower(string(m[1]))
		if declared, _ := ianaindex.IANA.Encoding(name); declared != nil && !strings.HasPrefix(name, "utf") && !strings.Contains(name, "ascii") {
			return transform.NewReader(content, declared.NewDecoder())
		}
	}
	return transform.NewReader(content, latinFallback{})
}

// latinFallback passes UTF-8 on, and reads any other byte as Windows-1252,
// which takes in Latin-1.
type latinFallback struct{ transform.NopResetter }

func (latinFallback) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	for nSrc < len(src) {
		if !atEOF && !utf8.FullRune(src[nSrc:]) {
			return nDst, nSrc, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(src[nSrc:])
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(src[nSrc])
		}
		if nDst+utf8.RuneLen(r) > len(dst) {
			return nDst, nSrc, transform.ErrShortDst
		}
		nDst += utf8.EncodeRune(dst[nDst:], r)
		nSrc += size
	}
	return nDst, nSrc, nil
}
