package note

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

type edit struct {
	Name
	ids []string
	// key is the key that gives way to `runs`, where the name is a suite's.
	key string
}

// Pinned returns the note's source with each name replaced by the ids that it
// stands for. All else, comments and layout included, stays as it was written.
// In a claim, a name that inClaims has is replaced by that YAML instead.
func (n *Note) Pinned(runs, suites map[string][]string, inClaims map[string]string) ([]byte, error) {
	var edits []edit
	for _, c := range n.Claims {
		for _, name := range c.Selectors() {
			e := edit{Name: name, ids: runs[name.Text]}
			if text, ok := inClaims[name.Text]; ok {
				e.ids = []string{text}
			}
			edits = append(edits, e)
		}
	}
	for _, e := range n.Evidence {
		for _, name := range e.Selectors() {
			edits = append(edits, edit{Name: name, ids: runs[name.Text]})
		}
		if e.Suite.Text != "" {
			edits = append(edits, edit{e.Suite, suites[e.Suite.Text], "suite"})
		}
	}
	// From the right, so that an edit moves no place that is yet to be edited.
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(a.Line-b.Line, b.column-a.column) })
	edits = slices.CompactFunc(edits, func(a, b edit) bool { return a.Name == b.Name })
	lines := slices.Collect(bytes.Lines(n.source))
	for _, e := range edits {
		line, ok := e.apply(string(lines[e.Line-1]), n.indent(e.Line))
		if !ok {
			return nil, n.Errorf(e.Line, "cannot pin %q as it is written: put it on one line with its key, without escapes", e.Text)
		}
		lines[e.Line-1] = []byte(line)
	}
	return bytes.Join(lines, nil), nil
}

// Selectors returns every RUN selector of the note's blocks.
func (n *Note) Selectors() []Name {
	var names []Name
	for _, e := range n.Evidence {
		names = append(names, e.Selectors()...)
	}
	for _, c := range n.Claims {
		names = append(names, c.Selectors()...)
	}
	return names
}

// indent returns the bytes of a line that belong to a list or a quotation
// around its block.
func (n *Note) indent(line int) int {
	for node := range n.blocks {
		if lines := node.Lines(); lines.Len() > 0 {
			if i := line - n.lineAt(lines.At(0).Start); i >= 0 && i < lines.Len() {
				start := lines.At(i).Start
				return start - bytes.LastIndexByte(n.body()[:start], '\n') - 1
			}
		}
	}
	return 0
}

func (e edit) apply(line string, indent int) (string, bool) {
	characters := []rune(line[indent:])
	before := line[:indent] + string(characters[:min(e.column-1, len(characters))])
	for _, quote := range []string{"", `"`, "'"} {
		after, ok := strings.CutPrefix(line[len(before):], quote+e.Text+quote)
		if !ok {
			continue
		}
		ids := strings.Join(e.ids, ", ")
		if e.key == "" && strings.Trim(before, " >") == "-" { // each id needs a line of its own
			ids = strings.Join(e.ids, "\n"+before)
		}
		if e.key == "" {
			return before + ids + after, true
		}
		at := strings.LastIndex(before, e.key)
		if at < 0 {
			break
		}
		return before[:at] + "runs" + before[at+len(e.key):] + "[" + ids + "]" + after, true
	}
	return "", false
}
