package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// CheckStore checks what an audit of the signed bytes cannot see: SQLite's own
// structure, and that the query tables, which `log` and `history` answer from,
// say what the signed bytes do.
func (s *Snapshot) CheckStore(ctx context.Context) error {
	faults, err := column[string](s, `PRAGMA integrity_check(5)`)
	if err != nil {
		return err
	}
	if !slices.Equal(faults, []string{"ok"}) {
		return s.ledger.explain(damaged("%s", strings.Join(faults, "; ")))
	}
	if _, err := (&writer{Snapshot: s}).loadHead(); err != nil {
		return s.ledger.explain(err)
	}
	receipts, series := 0, map[evidence.Series]bool{}
	err = s.derive(ctx, func(summary evidence.Summary, run *evidence.Run, outline evidence.Outline) error {
		receipts++
		if run != nil {
			series[run.Series] = true
		}
		return s.checkRow(summary, run, outline)
	})
	if err != nil {
		return err
	}
	var rows int
	if _, err := s.one(`SELECT count(*) FROM run_index`, nil, &rows); err != nil {
		return err
	}
	listed, err := s.Series()
	if err != nil {
		return err
	}
	maps.DeleteFunc(series, func(one evidence.Series, _ bool) bool { return slices.Contains(listed, one) })
	if rows != receipts || len(series) > 0 {
		return staleIndex("the list of runs")
	}
	return nil
}

func (s *Snapshot) checkRow(summary evidence.Summary, run *evidence.Run, outline evidence.Outline) error {
	var got indexRow
	var keys, outcomes []byte
	_, err := s.one(`SELECT idx, r.id, series_hash, clean_commit, clean_branch, source, summary, keys, outcomes
		FROM run_index r LEFT JOIN outlines USING (idx) LEFT JOIN test_lists t ON t.id = list WHERE idx = ?`,
		[]any{summary.Index}, &got.index, &got.id, &got.seriesHash, &got.commit, &got.branch, &got.source, &got.summary, &keys, &outcomes)
	if err == nil && (got != rowOf(summary, run) || !slices.Equal(keys, packKeys(outline.Keys)) || !slices.Equal(outcomes, packOutcomes(outline.Outcomes))) {
		return staleIndex("run " + evidence.Short(summary.ID))
	}
	return err
}

func staleIndex(what string) error {
	return fmt.Errorf("the query tables and the signed evidence disagree about %s: `asrun reindex` rebuilds them", what)
}
