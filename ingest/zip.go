package ingest

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/asrun-dev/asrun/ingest/internal/scan"
	"github.com/asrun-dev/asrun/internal/sniff"
)

// errZip marks a zip archive.
var errZip = errors.New("it is a zip")

// checkZip refuses a zip that holds a test report, unless that is a copy of one
// of the inputs. Other zips, such as Playwright's traces, lie beside many reports.
func checkZip(ctx context.Context, input Input, isCopy func(Input) bool, limit int64) error {
	archive, closer, err := openZip(ctx, input, limit)
	if err != nil {
		return fmt.Errorf("%w that cannot be opened, and may hold a test report: %w", errZip, err)
	}
	defer closer.Close()
	for _, file := range archive.File {
		if err := ctx.Err(); err != nil {
			return err
		}
		entry := Input{Name: file.Name, Open: file.Open}
		unreadable := NamedAsReport(file.Name) && withContent(entry, func(sniff.Content) error { return nil }) != nil
		if unreadable || IsReport(entry) && !isCopy(entry) {
			return fmt.Errorf("%w with the report %.200q, and asrun reads no zips: unpack it, and give asrun the folder", errZip, file.Name)
		}
	}
	return nil
}

func openZip(ctx context.Context, input Input, limit int64) (*zip.Reader, io.Closer, error) {
	file, err := input.Open()
	if err != nil {
		return nil, nil, scan.WithoutPath(err)
	}
	if at, ok := file.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		size, _ := at.Seek(0, io.SeekEnd) // without it, the zip does not open
		if archive, err := zip.NewReader(at, size); err == nil {
			return archive, file, nil
		}
	}
	file.Close()
	var archive *zip.Reader
	err = withContent(input, func(content sniff.Content) error {
		data, err := io.ReadAll(scan.NewBoundedReader(ctx, content, limit))
		if err == nil {
			archive, err = zip.NewReader(bytes.NewReader(data), int64(len(data)))
		}
		return err
	})
	return archive, io.NopCloser(nil), err
}

// copiesOf returns a test of whether a file has the content of one of inputs.
func copiesOf(ctx context.Context, inputs []Input, limit int64) func(Input) bool {
	digest := func(input Input) (string, error) {
		hash := sha256.New()
		err := withContent(input, func(content sniff.Content) error {
			_, err := io.Copy(hash, scan.NewBoundedReader(ctx, content, limit))
			return err
		})
		return string(hash.Sum(nil)), err
	}
	var known map[string]bool
	return func(file Input) bool {
		if known == nil {
			known = map[string]bool{}
			for _, input := range inputs {
				sum, err := digest(input)
				known[sum] = known[sum] || err == nil
			}
		}
		sum, err := digest(file)
		return err == nil && known[sum]
	}
}
