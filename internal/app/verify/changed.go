package verify

import (
	"maps"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/app/project"
)

// What became of a main line that was not just extended.
const (
	LineReplaced  = "replaced"
	LineWoundBack = "wound back"
	LineDropped   = "dropped"
)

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
	// MainLine is "replaced", "wound back" or "dropped", or "" if it extends the earlier one.
	// TipWas is then the earlier line's tip.
	MainLine string `json:"mainLine,omitzero"`
	TipWas   string `json:"tipWas,omitzero"`
	// BranchWas is the earlier main branch, if the main line is now that of another.
	BranchWas string `json:"branchWas,omitzero"`
	// Retired are the names that were not retired before.
	Retired []string `json:"retired,omitempty"`
}

// ChangesWhatCounts reports whether the publisher changed which runs count for the standing. c may be nil.
func ChangesWhatCounts(c *Changed) bool {
	return c != nil && (c.MainLine != "" || c.BranchWas != "" || len(c.Retired) > 0)
}

func (s *state) changedSince(earlier *state) *Changed {
	c := &Changed{Added: s.head.Size - earlier.head.Size}
	if earlier.key == nil {
		return c
	}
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
	if c.MainLine = lineChange(earlier.Main, s.Main); c.MainLine != "" {
		c.TipWas = earlier.Main.Tip()
	}
	if earlier.Main != nil && s.Main != nil && s.Main.Branch != earlier.Main.Branch {
		c.BranchWas = earlier.Main.Branch
	}
	for _, name := range s.Retired {
		if !slices.Contains(earlier.Retired, name) {
			c.Retired = append(c.Retired, name)
		}
	}
	return c
}

func lineChange(before, now *evidence.MainLine) string {
	switch {
	case now.Extends(before):
		return ""
	case now.Tip() == "":
		return LineDropped
	case now.Tip() != before.Tip() && before.Extends(now):
		return LineWoundBack
	default:
		return LineReplaced
	}
}
