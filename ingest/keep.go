package ingest

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/transform"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/redact"
)

// A keeper redacts and packs a file's bytes as they are written to it. It works
// in a goroutine of its own, so that a report is kept while it is being read.
type keeper struct {
	chunks chan []byte
	filled []byte
	done   chan struct{}

	packed   evidence.Packed
	redacted int
	err      error
}

const chunkBytes = 256 << 10

// newKeeper returns a keeper, which must be closed, of a file that begins with head.
func newKeeper(redactor *Redactor, head []byte) *keeper {
	k := &keeper{chunks: make(chan []byte, 8), done: make(chan struct{})}
	go func() {
		defer close(k.done)
		var packer evidence.Packer
		stages, secrets := redacting(&packer, redactor, head)
		var first io.Writer = &packer
		if len(stages) > 0 {
			first = stages[0]
		}
		for chunk := range k.chunks {
			if k.err == nil {
				_, k.err = first.Write(chunk)
			}
		}
		for _, stage := range stages {
			k.err = errors.Join(k.err, stage.Close())
		}
		if k.packed = packer.Packed(); secrets != nil {
			k.redacted = secrets.Count()
		}
	}()
	return k
}

// redacting returns the writers that lead to w, in order. Wide text is decoded
// to be searched, and encoded again.
func redacting(w io.Writer, redactor *Redactor, head []byte) ([]io.WriteCloser, *redact.Writer) {
	if redactor == nil || isMedia(head) {
		return nil, nil
	}
	wide := wideEncoding(head)
	if wide == nil {
		secrets := redactor.finder.NewWriter(w)
		return []io.WriteCloser{secrets}, secrets
	}
	encoder := transform.NewWriter(w, wide.NewEncoder())
	secrets := redactor.finder.NewWriter(encoder)
	return []io.WriteCloser{transform.NewWriter(secrets, wide.NewDecoder()), secrets, encoder}, secrets
}

// isMedia recognises compressed pictures, videos and archives, in which a
// match could only be chance, and a replacement only damage.
func isMedia(head []byte) bool {
	return slices.ContainsFunc([]string{"\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a", "\x1a\x45\xdf\xa3", "PK\x03\x04"},
		func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }) ||
		len(head) > 12 && (string(head[8:12]) == "WEBP" || head[0] == 0 && string(head[4:8]) == "ftyp")
}

// Write never fails.
func (k *keeper) Write(data []byte) (int, error) {
	if k.filled = append(k.filled, data...); len(k.filled) >= chunkBytes {
		k.chunks <- k.filled
		k.filled = make([]byte, 0, chunkBytes+chunkBytes/4)
	}
	return len(data), nil
}

// close waits until all is packed.
func (k *keeper) close() error {
	k.chunks <- k.filled
	close(k.chunks)
	<-k.done
	return k.err
}

// file gives the content to a run, under a name.
func (k *keeper) file(r *run, name string) evidence.File {
	r.draft.Run.Redactions += k.redacted
	return evidence.File{Name: r.header(name), Blob: r.draft.Keep(k.packed), Redacted: k.redacted}
}
