// Package harness reads the reports whose values asrun compares itself: its own
// harness JSON, and that of the REPRO project.
package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

const (
	harnessVersion = 1
	// heldBytes is how much of the assertions waits for a contract that may follow them.
	heldBytes = 32 << 20
)

// A harness reads asrun's own format, which docs/harness.md specifies.
type harness struct {
	*format.JSONReader
	sink.Facts
	version     int
	contract    *evidence.Contract
	fingerprint string
	planned     *int
	verdict     evidence.Verdict
	errors      []string
	outputs     []evidence.Output

	// unknown waits for the version, which could explain it.
	unknown   error
	run       *sink.Run
	held      []jsontext.Value
	heldSize  int
	listed    bool
	count     int
	unaltered []*evidence.Assertion
	// secretCommand is the number of secrets in the contract's command.
	secretCommand int
}

type harnessAssertion struct {
	evidence.Assertion
	Meta jsontext.Value `json:"meta"`
}

// Sniffer recognises harness JSON.
var Sniffer = format.Sniffer{
	Keys: func(has func(...string) bool) bool { return has("asrunHarness") },
}

// Read reads harness JSON.
func Read(j *format.JSONReader) error {
	h := &harness{JSONReader: j}
	if err := j.Object(h.member); err != nil {
		return err
	}
	switch _, start := times.ParseStart(h.StartedAt); {
	case h.unknown != nil:
		return h.unknown
	case h.version < 1:
		return errors.New(`it has no format version: add "asrunHarness": 1`)
	case !h.listed:
		return errors.New(`it has no "assertions"`)
	case !slices.Contains([]evidence.Verdict{"", evidence.VerdictPassed, evidence.VerdictFailed, evidence.VerdictUnverified, evidence.VerdictError}, h.verdict):
		return fmt.Errorf("its verdict is %.50q: use passed, failed, unverified or error, or leave it out", h.verdict)
	case h.StartedAt != "" && start == "":
		return fmt.Errorf("startedAt is %.50q, which is no RFC 3339 time or date", h.StartedAt)
	}
	if err := h.release(); err != nil {
		return err
	}
	return h.finish()
}

func (h *harness) member(key string) error {
	target, ok := map[string]any{
		"asrunHarness": &h.version, "suite": &h.Suite, "variant": &h.Variant, "planned": &h.planned,
		"contract": &h.contract, "fingerprint": &h.fingerprint, "startedAt": &h.StartedAt,
		"durationMs": &h.DurationMs, "exitCode": &h.ExitCode, "environment": &h.Environment,
		"output": &h.outputs, "errors": &h.errors, "verdict": &h.verdict,
	}[key]
	switch {
	case key == "assertions":
		h.listed = true
		return h.Array(h.hold)
	case key == "meta" || key == "$schema":
		return h.Decoder.SkipValue()
	case !ok:
		h.unknown = cmp.Or[error](h.unknown, &json.SemanticError{JSONPointer: h.Decoder.StackPointer(), Err: json.ErrUnknownName})
		return h.Decoder.SkipValue()
	case h.run != nil && (key == "contract" || key == "fingerprint"):
		return fmt.Errorf("in a report this large, %q must come before the assertions", key)
	}
	if err := h.Decode(target, json.RejectUnknownMembers(true)); err != nil {
		return err
	}
	if h.version > harnessVersion {
		return &evidence.VersionError{Format: "the harness JSON", Found: h.version, Want: harnessVersion}
	}
	return nil
}

func (h *harness) hold() error {
	raw, err := h.Decoder.ReadValue()
	if err != nil {
		return err
	}
	h.held, h.heldSize = append(h.held, raw.Clone()), h.heldSize+len(raw)+64
	if h.heldSize < heldBytes {
		return nil
	}
	return h.release()
}

// release adds the assertions that were held, to a run that it starts if need be.
func (h *harness) release() error {
	if h.run == nil {
		if err := h.start(); err != nil {
			return err
		}
	}
	for _, raw := range h.held {
		h.count++
		if err := h.assertion(raw); err != nil {
			return fmt.Errorf("assertion %d: %w", h.count, err)
		}
	}
	h.held = h.held[:0]
	return nil
}

func (h *harness) start() (err error) {
	switch {
	case h.fingerprint != "" && !evidence.IsDigest(h.fingerprint):
		return fmt.Errorf("the fingerprint %.80q is not 64 lower-case hex digits", h.fingerprint)
	case h.contract != nil && h.contract.Mode == "":
		return errors.New(`the contract has no "mode"`)
	case h.contract == nil && h.fingerprint == "":
		h.run = h.Merged()
		return nil
	}
	h.run, err = h.Separate()
	if err != nil {
		return err
	}
	if h.contract != nil {
		h.secretCommand = h.run.SetContract(h.contract)
	}
	return nil
}

func (h *harness) assertion(raw jsontext.Value) error {
	var read harnessAssertion
	if err := json.Unmarshal(raw, &read, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return format.ExplainJSON(err, h.Text.Line())
	}
	a := &read.Assertion
	if err := checkHarnessAssertion(a); err != nil {
		return err
	}
	if a.Expected.Present() || a.Actual.Present() || a.Throws != nil {
		a.ValuesFrom = cmp.Or(a.ValuesFrom, evidence.FromHarness)
	}
	if h.contract != nil {
		h.unaltered = append(h.unaltered, &evidence.Assertion{
			Name: a.Name, Args: a.Args, Stdin: clone(a.Stdin), Expected: a.Expected, Throws: clone(a.Throws), Tolerance: a.Tolerance,
		})
	}
	decide(h.run, a)
	if h.secretCommand > 0 {
		// The command is the start of every assertion's arguments. The mark
		// tells a verifier that the record cannot give the fingerprint.
		h.run.MarkRedacted(a, "args", h.secretCommand)
	}
	return h.AddTo(h.run, a)
}

func clone(s *string) *string {
	if s == nil {
		return nil
	}
	return new(*s)
}

func checkHarnessAssertion(a *evidence.Assertion) error {
	statuses := []evidence.Status{evidence.StatusPassed, evidence.StatusFailed, evidence.StatusSkipped}
	switch {
	case a.Name == "":
		return errors.New(`it has no "name"`)
	case a.Status != "" && !slices.Contains(statuses, a.Status):
		return fmt.Errorf("its status is %.50q: use passed, failed or skipped", a.Status)
	case slices.ContainsFunc(a.Attempts, func(t evidence.Attempt) bool { return !slices.Contains(statuses, t.Status) }):
		return errors.New("each attempt needs the status passed, failed or skipped")
	case a.CheckCount == nil && len(a.Checks) > 0 || a.CheckCount != nil && *a.CheckCount < len(a.Checks):
		return errors.New(`its "checkCount" must count all of its "checks"`)
	case a.Status == evidence.StatusSkipped && a.Reason != "":
		return errors.New(`it is skipped, and "reason" is for failures: use "skipReason"`)
	case a.Tolerance.Present() && (a.Tolerance[0] < '0' || a.Tolerance[0] > '9'):
		return errors.New("its tolerance must be a number, 0 or more")
	}
	return checkAltered(a.Altered)
}

func checkAltered(marks map[string]evidence.Alteration) error {
	for field := range marks {
		if !slices.Contains(strings.Fields("args stdin expected actual throws thrown error moreFailures skipReason attempts stdout stderr"), field) {
			return fmt.Errorf(`%.50q under "altered" is no key that can be altered`, field)
		}
	}
	return nil
}

// decide sets an assertion's status from its values. A claim of success is
// checked, and a claim of failure stands.
func decide(r *sink.Run, a *evidence.Assertion) {
	claimed := a.Status
	if claimed == evidence.StatusSkipped {
		return
	}
	status, reason, judged := evidence.Judge(a)
	// Values that the harness altered cannot be compared, and so cannot pass.
	unjudged := !judged && a.ValuesFrom == evidence.FromHarness && (a.Expected.Present() || a.Throws != nil)
	switch {
	case judged && status == evidence.StatusFailed:
		a.Status, a.Reason = status, reason
	case claimed == evidence.StatusFailed || a.Reason != "":
		a.Status, a.Reason = evidence.StatusFailed, cmp.Or(a.Reason, evidence.ReasonReported)
	case a.NotLoaded || !judged && a.Thrown != nil && a.Throws == nil:
		a.Status, a.Reason = evidence.StatusFailed, evidence.ReasonThrew
	case a.Error != "" && a.Throws == nil:
		a.Status, a.Reason = evidence.StatusFailed, evidence.ReasonReported
	case judged || claimed == evidence.StatusPassed && !unjudged:
		a.Status = evidence.StatusPassed
	default:
		a.Status, a.Reason = evidence.StatusFailed, evidence.ReasonUnfinished
	}
	if claimed == evidence.StatusPassed && a.Status != claimed {
		r.Problem("the report calls %q passed, but it failed (%s)", r.Redact(a.Title()), a.Reason)
	}
}

func (h *harness) finish() error {
	r := h.run
	r.Learn(h.Facts)
	for _, text := range h.errors {
		r.Problem("%s", cmp.Or(text, "the harness reports an error"))
	}
	if h.planned != nil && *h.planned != h.count {
		r.Problem("the harness planned %d assertions and reported %d", *h.planned, h.count)
	}
	if h.verdict == evidence.VerdictError || h.verdict == evidence.VerdictFailed && h.Failed == 0 {
		r.Problem("the report gives its own verdict as %s", h.verdict)
	}
	if h.contract != nil {
		computed := h.contract.Fingerprint(h.unaltered)
		if h.fingerprint != "" && h.fingerprint != computed {
			r.Problem("the report has the fingerprint %s, but its assertions give %s", evidence.Short(h.fingerprint), evidence.Short(computed))
		}
		h.fingerprint = computed
	}
	r.SetFingerprint(h.fingerprint)
	for i := range h.outputs {
		if err := cmp.Or(checkAltered(h.outputs[i].Altered), r.Output(&h.outputs[i])); err != nil {
			return err
		}
	}
	return nil
}
