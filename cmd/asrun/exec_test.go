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
