package ledger

import (
	"context"

	"github.com/asrun-dev/asrun/evidence"
)

// MainLine returns what [Ledger.SetMainLine] stored, or nil.
func (s *Snapshot) MainLine() (*evidence.MainLine, error) {
	version, err := s.ledger.version(s.tx)
	if err != nil || version < 2 {
		return nil, s.ledger.explain(err)
	}
	var data []byte
	if found, err := s.one(`SELECT line FROM main_line`, nil, &data); !found {
		return nil, err
	}
	line := new(evidence.MainLine)
	if err := evidence.Decode(data, line); err != nil {
		return nil, s.ledger.explain(damaged("its main line is malformed: %v", err))
	}
	return line, nil
}

// SetMainLine stores the main branch's line that was last published.
func (l *Ledger) SetMainLine(ctx context.Context, line *evidence.MainLine) error {
	data, err := evidence.Encode(line)
	if err != nil {
		return err
	}
	return l.write(ctx, func(w *writer) error {
		if _, err := w.loadHead(); err != nil {
			return err
		}
		return w.exec(`INSERT INTO main_line VALUES (1, ?) ON CONFLICT DO UPDATE SET line = excluded.line WHERE line != excluded.line`, data)
	})
}
