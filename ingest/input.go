package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/sniff"
)

// readInput reads one file into its runs, and gives each the raw report. The
// bytes that are kept are the very ones that were read.
func readInput(ctx context.Context, input Input, all *runs) error {
	file, err := input.Open()
	if err != nil {
		return withoutPath(err)
	}
	defer file.Close()
	content, err := sniff.Unpack(file)
	if err != nil {
		return withoutPath(err)
	}
	raw := all.opts.Redactor.engine().NewKeeper(content.Head)
	bounded := &boundedReader{ctx: ctx, from: content, limit: all.opts.Limits.ReportBytes}
	rep := &report{input: input, all: all, kept: map[string]string{}, text: newText(asUTF8(io.TeeReader(bounded, raw), content.Head))}
	err = rep.read()
	if err == nil {
		_, err = io.Copy(io.Discard, rep.text)
	}
	for _, r := range rep.runs {
		err = cmp.Or(err, r.queue.drain())
	}
	kept, errKeep := raw.Close()
	// To a reader, a file that could not be read looks truncated.
	if err := cmp.Or(bounded.err, err, errKeep); err != nil {
		return err
	}
	for _, r := range rep.runs {
		r.draft.Run.Reports = append(r.draft.Run.Reports, evidence.Report{File: kept.AddTo(r.draft, r.header(input.Name)), Format: rep.format})
	}
	return nil
}

// withoutPath drops the path from an error that will follow the file's name.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// A boundedReader fails past its limit or once its context has ended, and
// remembers why it failed.
type boundedReader struct {
	ctx         context.Context
	from        io.Reader
	size, limit int64
	err         error
}

func (b *boundedReader) Read(buf []byte) (int, error) {
	n, err := b.from.Read(buf)
	b.size += int64(n)
	if err = cmp.Or(b.ctx.Err(), sizeError(b.size, b.limit), err); err != nil && !errors.Is(err, io.EOF) {
		b.err = withoutPath(err)
	}
	return n, err
}
