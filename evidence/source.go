package evidence

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

// A Source is a ledger or an archive, as it stood at one moment. It hands out
// signed bytes and checks no signature: package audit does. It is safe for
// concurrent use.
type Source interface {
	// Checkpoint returns the signed size and root of the log.
	Checkpoint() ([]byte, error)
	// Entries returns every leaf of the log, in order.
	Entries() ([][]byte, error)
	// Keyring returns the keys that the source names.
	Keyring() (Keyring, error)
	// Run returns run.json and its bundle, or ErrWithheld or ErrPruned.
	Run(id string) (header, bundle []byte, err error)
	// Open returns a blob's plain content, checked as by [Blob.Check].
	Open(Blob) (io.Reader, error)
	// Packed returns a blob's content as gzip, unchecked.
	Packed(Blob) (Packed, error)
}

var (
	// ErrWithheld reports a run of which a source has only the receipt.
	ErrWithheld = errors.New("withheld: only its receipt is here")
	// ErrPruned reports a run whose content was erased on purpose.
	ErrPruned = errors.New("pruned: only its receipt is left")
	// ErrUnreachable reports a source that could not be read for a reason
	// that says nothing about its content, such as a failed fetch.
	ErrUnreachable = errors.New("could not be fetched")
)

// ReceiptOnly reports whether err is [ErrWithheld] or [ErrPruned].
func ReceiptOnly(err error) bool { return errors.Is(err, ErrWithheld) || errors.Is(err, ErrPruned) }

// A parsedSource cannot change, and so parses its log only once.
type parsedSource interface {
	// ParsedLog also returns whose log it is, since a source that embeds this one may have other entries.
	ParsedLog() (of Source, log func() ([]Entry, error))
}

// ReadLog returns the parsed entries of a source's log.
func ReadLog(src Source) ([]Entry, error) {
	if parsed, ok := src.(parsedSource); ok {
		if of, log := parsed.ParsedLog(); of == src {
			entries, err := log()
			return slices.Clone(entries), err
		}
	}
	leaves, err := src.Entries()
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(leaves))
	for i, leaf := range leaves {
		if entries[i], err = ParseEntry(leaf); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i, err)
		}
	}
	return entries, nil
}

// ReadRun returns the header with the given id.
func ReadRun(src Source, id string) (*Run, error) {
	header, _, err := src.Run(id)
	if err == nil && Digest(header) != id {
		err = ErrDigest
	}
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", Short(id), err)
	}
	return ParseRun(header)
}

// ReadBlob returns a blob's whole content.
func ReadBlob(src Source, b Blob) ([]byte, error) {
	r, err := src.Open(b)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// Assertions yields a run's assertions in order. An error ends the sequence,
// and voids what came before it, since the digest is checked at the end.
func Assertions(src Source, r *Run) iter.Seq2[*Assertion, error] {
	return func(yield func(*Assertion, error) bool) {
		for a, err := range LinesOf[Assertion](src, r, r.Assertions) {
			if err == nil {
				err = a.validate()
			}
			if err == nil && r.Version == 1 && (a.FileNotFound || a.CheckCount != nil || a.Checks != nil || a.AttachmentLabels != nil) {
				err = fmt.Errorf("assertion %q is malformed: %w", a.Title(), errNewerKeys)
			}
			if !yield(a, err) || err != nil {
				return
			}
		}
	}
}

// maxLine bounds the memory that one line of a stranger's blob can claim.
const maxLine = 256 << 20

// Lines is [LinesOf] for a run of the newest version.
func Lines[T any](src Source, b Blob) iter.Seq2[*T, error] {
	return LinesOf[T](src, &Run{Version: RunVersion}, b)
}

// LinesOf yields the records of one of a run's blobs of JSON Lines, as [Assertions] does.
func LinesOf[T any](src Source, r *Run, b Blob) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		content, err := src.Open(b)
		if err != nil {
			yield(nil, err)
			return
		}
		scanner := bufio.NewScanner(content)
		scanner.Buffer(make([]byte, min(b.Size, 64<<10)+1), maxLine)
		for n := 1; scanner.Scan() && scanner.Err() == nil; n++ {
			record := new(T)
			if err := decodeAt(r.Version, scanner.Bytes(), record); err != nil {
				yield(nil, fmt.Errorf("blob %s, line %d: %w", Short(b.Digest), n, err))
				return
			}
			if !yield(record, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// Collect gathers a sequence such as [Assertions], or returns its error.
func Collect[T any](seq iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for item, err := range seq {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
