package ingest

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/internal/redact"
)

// A heldReader fails once more than limit bytes have been read since the file's last result.
type heldReader struct {
	from        io.Reader
	findings    *sink.File
	results     int
	held, limit int64
}

// boundHeld returns from itself if limit is 0.
func boundHeld(from io.Reader, findings *sink.File, limit int64) io.Reader {
	if limit == 0 {
		return from
	}
	return &heldReader{from: from, findings: findings, limit: limit}
}

func (h *heldReader) Read(buf []byte) (int, error) {
	if h.findings.Results != h.results {
		h.results, h.held = h.findings.Results, 0
	}
	if h.held > h.limit {
		return 0, fmt.Errorf("more than %s of it in a row complete no result, which is the limit: have the tests print less, or raise limits.report",
			humanize.IBytes(uint64(h.limit)))
	}
	n, err := h.from.Read(buf)
	h.held += int64(n)
	return n, err
}

// A packedReader fails soon after its keeper holds more than limit bytes, unless that is 0.
type packedReader struct {
	from   io.Reader
	keeper *redact.Keeper
	limit  int64
}

func (p packedReader) Read(buf []byte) (int, error) {
	if err := p.check(p.keeper.Len()); err != nil {
		return 0, err
	}
	return p.from.Read(buf)
}

func (p packedReader) check(size int64) error {
	if p.limit == 0 || size <= p.limit {
		return nil
	}
	return fmt.Errorf("it takes more than %s even when compressed, which is the limit: have the tests print less, or raise limits.report",
		humanize.IBytes(uint64(p.limit)))
}
