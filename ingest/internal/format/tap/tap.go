// Package tap reads the Test Anything Protocol, versions 12 to 14.
package tap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/internal/ansi"
)

// tap reads TAP 12 to 14. A subtest's name comes after its points, so each
// point at the top is held, with all below it, until the next one begins.
type tap struct {
	*format.Report
	// levels are the open subtests, outermost first.
	levels []*tapLevel
	held   int
	// last is the point that a diagnosis would belong to, and yaml its open block.
	last *tapPoint
	yaml *tapYAML
	// script is the file that prove -v says it is running.
	script string
	// named is set once asrun's own hook has named a script, which is then surely a file.
	named bool
	// other is the text that belongs to no point.
	other strings.Builder
	// failure is why the run as a whole failed; bailed, that nothing more counts.
	failure string
	bailed  bool
}

type tapLevel struct {
	indent         int
	points         []*tapPoint
	count, planned int
	hasPlan        bool
	numbers        map[int]bool
	// earlier counts the points of the streams that have ended, and highest is
	// the greatest number since.
	earlier, highest int
	// orphans are the points of subtests that never got a parent.
	orphans []*tapPoint
}

// scriptMark begins the line with which asrun's hook into prove names a script.
const scriptMark = "# asrun script: "

// Sniffer recognises a TAP stream.
var Sniffer = format.Sniffer{
	Line: startsTAP,
}

// Read reads a TAP stream.
func Read(rep *format.Report) error {
	t := &tap{Report: rep}
	before, whole := rep.Failed, true
	for line := rep.Text.ReadLine(); len(line) > 0; line = rep.Text.ReadLine() {
		whole = line[len(line)-1] == '\n'
		if err := t.line(strings.TrimRight(ansi.StripFormatting(string(line)), "\r\n")); err != nil {
			return err
		}
	}
	top, err := t.level(0)
	if err != nil {
		return err
	}
	if met := top.hasPlan && top.planned == top.count; !t.bailed && (t.yaml != nil || !met && !whole && (!top.hasPlan || top.count < top.planned)) {
		return format.Truncated("before its TAP does")
	}
	unfinished := len(top.orphans) > 0
	if err := t.flush(top, true); err != nil {
		return err
	}
	t.Merged().Learn(sink.Facts{})
	switch {
	case t.bailed:
	case !top.hasPlan:
		t.Merged().Problem("the TAP has no plan, so the tests may not have finished")
	case unfinished:
		t.Merged().Problem("the TAP ends inside a subtest")
	default:
		t.checkPlan(top)
	}
	if t.bailed && (!top.hasPlan || top.count < top.planned) {
		before = t.Failed // as in StoppedEarly
	}
	if t.failure != "" {
		if err := t.FailedWithoutCase(before, nil, "the test run failed", t.failure); err != nil {
			return err
		}
	}
	return t.Merged().Output(format.SuiteOutput(nil, t.other.String(), ""))
}

func (t *tap) line(line string) error {
	text := strings.TrimLeft(line, " \t\uFEFF")
	lead := line[:len(line)-len(text)]
	indent := strings.Count(lead, " ") + 4*strings.Count(lead, "\t")
	text = strings.TrimRight(text, " \t")
	if t.bailed {
		t.other.WriteString(line + "\n")
		return nil
	}
	if t.inYAML(line, text, indent) {
		return nil
	}
	// Prove ends each script with a bare "ok".
	if point, ok := parseTAPPoint(text); ok && t.expects(indent, point.number) && (text != "ok" || t.script == "") {
		return t.point(point, indent)
	}
	if planned, ok := parseTAPPlan(text); ok && t.expects(indent, 1) {
		return t.plan(planned, indent, text)
	}
	if text == "}" && t.closeBrace(indent) {
		return nil
	}
	t.prose(line, text, indent)
	return nil
}

// expects tells a subtest from a line of some message that begins with "ok".
func (t *tap) expects(indent, number int) bool {
	return indent%4 == 0 || number == 1 || slices.ContainsFunc(t.levels, func(l *tapLevel) bool { return l.indent == indent })
}

// prose takes a line that is neither a point nor a plan.
func (t *tap) prose(line, text string, indent int) {
	lower := strings.ToLower(text[:min(len(text), 20)])
	switch name, isScript := proveScript(line); {
	case strings.HasPrefix(lower, "bail out!"):
		t.failure, t.bailed = text, true
	case strings.HasPrefix(lower, "tap version ") || strings.HasPrefix(lower, "# subtest"):
		t.last = nil
	case t.StartsReport(line):
		// The TAP so far may be only something that a test printed.
		t.Merged().Problem("a report in another format follows the TAP, and was not read: give each report a file of its own or, if a test printed the TAP, name the format with --format")
	case text == "{" && t.last != nil && indent == t.last.indent:
		t.last.opens = true
	case strings.HasPrefix(line, scriptMark):
		t.script, t.named, t.last = line[len(scriptMark):], true, nil
	case isScript:
		t.script, t.last = name, nil
	case t.last != nil && t.last.diagnose(line, text, indent):
	default:
		if t.script != "" && (text == "Result: FAIL" || strings.HasPrefix(text, "Dubious, ")) || countsTAPFailures(line) {
			t.failure = text
		}
		if t.other.Len() > 0 || text != "" {
			t.other.WriteString(line + "\n")
		}
	}
}

// level returns the subtest at an indent. Those deeper are closed, and their
// points wait in its orphans for the point that follows them.
func (t *tap) level(indent int) (*tapLevel, error) {
	if t.levels == nil {
		t.levels = []*tapLevel{{}}
	}
	for {
		top := t.levels[len(t.levels)-1]
		if top.indent == indent {
			return top, nil
		}
		if top.indent < indent {
			t.levels = append(t.levels, &tapLevel{indent: indent})
			return t.levels[len(t.levels)-1], t.CheckDepth(max(len(t.levels), indent/4))
		}
		t.levels = t.levels[:len(t.levels)-1]
		if t.levels[len(t.levels)-1].indent < indent {
			t.levels = append(t.levels, &tapLevel{indent: indent})
		}
		if top.hasPlan && !t.bailed {
			t.checkPlan(top)
		}
		parent := t.levels[len(t.levels)-1]
		parent.orphans = append(append(parent.orphans, top.points...), top.orphans...)
	}
}

func (t *tap) checkPlan(l *tapLevel) {
	if l.planned != l.count {
		t.Merged().Problem("the TAP planned %d tests and reported %d", l.planned, l.count)
	}
}

// checkNumbers holds the numbers of a stream to its plan, once it has all its points.
func (t *tap) checkNumbers(l *tapLevel) {
	if !l.hasPlan || l.count != l.planned {
		return
	}
	if planned := l.planned - l.earlier; l.highest > planned {
		t.Merged().Problem("the TAP planned %d tests and has one with the number %d", planned, l.highest)
	}
	l.earlier, l.highest = l.count, 0
}

func (t *tap) point(p *tapPoint, indent int) error {
	l, err := t.level(indent)
	if err != nil {
		return err
	}
	if indent == 0 {
		if err := cmp.Or(t.flush(l, false), t.flushLongOutput()); err != nil {
			return err
		}
	}
	if l.numbers == nil || l.hasPlan && l.count == l.planned {
		l.numbers = map[int]bool{}
	}
	l.count++
	if l.numbers[p.number] && p.number > 0 {
		t.Merged().Problem("the TAP has two tests with the number %d", p.number)
	}
	l.numbers[p.number], l.highest = true, max(l.highest, p.number)
	t.checkNumbers(l)
	p.Name = cmp.Or(p.Name, fmt.Sprintf("test %d", cmp.Or(p.number, l.count)))
	p.indent, p.script, p.children, l.orphans = indent, t.script, l.orphans, nil
	l.points, t.last = append(l.points, p), p
	if len(p.children) == 0 {
		t.held++
	}
	return t.CheckHeld(t.held)
}

// plan adds to the level's, since streams are often joined end to end.
func (t *tap) plan(planned, indent int, text string) error {
	l, err := t.level(indent)
	l.planned, l.hasPlan, l.numbers, t.last = l.planned+planned, true, nil, nil
	t.checkNumbers(l)
	if planned == 0 && strings.Contains(text, "#") {
		t.other.WriteString(text + "\n")
	}
	return err
}

// closeBrace gives a subtest to the point before it, which ended with "{".
func (t *tap) closeBrace(indent int) bool {
	i := slices.IndexFunc(t.levels, func(l *tapLevel) bool { return l.indent == indent && len(l.points) > 0 })
	if i < 0 || !t.levels[i].points[len(t.levels[i].points)-1].opens {
		return false
	}
	l, _ := t.level(indent) // it is already open
	p := l.points[len(l.points)-1]
	p.Name, p.opens = strings.TrimSpace(strings.TrimSuffix(p.Name, "{")), false
	p.children, l.orphans, t.last = append(p.children, l.orphans...), nil, nil
	return true
}

// flush records the points at the top, and at the end the orphans too.
func (t *tap) flush(top *tapLevel, end bool) error {
	points := top.points
	top.points = nil
	if end {
		points = append(points, top.orphans...)
	}
	for _, p := range points {
		if err := t.record(p, format.ExtendPath(nil, p.script)); err != nil {
			return err
		}
	}
	return nil
}

// flushLongOutput records the text that belongs to no point, once there is much of it.
func (t *tap) flushLongOutput() error {
	if t.other.Len() <= 8*t.Options().Limits.StreamBytes || t.other.Len() <= 8<<20 {
		return nil
	}
	defer t.other.Reset()
	return t.Merged().Output(format.SuiteOutput(nil, t.other.String(), ""))
}

func (t *tap) record(p *tapPoint, path []string) error {
	p.Name = t.Relative(p.Name)
	a, isSuite := p.assertion()
	if len(p.children) == 0 {
		t.held--
		if isSuite && a.Status == evidence.StatusPassed {
			return nil // an empty suite has checked nothing
		}
		if a.Path = path; t.named {
			a.File = cmp.Or(a.File, p.script)
		}
		return t.Add(a)
	}
	before, path := t.Failed, format.ExtendPath(path, p.Name)
	for _, child := range p.children {
		if err := t.record(child, path); err != nil {
			return err
		}
	}
	if a.Status != evidence.StatusFailed || t.Failed > before && p.echoes {
		return nil
	}
	err := t.FailedWithoutCase(before, path, "it failed, though none of its subtests did", a.Error)
	t.Failed++
	return err
}
