package changes

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence/compare"
)

// A Gate is the kinds of change that fail a diff.
type Gate []compare.Kind

// DefaultGate returns the names of the kinds that fail a diff unless others are chosen.
func DefaultGate() []string {
	return []string{string(compare.Regressed), string(compare.SuiteMissing), string(compare.SuiteError)}
}

// ParseGate reads the names given to --fail-on. "none" alone fails on nothing.
func ParseGate(names []string) (Gate, error) {
	switch {
	case len(names) == 0: // such as an unset variable
		return nil, errors.New("--fail-on is empty: name some kinds, or none")
	case slices.Equal(names, []string{"none"}):
		return nil, nil
	}
	var gate Gate
	for _, name := range names {
		kind := compare.Kind(strings.TrimSpace(name))
		if !slices.Contains(compare.Kinds(), kind) {
			return nil, fmt.Errorf("--fail-on: there is no kind %q: use none, or some of %s", name, Gate(compare.Kinds()))
		}
		gate = append(gate, kind)
	}
	return gate, nil
}

// String lists the kinds.
func (g Gate) String() string {
	names := make([]string, len(g))
	for i, kind := range g {
		names[i] = string(kind)
	}
	return strings.Join(names, ", ")
}

// A Gated is a diff, and whether it passes a gate.
type Gated struct {
	OK     bool `json:"ok"`
	FailOn Gate `json:"failOn"`
	*compare.Diff
}

// Judge passes a diff unless it has a change of one of the gate's kinds.
func (g Gate) Judge(diff *compare.Diff) Gated { return Gated{diff.Count(g...) == 0, g, diff} }
