package tap

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/times"
	"github.com/asrun-dev/asrun/internal/ansi"
)

// A tapPoint is one "ok" or "not ok" line, with what follows it.
type tapPoint struct {
	evidence.Assertion
	number, indent int
	script         string
	children       []*tapPoint
	// opens is set when its subtests follow it, in braces.
	opens bool
	// echoes is set when it only repeats that a subtest failed.
	echoes bool
	yaml   []string
	notes  []string
}

var tapStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?i:TAP version) \d+\s*$|1\.\.\d+\s*(#|$)|ok 1(\s|$)|not ok(\s|$)|ok - |Bail out!)`)
})

// startsTAP is strict, since the plain output of go test has lines that begin with "ok".
func startsTAP(line []byte) bool {
	if bytes.HasPrefix(line, []byte(ansi.CSI)) {
		line = []byte(ansi.StripFormatting(string(line)))
	}
	return len(line) > 0 && strings.IndexByte("Tt1onB", line[0]) >= 0 && tapStart().Match(line)
}

func parseTAPPlan(text string) (int, bool) {
	rest, ok := strings.CutPrefix(text, "1..")
	digits, _, _ := strings.Cut(rest, "#")
	digits = strings.TrimSpace(digits)
	return format.Number(digits), ok && digits != "" && strings.Trim(digits, "0123456789") == ""
}

func parseTAPPoint(text string) (*tapPoint, bool) {
	rest, failed := strings.CutPrefix(text, "not ")
	rest, ok := strings.CutPrefix(rest, "ok")
	isGoPackage := strings.HasPrefix(rest, "  \t") // as go test prints one that passed
	if !ok || isGoPackage || rest != "" && rest[0] != ' ' && rest[0] != '\t' {
		return nil, false
	}
	p := &tapPoint{opens: strings.HasSuffix(rest, " {")}
	p.Status = evidence.StatusPassed
	if failed {
		p.Status = evidence.StatusFailed
	}
	rest = strings.TrimSpace(rest)
	if after := strings.TrimLeft(rest, "0123456789"); after == "" || strings.IndexByte(" \t#", after[0]) >= 0 {
		p.number, rest = format.Number(rest[:len(rest)-len(after)]), strings.TrimSpace(after)
	}
	if rest == "-" || strings.HasPrefix(rest, "- ") {
		rest = rest[1:]
	}
	p.Name = strings.TrimSpace(p.takeDirectives(rest))
	if strings.Contains(p.Name, `\`) {
		p.Name = strings.NewReplacer(`\\`, `\`, `\#`, "#").Replace(p.Name)
	}
	return p, true
}

// takeDirectives reads SKIP, TODO and time=, and returns the description. Any
// other "#" is part of it.
func (p *tapPoint) takeDirectives(text string) string {
	end := len(text)
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
			continue
		}
		if text[i] != '#' || i > 0 && text[i-1] != ' ' && text[i-1] != '\t' && text[i-1] != '\\' {
			continue
		}
		directive := strings.TrimSuffix(strings.TrimLeft(text[i+1:], " \t"), " {")
		word, reason, _ := strings.Cut(directive, " ")
		word = strings.ToLower(word[:min(len(word), 40)])
		switch {
		case strings.HasPrefix(word, "skip") || strings.TrimSuffix(word, ":") == "todo":
			p.Status, p.SkipReason = evidence.StatusSkipped, strings.TrimLeft(reason, "- ")
			if p.SkipReason == "" && word[0] == 't' {
				p.SkipReason = "todo"
			}
			return text[:min(end, i)]
		case strings.HasPrefix(word, "time="):
			amount, inMillis := strings.CutSuffix(word[len("time="):], "ms")
			p.DurationMs = times.Seconds(amount)
			if inMillis && p.DurationMs != nil {
				p.DurationMs = times.Millis(*p.DurationMs / 1000)
			}
			end = min(end, i)
		}
	}
	return text[:end]
}

var tapSummary = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^# (Looks like |(tests|pass|fail|skip|suites) +\d+$|failed \d+ of |time=)`)
})

// diagnose keeps a comment or an indented line that follows a failure.
func (p *tapPoint) diagnose(line, text string, indent int) bool {
	comment := strings.HasPrefix(text, "#")
	switch {
	case p.Status != evidence.StatusFailed || p.yaml != nil || comment && tapSummary().MatchString(text):
		return false
	case comment && indent <= p.indent:
		p.notes = append(p.notes, strings.TrimPrefix(text[1:], " "))
	case text == "":
		p.notes = append(p.notes, "")
	case indent > p.indent:
		p.notes = append(p.notes, line)
	default:
		return false
	}
	return true
}

// countsTAPFailures recognises the closing comment of Node, tape and Mocha.
func countsTAPFailures(line string) bool {
	for _, label := range [...]string{"# fail ", "# cancelled "} {
		if count, ok := strings.CutPrefix(line, label); ok && format.Number(count) > 0 {
			return true
		}
	}
	return false
}

// proveScript reads the line "t/basic.t ....", with which prove -v starts a script.
func proveScript(line string) (string, bool) {
	name, dots, _ := strings.Cut(strings.TrimRight(line, " "), " ")
	return name, strings.Contains(name, ".") && len(dots) >= 2 && strings.Trim(dots, ".") == ""
}
