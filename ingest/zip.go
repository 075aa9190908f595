package ingest

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/asrun-dev/asrun/ingest/internal/format/allure"
	"github.com/asrun-dev/asrun/ingest/internal/scan"
	"github.com/asrun-dev/asrun/internal/sniff"
)

// errZip marks a zip that was not unpacked, since it has no report that is new.
var errZip = fmt.Errorf("%w, but a zip with no new one in it", errNoReport)

// These bound a zip together with the zips in it.
const (
	maxZipFiles = 100_000
	maxZipDepth = 3
	// zipFactor is how many times the size of one report all its files may have, videos and traces among them.
	zipFactor = 8
)

const unpackIt = "which is the limit; unpack it, and give asrun the folder"

// An unzipper puts the reports in zips in the place of those zips.
type unzipper struct {
	limit int64
	// given are the inputs of the call, and digests those of their contents, once needed.
	given   []Input
	digests map[string]bool
	open    []io.Closer
	// warnings name the files that were left in the zips.
	warnings []string
	// These count for one zip that was given.
	files             int
	size, reportBytes int64
}

func (u *unzipper) close() {
	for _, file := range u.open {
		file.Close()
	}
}

func isZip(input Input) (is bool) {
	_ = withContent(input, func(content sniff.Content) error { // reading the file gives the error
		is = sniff.IsZip(content.Head)
		return nil
	})
	return is
}

// expand returns the inputs as if each zip had been a folder. One with no report
// stays, as Playwright's traces do, and is passed over later.
func (u *unzipper) expand(ctx context.Context, inputs []Input, depth int) ([]Input, error) {
	var all []Input
	for _, input := range inputs {
		if !isZip(input) || allure.IsAttachment(input.Name) && hasAllureBeside(input, inputs) {
			all = append(all, input)
			continue
		}
		if depth == 0 {
			u.files, u.size, u.reportBytes = 0, 0, 0
		}
		opened := len(u.open)
		inside, err := u.unpack(ctx, input, depth)
		if err != nil {
			return nil, fmt.Errorf("%s: it is a zip that cannot be read, and may hold a test report: %w", input.Name, err)
		}
		if len(inside) == 0 {
			(&unzipper{open: u.open[opened:]}).close()
			u.open, all = u.open[:opened], append(all, input)
		}
		if inside, err = u.expand(ctx, inside, depth+1); err != nil {
			return nil, err
		}
		all = append(all, inside...)
	}
	return all, nil
}

func hasAllureBeside(input Input, inputs []Input) bool {
	return slices.ContainsFunc(inputs, func(other Input) bool {
		return strings.HasSuffix(other.Name, "-result.json") && path.Dir(other.Name) == path.Dir(input.Name)
	})
}

// unpack returns the files of a zip that a folder would stand for, or none if no new report is among them.
func (u *unzipper) unpack(ctx context.Context, input Input, depth int) ([]Input, error) {
	if depth == maxZipDepth {
		return nil, fmt.Errorf("zips nest more than %d deep, %s", maxZipDepth, unpackIt)
	}
	archive, closer, err := openZip(ctx, input, u.limit)
	if err != nil {
		return nil, err
	}
	u.open = append(u.open, closer)
	if err := u.count(archive); err != nil {
		return nil, err
	}
	byName, isTrace := map[string]*zip.File{}, false
	for _, file := range archive.File {
		byName[entryName(file)], isTrace = file, isTrace || strings.HasSuffix(file.Name, ".trace")
	}
	var inside []Input
	var left []string
	hasNew := false
	for _, file := range slices.SortedStableFunc(slices.Values(archive.File), func(a, b *zip.File) int { return strings.Compare(entryName(a), entryName(b)) }) {
		name := entryName(file)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if file.FileInfo().IsDir() || slices.ContainsFunc(strings.Split(name, "/"), isLeftOut) {
			continue
		}
		entry := Input{Name: input.Name + "/" + name, Open: file.Open}
		if input.Attachment != nil {
			entry.Attachment = attachmentsIn(byName, path.Dir(name))
		}
		isReport := IsReport(entry) || strings.EqualFold(path.Ext(name), ".zip") && !isTrace
		if !isReport && !NamedAsReport(name) {
			left = append(left, name)
			continue
		}
		digest, size, err := digestOf(ctx, entry, u.limit)
		if err != nil {
			return nil, fmt.Errorf("%.200s: %w", name, err)
		}
		if u.reportBytes += size; u.reportBytes > u.limit {
			return nil, fmt.Errorf("its reports unpack to more than %s, %s", humanize.IBytes(uint64(u.limit)), unpackIt)
		}
		if size > 0 && u.isGiven(ctx, digest) {
			left = append(left, name)
			continue
		}
		// A trace holds what a browser fetched, which may be empty or malformed under any name.
		hasNew = hasNew || isReport || !isTrace && isBrokenReport(ctx, entry, u.limit)
		inside = append(inside, entry)
	}
	if !hasNew {
		return nil, nil
	}
	if len(left) > 0 {
		u.warnings = append(u.warnings, fmt.Sprintf("%s: passed over in it, as no report or as a copy of another file: %s", input.Name, someOf(left)))
	}
	return inside, nil
}

// count refuses a zip by what it states of itself. archive/zip reads no more than a file's stated size.
func (u *unzipper) count(archive *zip.Reader) error {
	if u.files += len(archive.File); u.files > maxZipFiles {
		return fmt.Errorf("it has more than %d files, %s", maxZipFiles, unpackIt)
	}
	for _, file := range archive.File {
		if u.size += int64(min(file.UncompressedSize64, 1<<60)); u.size/zipFactor > u.limit {
			return fmt.Errorf("it unpacks to more than %s, %s", humanize.IBytes(uint64(u.limit)*zipFactor), unpackIt)
		}
	}
	return nil
}

// entryName is the name of a file in a zip, which cannot lead out of that.
func entryName(file *zip.File) string {
	return path.Clean("/" + strings.ReplaceAll(file.Name, `\`, "/"))[1:]
}

func isLeftOut(folder string) bool {
	return slices.Contains([]string{".git", ".asrun", "node_modules", "__MACOSX"}, folder)
}

// isBrokenReport reports whether a file that does not begin as a report would be refused in a folder.
func isBrokenReport(ctx context.Context, entry Input, limit int64) bool {
	entry.Attachment = nil
	return !errors.Is(readInput(ctx, entry, "", newTrial(Options{Limits: Limits{ReportBytes: limit}}.forSink())), errNoReport)
}

func someOf(names []string) string {
	const most = 20
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// attachmentsIn returns an opener of the files that a report in dir names. It opens only what is in the same zip.
func attachmentsIn(byName map[string]*zip.File, dir string) func(string) (io.ReadCloser, error) {
	return func(name string) (io.ReadCloser, error) {
		name = strings.ReplaceAll(name, `\`, "/")
		places := []string{path.Join(dir, name), path.Clean(name)}
		if parts := strings.Split(name, "/"); path.IsAbs(name) || strings.Contains(name, ":/") {
			for i := max(1, len(parts)-8); i < len(parts)-1; i++ {
				places = append(places, path.Join(dir, path.Join(parts[i:]...)), path.Join(parts[i:]...))
			}
		}
		for _, place := range places {
			if file := byName[place]; file != nil && file.Mode().IsRegular() && !strings.Contains("/"+place, "/.") {
				return file.Open()
			}
		}
		return nil, errors.New("it is not in the report's zip, or is hidden")
	}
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

// isGiven reports whether one of the call's own files has this content.
func (u *unzipper) isGiven(ctx context.Context, digest string) bool {
	if u.digests == nil {
		u.digests = map[string]bool{}
		for _, input := range u.given {
			sum, _, err := digestOf(ctx, input, u.limit)
			u.digests[sum] = u.digests[sum] || err == nil
		}
	}
	return u.digests[digest]
}

func digestOf(ctx context.Context, input Input, limit int64) (digest string, size int64, err error) {
	hash := sha256.New()
	err = withContent(input, func(content sniff.Content) (err error) {
		size, err = io.Copy(hash, scan.NewBoundedReader(ctx, content, limit))
		return err
	})
	return string(hash.Sum(nil)), size, err
}
