package ingest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/asrun-dev/asrun/ingest/internal/scan"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/internal/sniff"
)

// measure refuses a file that is past a limit before the costly reading begins,
// and so quickly and in little memory.
func measure(ctx context.Context, input Input, wanted string, opts sink.Options) error {
	file, err := input.Open()
	if err != nil {
		return scan.WithoutPath(err)
	}
	defer file.Close()
	content, err := sniff.Unpack(file)
	if err != nil {
		return scan.WithoutPath(err)
	}
	if sniff.IsZip(content.Head) {
		return errZip
	}
	if f, ok := file.(fs.File); ok && !content.Gzipped {
		const shortestCase = 5
		info, err := f.Stat()
		if err == nil && info.Mode().IsRegular() && (info.Size() > opts.Limits.ReportBytes || info.Size()/shortestCase < int64(opts.Limits.Assertions)) {
			return scan.CheckSize(info.Size(), opts.Limits.ReportBytes)
		}
	}
	signs := &signCounter{signs: []string{"ok ", `"status"`, `"Action":"run"`}}
	if bytes.Contains(content.Head, []byte("<")) {
		signs.signs = []string{"<test"}
	}
	if _, err = io.Copy(signs, scan.NewBoundedReader(ctx, content, opts.Limits.ReportBytes)); err != nil || signs.count < opts.Limits.Assertions {
		return err
	}
	input.Attachment, opts.Redactor, opts.CountOnly = nil, nil, true
	if err := readInput(ctx, input, wanted, sink.New(opts)); errors.Is(err, sink.ErrTooMany) {
		return err
	}
	return nil
}

// A signCounter guesses at the number of cases, from text that most have.
type signCounter struct {
	signs []string
	count int
}

func (c *signCounter) Write(data []byte) (int, error) {
	for _, sign := range c.signs {
		// One more stands for a sign that lies across two writes.
		c.count += bytes.Count(data, []byte(sign)) + 1
	}
	return len(data), nil
}
