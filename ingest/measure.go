package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/asrun-dev/asrun/internal/sniff"
)

// measure refuses a file that is past a limit before the costly reading begins,
// and so quickly and in little memory.
func measure(ctx context.Context, input Input, opts Options) error {
	file, err := input.Open()
	if err != nil {
		return withoutPath(err)
	}
	defer file.Close()
	content, err := sniff.Unpack(file)
	if err != nil {
		return withoutPath(err)
	}
	if f, ok := file.(fs.File); ok && !content.Gzipped {
		const shortestCase = 5
		info, err := f.Stat()
		if err == nil && info.Mode().IsRegular() && (info.Size() > opts.Limits.ReportBytes || info.Size()/shortestCase < int64(opts.Limits.Assertions)) {
			return sizeError(info.Size(), opts.Limits.ReportBytes)
		}
	}
	signs := &signCounter{signs: []string{"ok ", `"status"`, `"Action":"run"`}}
	if bytes.Contains(content.Head, []byte("<")) {
		signs.signs = []string{"<test"}
	}
	if _, err = io.Copy(signs, &boundedReader{ctx: ctx, from: content, limit: opts.Limits.ReportBytes}); err != nil || signs.count < opts.Limits.Assertions {
		return err
	}
	input.Attachment, opts.Redactor = nil, nil
	if err := readInput(ctx, input, &runs{opts: opts, countOnly: true}); errors.Is(err, errTooMany) {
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

func sizeError(size, limit int64) error {
	if size <= limit {
		return nil
	}
	amount := fmt.Sprintf("%d bytes", limit)
	if limit >= 1<<20 && limit%(1<<20) == 0 {
		amount = fmt.Sprintf("%d MiB", limit>>20)
	}
	return fmt.Errorf("it is larger than %s, which is the limit: split it, or raise the limit in asrun.yaml", amount)
}
