package scan_test

import (
	"io"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/ingest/internal/scan"
)

func TestTextIsDecodedAndCanBeReadAgain(t *testing.T) {
	for _, file := range []string{"é\nb", "\uFEFFé\nb", "\xe9\nb", "\xff\xfe\xe9\x00\n\x00b\x00"} {
		text := scan.NewText(strings.NewReader(file), []byte(file))
		text.Mark()
		if line := string(text.ReadLine()); line != "é\n" || text.Line() != 2 {
			t.Errorf("%q: read %q, and is on line %d", file, line, text.Line())
		}
		if n, ok := text.Rewind(); n != 3 || !ok || string(text.Peek(9)) != "é\nb" {
			t.Errorf("%q: went back %d bytes to %q", file, n, text.Peek(9))
		}
	}
}

func TestBoundedReaderRemembersItsLimit(t *testing.T) {
	for content, fails := range map[string]bool{"abc": false, "abcd": true} {
		r := scan.NewBoundedReader(t.Context(), strings.NewReader(content), 3)
		if _, err := io.ReadAll(r); (err != nil) != fails || (r.Err() != nil) != fails {
			t.Errorf("%q: %v, %v", content, err, r.Err())
		}
	}
}
