package tap

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/times"
	"github.com/asrun-dev/asrun/ingest/internal/values"
)

// Few tools write valid YAML in TAP. A block is therefore cut at its keys, and
// only single scalars go to a YAML parser.

// tapYAML is a block that is being read.
type tapYAML struct {
	indent int
	// quoted is the lines so far of one of Vitest's strings, which are not indented.
	quoted []string
}

// inYAML takes a line that begins, continues or ends a block.
func (t *tap) inYAML(line, text string, indent int) bool {
	y := t.yaml
	if y == nil {
		if text != "---" || t.last == nil || indent <= t.last.indent {
			return false
		}
		t.yaml, t.last.yaml = &tapYAML{indent: indent}, append(t.last.yaml, "")
		return true
	}
	if y.quoted != nil {
		y.quoted = append(y.quoted, line)
		if closesQuote(line) {
			t.last.yaml, y.quoted = append(t.last.yaml, strings.Join(y.quoted, "\n")), nil
		}
		return true
	}
	if text == "..." && indent <= y.indent {
		t.yaml = nil
		return true
	}
	// A block that was never closed must not swallow the tests after it.
	_, isPoint := parseTAPPoint(text)
	if _, isPlan := parseTAPPlan(text); indent <= t.last.indent && (isPoint || isPlan) {
		t.yaml = nil
		return false
	}
	key, value, _ := strings.Cut(text, ": ")
	vitest := indent == y.indent && (key == "actual" || key == "expected") || indent == y.indent+4 && key == "message"
	if vitest && strings.HasPrefix(value, `"`) && !strings.Contains(strings.ReplaceAll(value[1:], `\"`, ""), `"`) && !closesQuote(value[1:]) {
		y.quoted = []string{line}
	} else {
		t.last.yaml = append(t.last.yaml, line)
	}
	return true
}

func closesQuote(line string) bool {
	return strings.HasSuffix(line, `"`) && (!strings.HasSuffix(line, `\"`) || strings.HasSuffix(line, `\\"`))
}

// A tapField is what follows a key on its line, and the lines below it.
type tapField struct {
	head string
	body []string
}

func tapFields(lines []string) map[string]tapField {
	fields, key := map[string]tapField{}, ""
	for _, line := range values.Dedent(lines) {
		if name, head, ok := strings.Cut(line, ":"); ok && name != "" && !strings.ContainsAny(name, " \t") {
			key, fields[name] = name, tapField{head: strings.TrimSpace(head)}
		} else if key != "" {
			fields[key] = tapField{fields[key].head, append(fields[key].body, line)}
		}
	}
	return fields
}

// nested returns the fields of a field that is a mapping.
func (f tapField) nested() map[string]tapField {
	if f.head != "" || f.body == nil {
		return nil
	}
	return tapFields(f.body)
}

func (f tapField) text() string {
	text, _ := f.scalar()
	return text
}

// scalar returns the field's text, and whether it was written as a string.
func (f tapField) scalar() (string, bool) {
	switch {
	case f.head == "" || f.head[0] == '|' || f.head[0] == '>':
		return strings.TrimRight(strings.Join(values.Dedent(f.body), "\n"), "\n"), true
	case f.head[0] == '"' && strings.Contains(f.head, "\n"):
		return strings.ReplaceAll(strings.TrimSuffix(f.head[1:], `"`), `\"`, `"`), true
	case f.head[0] == '"' || f.head[0] == '\'':
		// Node quotes as JavaScript does, where YAML has no escapes in single quotes.
		var text string
		if (f.head[0] == '"' || !strings.Contains(f.head, `\`)) && yaml.Unmarshal([]byte(f.head), &text) == nil {
			return text, true
		}
	}
	return strings.Join(slices.Concat([]string{f.head}, f.body), "\n"), false
}

func (f tapField) value() evidence.Value {
	text, isString := f.scalar()
	if f.head == "" && text == "" {
		return ""
	}
	if text == "~" && !isString {
		return "null"
	}
	if v, err := evidence.ParseValue([]byte(text)); err == nil && !isString {
		return v
	}
	return evidence.StringValue(text)
}

// assertion returns the point with its diagnosis, and whether it calls itself a suite.
func (p *tapPoint) assertion() (*evidence.Assertion, bool) {
	a, fields := &p.Assertion, tapFields(p.yaml)
	if ms := times.Seconds(fields["duration_ms"].head); ms != nil {
		a.DurationMs = times.Millis(*ms / 1000)
	}
	a.File, a.Line = tapPlace(fields)
	if a.Status == evidence.StatusFailed {
		p.explain(fields)
	}
	return a, strings.Trim(fields["type"].head, `'"`) == "suite"
}

func tapPlace(fields map[string]tapField) (string, int) {
	if at := fields["at"].nested(); at != nil {
		return cmp.Or(at["file"].text(), at["fileName"].text()), format.Number(cmp.Or(at["line"].head, at["lineNumber"].head))
	}
	where := cmp.Or(fields["location"].text(), fields["at"].text())
	return format.Place(strings.TrimSuffix(where[strings.LastIndex(where, "(")+1:], ")"))
}

func (p *tapPoint) explain(fields map[string]tapField) {
	a, said := &p.Assertion, cmp.Or(fields["error"].text(), fields["message"].text())
	if inner := fields["error"].nested(); inner["message"].head != "" {
		said = strings.TrimPrefix(inner["name"].text()+": ", ": ") + inner["message"].text()
	}
	if said == "" {
		said = strings.Join(values.Dedent(p.yaml), "\n")
	} else if stack := fields["stack"].text(); stack != "" {
		said += "\n    at " + strings.ReplaceAll(stack, "\n", "\n    at ")
	}
	format.Fail(a, format.WithDetail(strings.Join(values.Dedent(p.notes), "\n"), said))
	switch kind := fields["failureType"].text(); kind {
	case "testTimeoutFailure":
		a.Reason = evidence.ReasonTimeout
	case "cancelledByParent", "testAborted":
		a.Reason = evidence.ReasonUnfinished
	default:
		p.echoes = kind == "" || kind == "subtestsFailed"
	}
	operator := cmp.Or(fields["operator"].text(), fields["compare"].text(), fields["assertion"].text())
	for _, in := range []map[string]tapField{fields, fields["data"].nested()} {
		expected, actual := firstField(in, "expected", "wanted", "expect", "want"), firstField(in, "actual", "found", "got", "have")
		// Node writes arrays as mappings and escapes as JavaScript does. Its message is better.
		awkward := expected.head == "" || actual.head == "" || strings.ContainsAny(expected.head+actual.head, "\\`")
		if _, better := values.Find(a.Error); better && awkward && fields["failureType"].head != "" {
			return
		}
		format.SetValues(a, expected.value(), actual.value(), operator)
	}
}

func firstField(fields map[string]tapField, keys ...string) tapField {
	for _, key := range keys {
		if f, ok := fields[key]; ok {
			return f
		}
	}
	return tapField{}
}
