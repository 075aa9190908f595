package explore

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/asrun-dev/asrun/evidence"
)

// A Target is the size of a browser's window.
type Target struct{ Width, Height int }

// A Cast holds the targets and personas that charters may name.
type Cast struct {
	Targets map[string]Target
	// Personas holds how each behaves.
	Personas map[string]string
}

// DefaultCast returns the targets and personas that every project has.
func DefaultCast() Cast {
	return Cast{
		Targets: map[string]Target{"web": {1440, 900}, "phone": {390, 844}},
		Personas: map[string]string{
			"newcomer": "You have never seen this app. Follow only what the screen tells you, and note where it misleads.",
			"keyboard": "You have no pointer. Use only the keyboard, and watch the focus, its order, and what cannot be reached.",
			"fuzzer":   "You type what nobody planned for: nothing, too much, negative numbers, markup, other scripts.",
			"state":    "You reload, go back, repeat actions and change your mind, and check that the app keeps its story straight.",
			"skeptic":  "You believe no number and no message of success until you have checked it another way.",
		},
	}
}

// ParseCharters reads lines of slug|target|persona|goal. Blank lines and those
// that start with # are passed over. Errors name the file and the line.
func (cast Cast) ParseCharters(file string, data []byte) ([]evidence.Charter, error) {
	var charters []evidence.Charter
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		c, err := cast.parseCharter(line)
		if slices.ContainsFunc(charters, func(other evidence.Charter) bool { return other.Slug == c.Slug }) {
			err = fmt.Errorf("an earlier charter is also named %q: rename one", c.Slug)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
		charters = append(charters, c)
	}
	if charters == nil {
		return nil, fmt.Errorf("%s has no charter: add a line of slug|target|persona|goal", file)
	}
	return charters, nil
}

func (cast Cast) parseCharter(line string) (c evidence.Charter, err error) {
	const longest = 4000
	fields := strings.SplitN(line, "|", 4)
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	if len(fields) < 4 || slices.Contains(fields, "") || len(line) > longest || !utf8.ValidString(line) || strings.Contains(line, "\x00") {
		return c, fmt.Errorf("a charter is slug|target|persona|goal, in at most %d bytes of text: give all four", longest)
	}
	c = evidence.Charter{Slug: fields[0], Target: fields[1], Persona: fields[2], Goal: fields[3]}
	target, isTarget := cast.Targets[c.Target]
	c.Width, c.Height, c.Manner = target.Width, target.Height, cast.Personas[c.Persona]
	switch {
	case len(c.Slug) > 64 || strings.Trim(c.Slug, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		err = fmt.Errorf("%q is not a slug: use up to 64 of a-z, 0-9, - and _", c.Slug)
	case !isTarget:
		err = unknown("target", c.Target, cast.Targets)
	case c.Manner == "":
		err = unknown("persona", c.Persona, cast.Personas)
	}
	return c, err
}

func unknown[V any](kind, name string, known map[string]V) error {
	return fmt.Errorf("there is no %s %q: use one of %s, or add it under explore.%ss in asrun.yaml",
		kind, name, strings.Join(slices.Sorted(maps.Keys(known)), ", "), kind)
}
