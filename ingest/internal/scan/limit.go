package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// A BoundedReader fails past its limit or once its context has ended, and
// remembers why it failed.
type BoundedReader struct {
	ctx         context.Context
	from        io.Reader
	size, limit int64
	err         error
}

// NewBoundedReader returns a reader of at most limit bytes.
func NewBoundedReader(ctx context.Context, from io.Reader, limit int64) *BoundedReader {
	return &BoundedReader{ctx: ctx, from: from, limit: limit}
}

func (b *BoundedReader) Read(buf []byte) (int, error) {
	n, err := b.from.Read(buf)
	b.size += int64(n)
	err = cmp.Or(b.ctx.Err(), CheckSize(b.size, b.limit), err)
	if err != nil && !errors.Is(err, io.EOF) {
		b.err = WithoutPath(err)
	}
	return n, err
}

// Err returns why reading failed, or nil if it did not.
func (b *BoundedReader) Err() error { return b.err }

// CheckSize refuses a report that is larger than limit.
func CheckSize(size, limit int64) error {
	if size <= limit {
		return nil
	}
	amount := fmt.Sprintf("%d bytes", limit)
	if limit >= 1<<20 && limit%(1<<20) == 0 {
		amount = fmt.Sprintf("%d MiB", limit>>20)
	}
	return fmt.Errorf("it is larger than %s, which is the limit: split it, or raise the limit in asrun.yaml", amount)
}

// WithoutPath drops the path from an error that will follow the file's name.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
