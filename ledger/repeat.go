package ledger

import (
	"iter"
	"slices"
)

// A repeat is a record, and the id of the run in the log that it repeats, or "".
type repeat struct {
	Record
	of string
}

// withRepeats passes records on. It holds back those marked Once until their
// neighbours are known, since the runs of one file repeat only as a whole.
func (w *writer) withRepeats(records iter.Seq2[Record, error]) iter.Seq2[repeat, error] {
	return func(yield func(repeat, error) bool) {
		var held []repeat
		release := func() bool {
			if err := w.findRepeats(held); err != nil {
				yield(repeat{}, err)
				return false
			}
			for _, r := range held {
				if !yield(r, nil) {
					return false
				}
			}
			held = nil
			return true
		}
		for record, err := range records {
			if err == nil && record.Once {
				held = append(held, repeat{Record: record})
			} else if !release() || !yield(repeat{Record: record}, err) {
				return
			}
		}
		release()
	}
}

// findRepeats marks the first records of each series that are, in order, its
// last runs in the log. After any other run, the same bytes are a new result.
func (w *writer) findRepeats(records []repeat) error {
	bySeries := map[string][]*repeat{}
	for i, r := range records {
		bySeries[r.Run.Hash()] = append(bySeries[r.Run.Hash()], &records[i])
	}
	for series, runs := range bySeries {
		var ids, logged, given []string
		var id, source string
		const last = `SELECT id, coalesce(source, '') FROM (SELECT * FROM run_index WHERE series_hash = ? AND ` + notOfProof + ` ORDER BY idx DESC LIMIT ?) ORDER BY idx`
		err := w.each(last, []any{series, len(runs)}, []any{&id, &source}, func() error {
			ids, logged = append(ids, id), append(logged, source)
			return nil
		})
		if err != nil {
			return err
		}
		for _, r := range runs {
			given = append(given, sourceOf(r.Run))
		}
		for !slices.Equal(logged, given[:len(logged)]) {
			ids, logged = ids[1:], logged[1:]
		}
		for i, id := range ids {
			runs[i].of = id
		}
	}
	return nil
}
