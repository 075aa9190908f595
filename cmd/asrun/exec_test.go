package main

import (
	"strings"
	"testing"
)

func TestLiveTextIsTheSameHoweverItIsSplit(t *testing.T) {
	const printed, want = "\x1b[1;31m✓ é\x1b[0m\r\n\x1b[2J\r\xff€\x1b", "✓ é\n\\x1b[2J\\r\ufffd€\\x1b\n"
	for size := 1; size <= len(printed); size++ {
		var shown strings.Builder
		live := liveText{to: &shown}
		for rest := printed; rest != ""; rest = rest[min(size, len(rest)):] {
			if _, err := live.Write([]byte(rest[:min(size, len(rest))])); err != nil {
				t.Fatal(err)
			}
		}
		if err := live.Close(); err != nil || shown.String() != want {
			t.Errorf("in pieces of %d: got %q, %v", size, shown.String(), err)
		}
	}
}

func TestEndlessStdoutIsRefusedByItsLimit(t *testing.T) {
	t.Parallel()
	w, _ := secretWorkspace(t, "")
	got := w.want(1, "sh", "-c", `asrun exec --sandbox none -- sh -c 'echo 1..1; echo ok; yes "# some talk" | head -c 30000000' >/dev/null`)
	if !strings.Contains(got.stderr, "more than 24 MiB of it in a row") {
		t.Errorf("got:\n%s", got.stderr)
	}
}
