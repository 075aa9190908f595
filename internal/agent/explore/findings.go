package explore

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/asrun-dev/asrun/evidence"
)

// findingsFile is JSON Lines, so that an explorer that dies loses only its last line.
const findingsFile = "findings.jsonl"

const (
	mostFindings   = 100
	longestFinding = 32 << 10
	longestTitle   = 300
)

// readFindings keeps the sound lines of the file, and reports whether all were.
func (o *Outcome) readFindings(data []byte) (sound bool) {
	const mostFaults = 5
	number, faults := 0, 0
	for line := range bytes.Lines(data) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		f, err := parseFinding(line)
		if len(o.Findings) == mostFindings {
			err = fmt.Errorf("a job keeps %d findings at most", mostFindings)
		}
		if err == nil {
			o.Findings = append(o.Findings, f)
		} else if faults++; faults <= mostFaults {
			o.problem("%s:%d: %v", findingsFile, number, err)
		}
	}
	return faults == 0
}

// parseFinding quotes nothing of a line, whose text is not yet redacted.
func parseFinding(line []byte) (f evidence.Finding, err error) {
	switch {
	case len(line) > longestFinding:
		return f, fmt.Errorf("the finding is longer than %d KiB", longestFinding>>10)
	case evidence.Decode(line, &f) != nil:
		return f, errors.New("it is not one JSON object with the texts title, severity, expected and actual, the lists steps and attachments, and no other key")
	case len(f.Title) > longestTitle:
		return f, fmt.Errorf("the title is longer than %d bytes", longestTitle)
	}
	return f, f.Validate()
}
