package testcmd

import (
	"bufio"
	"hash/maphash"
	"io"
)

// withoutLines returns r less the lines of texts, each as often as they have it.
func withoutLines(r io.Reader, texts []io.Reader) io.Reader {
	if len(texts) == 0 {
		return r
	}
	f := &lineFilter{from: bufio.NewReaderSize(nil, longestLine), seed: maphash.MakeSeed(), unwanted: map[uint64]int{}}
	for _, text := range texts {
		f.from.Reset(text)
		for line, _ := f.from.ReadSlice('\n'); len(line) > 0 && len(f.unwanted) < mostLines; line, _ = f.from.ReadSlice('\n') {
			f.unwanted[maphash.Bytes(f.seed, line)]++
		}
	}
	f.from.Reset(r)
	return f
}

// mostLines bounds the memory for different lines. Those beyond it stay in.
const mostLines = 3 << 20

// A longer line is compared in parts.
const longestLine = 1 << 20

type lineFilter struct {
	from     *bufio.Reader
	seed     maphash.Seed
	unwanted map[uint64]int
	rest     []byte
}

func (f *lineFilter) Read(into []byte) (int, error) {
	for len(f.rest) == 0 {
		line, err := f.from.ReadSlice('\n')
		if len(line) == 0 {
			return 0, err
		}
		if sum := maphash.Bytes(f.seed, line); f.unwanted[sum] > 0 {
			f.unwanted[sum]--
		} else {
			f.rest = line
		}
	}
	n := copy(into, f.rest)
	f.rest = f.rest[n:]
	return n, nil
}
