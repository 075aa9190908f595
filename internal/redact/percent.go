package redact

import (
	"iter"
	"strconv"
	"strings"
)

// Encoders differ in what they escape and in the case of their digits, so percent
// escapes are undone rather than foreseen. Only the words that hold one are read again.

// endsURL has the characters that every encoder escapes.
var endsURL = classOf(" \t\r\n\"<>")

// percentWords yields each word of text that holds a percent escape, after its place.
func percentWords(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := indexFrom(text, "%", 0); at < len(text); at = indexFrom(text, "%", at) {
			if _, ok := readPercent(text[at:]); !ok {
				at++
				continue
			}
			from := at
			for from > 0 && !endsURL[text[from-1]] {
				from--
			}
			for at < len(text) && !endsURL[text[at]] {
				at++
			}
			if !yield(from, text[from:at]) {
				return
			}
		}
	}
}

// unescapePercent undoes one layer of percent escapes.
func unescapePercent(word string) (string, escapes) {
	var plain strings.Builder
	var all escapes
	plain.Grow(len(word))
	for at := 0; at < len(word); at++ {
		b, ok := readPercent(word[at:])
		if ok {
			all = append(all, escape{plain.Len(), plain.Len() + 1, at, at + 3})
			at += 2
		} else {
			b = word[at]
		}
		plain.WriteByte(b)
	}
	return plain.String(), all
}

var hexDigit = classOf(digits + "abcdefABCDEF")

func readPercent(text string) (byte, bool) {
	if len(text) < 3 || text[0] != '%' || !hexDigit[text[1]] || !hexDigit[text[2]] {
		return 0, false
	}
	n, err := strconv.ParseUint(text[1:3], 16, 8)
	return byte(n), err == nil
}
