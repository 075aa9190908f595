package wire

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestASetupArrivesWholeOrNotAtAll(t *testing.T) {
	files := []File{
		{"work/a", fs.ModeDir, nil}, {"work/a/empty", 0o644, nil}, {"work/a/link", fs.ModeSymlink, []byte("empty")},
		{"work/large", 0o755, bytes.Repeat([]byte("0123456789"), 20_000)}, {"out/last", 0o644, []byte("\x00\xff")},
	}
	var stream bytes.Buffer
	if err := SendSetup(&stream, Setup{WorkAt: "/here"}, files); err != nil {
		t.Fatal(err)
	}
	if _, _, err := ReceiveSetup(bufio.NewReader(bytes.NewReader(stream.Bytes()[:stream.Len()-1]))); err == nil {
		t.Error("a setup that was cut short was taken")
	}
	stream.WriteString("requests")
	in := bufio.NewReader(&stream)
	setup, got, err := ReceiveSetup(in)
	rest, _ := io.ReadAll(in)
	if diff := cmp.Diff(files, got, cmpopts.EquateEmpty()); err != nil || setup.WorkAt != "/here" || diff != "" || string(rest) != "requests" {
		t.Errorf("got %+v, then %q: %v\n%s", setup, rest, err, diff)
	}
}

func TestAnotherProtocolIsRefused(t *testing.T) {
	var stream bytes.Buffer
	if err := gob.NewEncoder(&stream).Encode(Setup{Version: Version - 1}); err != nil {
		t.Fatal(err)
	}
	if _, _, err := ReceiveSetup(bufio.NewReader(&stream)); err == nil || !strings.Contains(err.Error(), "install the same version") {
		t.Errorf("got %v", err)
	}
}
