package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

type frame struct {
	kind       FrameKind
	name, body string
}

var end = frame{FrameEnd, "", `{"Sizes":[9,9]}`}

func encode(frames ...frame) []byte {
	var out bytes.Buffer
	w := NewWriter(&out)
	for _, f := range frames {
		w.Frame(f.kind, f.name, []byte(f.body))
	}
	_ = w.Flush()
	return out.Bytes()
}

func read(stream []byte) (Reply, error) {
	return NewReader(bytes.NewReader(stream), Setup{Output: 4, Collect: 8}).Reply([2]io.Writer{}, nil)
}

var good = encode(frame{FrameLive, "stdout", "live"}, frame{FrameHead, "stderr", "ab"}, frame{FrameTail, "stderr", "yz"},
	frame{FrameFile, "work/a", "1234"}, frame{FrameFile, "out/a", "5678"}, end)

func TestAReplyCountsOnlyWhenWhole(t *testing.T) {
	if reply, err := read(good); err != nil || len(reply.Files) != 2 || string(reply.Tails[1]) != "yz" {
		t.Fatalf("got %+v, %v", reply, err)
	}
	for n := range good {
		if reply, err := read(good[:n]); !errors.Is(err, io.ErrUnexpectedEOF) || reply.Files != nil {
			t.Errorf("%d bytes gave %+v, %v", n, reply, err)
		}
	}
}

func TestTheFirstBadFrameStopsTheStream(t *testing.T) {
	bad := map[string][]frame{
		"duplicate file":   {{FrameFile, "work/a", ""}, {FrameFile, "work/a", ""}},
		"too many bytes":   {{FrameFile, "work/a", "12345"}, {FrameFile, "work/b", "12345"}},
		"too much output":  {{FrameHead, "stdout", "123"}, {FrameTail, "stdout", "12"}},
		"duplicate output": {{FrameHead, "stdout", ""}, {FrameHead, "stdout", ""}},
		"unknown stream":   {{FrameLive, "stdin", ""}},
		"unknown kind":     {{'?', "", ""}},
		"second greeting":  {{FrameHello, "", "{}"}},
		"broken end":       {{FrameEnd, "", "{"}},
		"false size":       {{FrameHead, "stdout", "123"}, {FrameEnd, "", `{"Sizes":[2,0]}`}},
		"negative time":    {{FrameEnd, "", `{"Duration":-1}`}},
		"a later start":    {{FrameEnd, "", `{"SinceStart":-1}`}},
		"unknown limit":    {{FrameEnd, "", `{"Exceeded":"x"}`}},
	}
	for _, name := range []string{"", "/etc/x", "work/../x", "work/./x", "work//x", "work/", "home/x", "work/a\nb", `work/..\x`, "work/\xff"} {
		bad["name "+name] = []frame{{FrameFile, name, ""}}
	}
	for i := range MaxFiles + 1 {
		bad["too many files"] = append(bad["too many files"], frame{FrameFile, fmt.Sprint("work/", i), ""})
	}
	for name, frames := range bad {
		if reply, err := read(encode(append(frames, end)...)); !errors.Is(err, ErrBadFrame) || reply.Files != nil {
			t.Errorf("%q gave %v", name, err)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(good)
	f.Add([]byte("F\x00\x06\xff\xff\xff\xff\xff\xff\xff\xffwork/a"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		reply, _ := read(stream)
		size := 0
		for _, file := range reply.Files {
			if size += len(file.Data); size > 8 || !ValidName(file.Path) {
				t.Errorf("accepted %q with %d bytes in all", file.Path, size)
			}
		}
	})
}

func TestScrub(t *testing.T) {
	text := "/app/x file:///app /application /srv/app '/app' /box/out/v /box-2 /app"
	want := "[sandbox]/x file://[sandbox] /application /srv/app '[sandbox]' [sandbox]/../out/v /box-2 [sandbox]"
	if got := NewScrubber("/app", "/box/out").Scrub([]byte(text), true); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestScrubIgnoresHowAStreamIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"/", "/a", "/a/a", "/b", "/b/w", "a", " ", "/b/out"}
	for i := range 5000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		work := []string{"/a", "/a/a", "/b/w"}[i%3]
		want := NewScrubber(work, "/b/out").Scrub([]byte(text.String()), true)
		var got []byte
		s := NewScrubber(work, "/b/out")
		for rest := text.String(); rest != ""; {
			n := random.IntN(min(len(rest), 5) + 1)
			got, rest = append(got, s.Scrub([]byte(rest[:n]), false)...), rest[n:]
		}
		if got = append(got, s.Scrub(nil, true)...); !bytes.Equal(got, want) {
			t.Fatalf("%q under %s: in pieces %q, whole %q", text.String(), work, got, want)
		}
	}
}
