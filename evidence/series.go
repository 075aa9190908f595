package evidence

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Series is what makes runs comparable: only runs of one series are paired.
type Series struct {
	Suite   string `json:"suite"`
	Variant string `json:"variant,omitzero"`
	Label   string `json:"label,omitzero"`
}

// String returns SUITE[/VARIANT][:LABEL].
func (s Series) String() string {
	text := s.Suite
	if s.Variant != "" {
		text += "/" + s.Variant
	}
	if s.Label != "" {
		text += ":" + s.Label
	}
	return text
}

// Hash is what a receipt holds in place of the names: the SHA-256 of String.
func (s Series) Hash() string { return Digest([]byte(s.String())) }

// Groups are the hashes of the shorter names that match a series too. With them
// a name finds a run of which only the receipt is left, and so never falls
// back to an older one.
type Groups struct {
	// Suite is set if the series has a variant or a label, and the others if it has both.
	Suite   string `json:"suite,omitzero"`
	Variant string `json:"variant,omitzero"`
	Label   string `json:"label,omitzero"`
}

func (g Groups) has(hash string) bool { return hash == g.Suite || hash == g.Variant || hash == g.Label }

// Groups returns the hashes of SUITE, SUITE/VARIANT and SUITE:LABEL, but for the series' own.
func (s Series) Groups() (g Groups) {
	if s.Variant != "" || s.Label != "" {
		g.Suite = Series{Suite: s.Suite}.Hash()
	}
	if s.Variant != "" && s.Label != "" {
		g.Variant, g.Label = Series{Suite: s.Suite, Variant: s.Variant}.Hash(), Series{Suite: s.Suite, Label: s.Label}.Hash()
	}
	return g
}

// Validate refuses names that a RUN selector could not spell.
func (s Series) Validate() error {
	if s.Suite == "" {
		return errors.New("the suite has no name")
	}
	return errors.Join(validName("suite", s.Suite, "/:@"), validName("variant", s.Variant, "/:@"), validName("label", s.Label, "@"))
}

func validName(kind, name, reserved string) error {
	const longest = 200
	switch i := strings.IndexAny(name, reserved); {
	case i >= 0:
		return fmt.Errorf("the %s %q holds %q, which selects runs: choose a name without it", kind, name, name[i:i+1])
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the %s %q holds a character that cannot be printed: choose a name without it", kind, name)
	case len(name) > longest:
		return fmt.Errorf("the %s %.40q… is longer than %d bytes: choose a shorter name", kind, name, longest)
	}
	return nil
}
