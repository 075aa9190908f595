package ingest

import (
	"cmp"
	"context"
	"io"

	"github.com/asrun-dev/asrun/ingest/internal/scan"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/internal/sniff"
)

// readInput reads one file into its runs, and gives each the raw report. The
// bytes that are kept are the very ones that were read. wanted, if set, is the
// only format that is accepted.
func readInput(ctx context.Context, input Input, wanted string, all *sink.Runs) error {
	return withContent(input, func(content sniff.Content) error { return readContent(ctx, input, content, wanted, all) })
}

func readContent(ctx context.Context, input Input, content sniff.Content, wanted string, all *sink.Runs) error {
	findings := all.NewFile(input.Name, input.Attachment)
	keeper := findings.Options().Redactor.NewKeeper(content.Head)
	held := packedReader{boundHeld(content, findings, input.HeldBytes), keeper, input.PackedBytes}
	bounded := scan.NewBoundedReader(ctx, held, findings.Options().Limits.ReportBytes)
	s := newSearch(input.Name, findings, scan.NewText(io.TeeReader(bounded, keeper), content.Head))
	s.wanted = wanted
	err := s.readAll()
	if err == nil {
		_, err = io.Copy(io.Discard, s.Text)
	}
	errFlush := findings.Flush()
	raw, errKeep := keeper.Close()
	// To a reader, a file that could not be read looks truncated, so that cause comes first.
	if err := cmp.Or(bounded.Err(), err, errFlush, errKeep, held.check(int64(len(raw.Gzip)))); err != nil {
		return err
	}
	findings.KeepReport(s.found, s.Text.Guessed(), raw)
	return nil
}

// withContent calls use with what a file holds.
func withContent(input Input, use func(sniff.Content) error) error {
	file, err := input.Open()
	if err != nil {
		return scan.WithoutPath(err)
	}
	defer file.Close()
	content, err := sniff.Unpack(file)
	if err != nil {
		return scan.WithoutPath(err)
	}
	return use(content)
}
