package values

import "strings"

const mochaLegend = "+ expected - actual\n\n"

// findMocha reads the diff of Mocha and Cucumber.js, which has no space after its signs.
func findMocha(message string) (Pair, bool) {
	before, rest, _ := strings.Cut(message, mochaLegend)
	indent := before[strings.LastIndexByte(before, '\n')+1:]
	if strings.TrimSpace(indent) != "" || !IsEquality("", before) {
		return Pair{}, false
	}
	d := new(diff)
	for line := range strings.SplitSeq(rest, "\n") {
		line, ok := strings.CutPrefix(line, indent)
		if !ok || line == "" {
			break
		}
		// A hunk's header, or what Mocha puts in its place.
		if line == "--" || strings.HasPrefix(line, "@@") {
			line = "@@"
		} else {
			line = line[:1] + " " + line[1:]
		}
		if !d.take(line) {
			break
		}
	}
	// Mocha prints only four lines around each change.
	d.partial = d.partial || len(d.minus) > 4
	return d.pair('+')
}
