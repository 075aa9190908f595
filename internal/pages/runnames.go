package pages

import (
	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/pages/model"
	"github.com/asrun-dev/asrun/internal/words"
)

// distinctNames names different runs, each by the least that tells it from the others.
func distinctNames(runs []*model.Run) []string {
	ways := []func(*model.Run) string{
		(*model.Run).ShortName,
		(*model.Run).Name,
		func(r *model.Run) string { return r.ShortName() + codeOf(r) },
		func(r *model.Run) string { return r.ShortName() + codeOf(r) + " (" + string(r.Verdict) + ")" },
		func(r *model.Run) string { return r.ShortName() + " " + evidence.Short(r.ID) },
	}
	names := make([]string, len(runs))
	for i, name := range ways {
		counts := map[string]int{}
		for _, r := range runs {
			counts[name(r)]++
		}
		for j, r := range runs {
			if names[j] == "" && (counts[name(r)] == 1 || i == len(ways)-1) {
				names[j] = name(r)
			}
		}
	}
	return names
}

// codeOf says what a run was made on, in words that follow its name.
func codeOf(r *model.Run) string {
	switch {
	case r.Commit == "":
		return ""
	case r.Dirty:
		return " @ " + words.ShortCommit(r.Commit) + " with edits"
	}
	return " @ " + words.ShortCommit(r.Commit)
}
