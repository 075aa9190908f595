package verify

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/app/project"
)

const stateVersion = 1

// A state is what `verify --save` keeps of a source that verified.
type state struct {
	Version    int    `json:"version"`
	Checkpoint string `json:"checkpoint"`
	// Key is the log's key, in PEM.
	Key string `json:"key"`
	// Runs are the ids of the runs that had content.
	Runs []string `json:"runs"`
	// Notes are the digests of the notes' files, by name.
	Notes map[string]string `json:"notes"`

	head attest.Checkpoint
	// key is nil for a bare checkpoint, which says nothing of whom to trust.
	key *attest.PublicKey
}

// readState reads a saved state or a bare checkpoint. It returns nil for "".
func readState(file string) (*state, error) {
	if file == "" {
		return nil, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("--since: %w: on a first visit, give only --save", err)
	}
	s, err := parseState(data)
	if err != nil {
		return nil, fmt.Errorf("%s is neither what `verify --save` wrote nor a checkpoint: %w", file, err)
	}
	return s, nil
}

func parseState(data []byte) (s *state, err error) {
	s = &state{Checkpoint: string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		s.head, err = attest.ParseCheckpoint([]byte(s.Checkpoint))
		return s, err
	}
	if err := evidence.DecodeVersioned("the state", stateVersion, data, s); err != nil {
		return nil, err
	}
	if s.key, err = attest.ParsePublicKey(s.Key); err != nil {
		return nil, err
	}
	s.head, err = attest.VerifyCheckpoint([]byte(s.Checkpoint), s.key)
	return s, err
}

func stateOf(src evidence.Source, report *audit.Report) (*state, error) {
	checkpoint, err := src.Checkpoint()
	if err != nil {
		return nil, err
	}
	s := &state{Version: stateVersion, Checkpoint: string(checkpoint), Notes: map[string]string{}, head: report.Checkpoint}
	s.Key = report.LogKeys[len(report.LogKeys)-1].PEM()
	for _, run := range report.Runs {
		s.Runs = append(s.Runs, run.ID)
	}
	if a, ok := src.(*archive.Archive); ok {
		for _, name := range a.Notes() {
			data, err := a.ReadNote(name)
			if err != nil {
				return nil, err
			}
			s.Notes[name] = evidence.Digest(data)
		}
	}
	return s, nil
}

// Changed is what is different, and allowed to be, since an earlier visit. A
// bare checkpoint gives only Added.
type Changed struct {
	// Added is the number of new entries in the log.
	Added int64 `json:"added"`
	// Withdrawn are the runs that had content, and now have only a receipt.
	Withdrawn []string `json:"withdrawn"`
	// NotesEdited and NotesRemoved are files of the notes: a source, an image,
	// or the list of the runs that a note's names stand for.
	NotesEdited  []string `json:"notesEdited"`
	NotesRemoved []string `json:"notesRemoved"`
}

func (s *state) changedSince(earlier *state) *Changed {
	c := &Changed{Added: s.head.Size - earlier.head.Size}
	present := slices.Sorted(slices.Values(s.Runs))
	for _, id := range earlier.Runs {
		if _, ok := slices.BinarySearch(present, id); !ok {
			c.Withdrawn = append(c.Withdrawn, id)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(earlier.Notes)) {
		if digest, ok := s.Notes[name]; !ok {
			c.NotesRemoved = append(c.NotesRemoved, project.NotesDir+"/"+name)
		} else if digest != earlier.Notes[name] {
			c.NotesEdited = append(c.NotesEdited, project.NotesDir+"/"+name)
		}
	}
	return c
}
