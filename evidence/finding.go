package evidence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Finding is what an explorer says it saw.
type Finding struct {
	Title string `json:"title"`
	// Severity is "critical", "high", "medium" or "low".
	Severity string   `json:"severity"`
	Expected string   `json:"expected"`
	Actual   string   `json:"actual"`
	Steps    []string `json:"steps"`
	// Attachments are names in the run's [Run.Attachments].
	Attachments []string `json:"attachments,omitempty"`
}

// Validate refuses a finding that lacks a part.
func (f *Finding) Validate() error {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	switch {
	case blank(f.Title) || blank(f.Expected) || blank(f.Actual) || len(f.Steps) == 0:
		return errors.New("a finding needs a title, expected, actual and at least one step")
	case !slices.Contains([]string{"critical", "high", "medium", "low"}, f.Severity):
		return errors.New("a finding's severity is critical, high, medium or low")
	}
	return nil
}

// A FindingID names a finding by its run and its place there, from 1.
type FindingID struct {
	Run    string `json:"run"`
	Number int    `json:"number"`
}

// String returns the id as it is shown and typed, such as "3f9a1c2b7d10-1".
func (id FindingID) String() string { return fmt.Sprintf("%s-%d", Short(id.Run), id.Number) }

// FindingState is how far the evidence bears a finding out.
type FindingState string

// The states.
const (
	FindingUnconfirmed FindingState = "unconfirmed" // it is only a model's word
	FindingConfirmed   FindingState = "confirmed"   // a fixture failed for the stated reason
	FindingFixed       FindingState = "fixed"       // the same fingerprint has passed since
)

// A TrackedFinding is a finding, its state, and the runs that decide it.
type TrackedFinding struct {
	// ID is FindingID as it is shown and typed.
	ID string `json:"id"`
	FindingID
	Finding
	State FindingState `json:"state"`
	// ConfirmedBy is the newest run that confirms the finding.
	ConfirmedBy *Summary `json:"confirmedBy,omitzero"`
	// FixedBy is the newest run that shows the fix.
	FixedBy *Summary `json:"fixedBy,omitzero"`
	// DoubtedBy is a run, perhaps withheld, that keeps a pass from counting as a fix.
	DoubtedBy *Summary `json:"doubtedBy,omitzero"`
}

// Unconfirmed returns the finding in the state in which it is recorded.
func (f *Finding) Unconfirmed(id FindingID) TrackedFinding {
	return TrackedFinding{ID: id.String(), FindingID: id, Finding: *f, State: FindingUnconfirmed}
}

// TrackFindings returns the findings of every job that a source has, the
// newest job's first. runs is the whole log, newest first, withheld runs too.
//
// Whether a confirmed finding is fixed depends on the judged runs that came
// after its newest confirmation and have that run's fingerprint, less passes on
// earlier commits. One of them must have passed, on other code, with only passes
// after it in its series, and no run of that series may have failed on the same
// source. The newest of every series must have passed, or be a variant that is
// meant to fail. A withheld run has only its receipt, so it can put a fix in
// doubt but never show one.
func TrackFindings(src Source, runs []Summary) ([]TrackedFinding, error) {
	t := tracker{src: src, places: map[FindingID]int{}}
	for _, s := range slices.Backward(runs) {
		if err := t.read(s); err != nil {
			return nil, err
		}
	}
	for i := range t.findings {
		if t.findings[i].ConfirmedBy == nil {
			continue
		}
		if err := findFix(src, &t.findings[i], runs); err != nil {
			return nil, err
		}
	}
	slices.Reverse(t.findings)
	return t.findings, nil
}

type tracker struct {
	src      Source
	findings []TrackedFinding
	places   map[FindingID]int
}

// read takes the next run of the log, and opens it only if it could matter.
func (t *tracker) read(s Summary) error {
	mayExplore := s.Origin == OriginObserved && s.Counts.Total == 0
	mayConfirm := s.Origin == OriginJudged && s.Verdict == VerdictFailed && len(t.findings) > 0
	if !s.HasContent() || !mayExplore && !mayConfirm {
		return nil
	}
	r, err := ReadRun(t.src, s.ID)
	if err != nil {
		return err
	}
	if r.Confirms != nil && r.Expect.Met {
		if i, ok := t.places[*r.Confirms]; ok {
			t.findings[i].State, t.findings[i].ConfirmedBy = FindingConfirmed, &s
		}
	}
	found, err := readFindings(t.src, r)
	for i, f := range slices.Backward(found) {
		id := FindingID{r.ID, i + 1}
		t.places[id] = len(t.findings)
		t.findings = append(t.findings, f.Unconfirmed(id))
	}
	return err
}

func readFindings(src Source, r *Run) ([]*Finding, error) {
	job := r.Job()
	if job == nil || job.Findings == nil {
		return nil, nil
	}
	found, err := Collect(LinesOf[Finding](src, r, *job.Findings))
	for i, f := range found {
		if err := f.Validate(); err != nil {
			return nil, fmt.Errorf("finding %s: %w", FindingID{r.ID, i + 1}, err)
		}
	}
	return found, err
}
