package sniff_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/sniff"
)

func TestUnpack(t *testing.T) {
	text := strings.Repeat("a line\n", 100)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // it writes to memory
	w.Close()
	read := func(file string) (sniff.Content, string, error) {
		content, err := sniff.Unpack(strings.NewReader(file))
		if err != nil {
			return content, "", err
		}
		all, err := io.ReadAll(content)
		return content, string(all), err
	}
	for file, gzipped := range map[string]bool{text: false, packed.String(): true} {
		if content, all, err := read(file); err != nil || all != text || content.Gzipped != gzipped || string(content.Head) != text[:256] {
			t.Errorf("gzipped %v: got %+v, %v", gzipped, content, err)
		}
	}
	for n := 2; n < packed.Len(); n++ {
		if _, _, err := read(packed.String()[:n]); err == nil || !strings.Contains(err.Error(), "gzip") {
			t.Errorf("the first %d bytes: %v", n, err)
		}
	}
}

func TestKinds(t *testing.T) {
	for _, c := range []struct {
		head, compression string
		media, wide       bool
	}{
		{head: ""}, {head: "<testsuite>"}, {head: "BZh is how it begins"},
		{head: "\x1f\x8b\x08", compression: "gzip"}, {head: "PK\x03\x04", compression: "zip"}, {head: "BZh91AY&SY", compression: "bzip2"},
		{head: "\xfd7zXZ\x00", compression: "xz"}, {head: "\x28\xb5\x2f\xfd", compression: "zstd"},
		{head: "\x89PNG\r\n", media: true}, {head: "\x00\x00\x00\x18ftypisom\x00", media: true},
		{head: "\xff\xfe<\x00", wide: true}, {head: "\x00<\x00t", wide: true}, {head: "\x00\x00\xfe\xff", wide: true},
	} {
		head := []byte(c.head)
		if sniff.Compression(head) != c.compression || sniff.IsMedia(head) != c.media || (sniff.WideEncoding(head) != nil) != c.wide {
			t.Errorf("%q is not taken for %+v", head, c)
		}
	}
}
