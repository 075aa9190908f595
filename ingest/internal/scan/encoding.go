package scan

import (
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"

	"github.com/asrun-dev/asrun/internal/sniff"
)

var xmlEncoding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)
})

// asUTF8 decodes content that begins with head. It sets guessed when it has to guess.
func asUTF8(content io.Reader, head []byte, guessed *string) io.Reader {
	if wide := sniff.WideEncoding(head); wide != nil {
		return transform.NewReader(content, wide.NewDecoder())
	}
	// .NET often declares UTF-16 over bytes that are UTF-8, and others ASCII.
	if m := xmlEncoding().FindSubmatch(head); m != nil {
		name := strings.ToLower(string(m[1]))
		if declared, _ := ianaindex.IANA.Encoding(name); declared != nil && !strings.HasPrefix(name, "utf") && !strings.Contains(name, "ascii") {
			return transform.NewReader(content, declared.NewDecoder())
		}
	}
	return transform.NewReader(content, latinFallback{guessed: guessed})
}

// latinFallback passes UTF-8 on, and reads any other byte as Windows-1252,
// which takes in Latin-1.
type latinFallback struct {
	transform.NopResetter
	guessed *string
}

func (l latinFallback) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	for nSrc < len(src) {
		if !atEOF && !utf8.FullRune(src[nSrc:]) {
			return nDst, nSrc, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(src[nSrc:])
		if r == utf8.RuneError && size == 1 {
			r, *l.guessed = charmap.Windows1252.DecodeByte(src[nSrc]), "windows-1252"
		}
		if nDst+utf8.RuneLen(r) > len(dst) {
			return nDst, nSrc, transform.ErrShortDst
		}
		nDst += utf8.EncodeRune(dst[nDst:], r)
		nSrc += size
	}
	return nDst, nSrc, nil
}
