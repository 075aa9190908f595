package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/asrun-dev/asrun/evidence"
)

// Export writes an archive without pages to out, as a gzipped tar file.
// sign returns the manifest's bundle.
func Export(out io.Writer, src evidence.Source, c Contents, sign func(manifest []byte) ([]byte, error)) error {
	files, err := newSpool()
	if err != nil {
		return err
	}
	defer files.Close()
	w := NewWriter(files)
	if _, err := w.Evidence(src, c); err != nil {
		return err
	}
	if err := w.Finish("", sign); err != nil {
		return err
	}
	paths, _ := files.list() // a spool can always list
	compressed := gzip.NewWriter(out)
	packed := tar.NewWriter(compressed)
	for _, path := range paths {
		data, err := files.Get(path, maxFile)
		if err != nil {
			return err
		}
		if err := packed.WriteHeader(&tar.Header{Name: path, Mode: 0o644, Size: int64(len(data))}); err != nil {
			return err
		}
		if _, err := packed.Write(data); err != nil {
			return err
		}
	}
	return errors.Join(packed.Close(), compressed.Close())
}

// An export may unpack to this much, and hold this many files. Large blobs are
// gzipped already, so an honest one comes nowhere near.
const (
	unpackAllowance = 256 << 20
	unpackRatio     = 100
	maxFiles        = 2_000_000
)

// IsExport reports whether the named file begins as an export: a gzipped tar file.
func IsExport(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err == nil {
		_, err = tar.NewReader(plain).Next()
	}
	return err == nil
}

// OpenExport opens the export in the named file.
func OpenExport(name string) (*Archive, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", name, ErrNotArchive, errors.Unwrap(err))
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(file)
	if magic, _ := buffered.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return nil, fmt.Errorf("%s: %w: it is not a gzipped tar file, as `asrun export` writes", name, ErrNotArchive)
	}
	files, err := newSpool()
	if err != nil {
		return nil, err
	}
	if err := unpack(files, buffered, unpackAllowance+unpackRatio*info.Size()); err != nil {
		return nil, errors.Join(fileError(name, fmt.Errorf("is not a whole export: %w", err)), files.Close())
	}
	a, err := Open(files)
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return a, nil
}

func unpack(files *spool, r io.Reader, allowance int64) error {
	plain, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	bounded := &io.LimitedReader{R: plain, N: allowance}
	err = unpackTar(files, tar.NewReader(bounded))
	if err == nil {
		// The checksum of the whole file is only checked at its end.
		_, err = io.Copy(io.Discard, bounded)
	}
	if bounded.N == 0 {
		return fmt.Errorf("it unpacks to more than %d MiB", allowance>>20)
	}
	return err
}

func unpackTar(files *spool, packed *tar.Reader) error {
	for {
		header, err := packed.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeDir {
			continue
		}
		path := strings.TrimPrefix(header.Name, "./")
		_, repeated := files.extents[path]
		switch {
		case header.Typeflag != tar.TypeReg || len(header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.map"]) > 0:
			return fmt.Errorf("%q is not a regular file", path)
		case repeated:
			return fmt.Errorf("%q is in it twice", path)
		case header.Size > maxFile || len(files.extents) >= maxFiles:
			return fmt.Errorf("%q is past the limit of %d files of %d MiB each", path, maxFiles, maxFile>>20)
		}
		data, err := readLimited(packed, header.Size, maxFile)
		if err != nil {
			return err
		}
		if err := files.Put(path, data); err != nil {
			return err
		}
	}
}
