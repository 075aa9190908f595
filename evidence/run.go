package evidence

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Origin is what a run's signature vouches for. The command sets it, never a file.
type Origin string

// The origins.
const (
	OriginJudged   Origin = "judged"   // asrun ran the code and compared the values
	OriginObserved Origin = "observed" // asrun ran a test command, which reported on itself
	OriginImported Origin = "imported" // asrun was handed a file
)

// A Run is the header run.json: one variant or test command, carried out once.
// All that is large is named by digest.
type Run struct {
	// ID is the SHA-256 of the header's bytes, and so no part of them.
	ID      string `json:"-"`
	Version int    `json:"version"`
	// Nonce keeps the id of a withheld run from confirming a guess at its content.
	Nonce string `json:"nonce"`
	Series
	Origin  Origin  `json:"origin"`
	Verdict Verdict `json:"verdict"`
	// Problems say how the evidence is broken. Any one makes the verdict error.
	Problems []string `json:"problems,omitempty"`
	// Warnings say what was passed over, guessed or in doubt. They change no verdict.
	Warnings    []string `json:"warnings,omitempty"`
	Counts      Counts   `json:"counts"`
	Fingerprint string   `json:"fingerprint"`
	Scheme      Scheme   `json:"fingerprintScheme"`
	// Contract lets anyone recompute a fixture's fingerprint from the assertions.
	Contract *Contract `json:"contract,omitzero"`
	Expect   *Expect   `json:"expect,omitzero"`
	Private  bool      `json:"private"`

	// RecordedAt is the signer's clock at signing.
	RecordedAt time.Time `json:"recordedAt"`
	// StartedAt is as exact as it is known: an RFC 3339 time, one without a
	// zone, or only a date.
	StartedAt  string   `json:"startedAt,omitzero"`
	DurationMs *float64 `json:"durationMs,omitzero"`
	// Command is the test command of an observed run.
	Command  []string `json:"command,omitempty"`
	ExitCode *int     `json:"exitCode,omitzero"`
	// ExitCodeOnly says that no report was read: the one assertion is that the command exits with 0.
	ExitCodeOnly bool `json:"exitCodeOnly,omitzero"`
	// Invocation is what else it takes to run that command again.
	Invocation *Invocation `json:"invocation,omitzero"`
	// Declared says whether that command is the one that asrun.yaml declares for the suite.
	Declared Declaration `json:"declared,omitzero"`

	Commit      *Commit     `json:"commit,omitzero"`
	Source      *RunSource  `json:"source,omitzero"`
	Overlay     *Overlay    `json:"overlay,omitzero"`
	CI          *CI         `json:"ci,omitzero"`
	Environment Environment `json:"environment"`
	// Model is set when a model, or a stand-in for one, took part.
	Model *Model `json:"model,omitzero"`
	// Proof is set in the record of a proof, which ran nothing itself. ForProof marks an overlay that was made for one.
	Proof    *Proof `json:"proof,omitzero"`
	ForProof bool   `json:"forProof,omitzero"`
	// Confirms is the finding that this run confirms, provided that Expect is met.
	Confirms *FindingID `json:"confirms,omitzero"`
	// Redactions is the number of secrets replaced, in the record and its files.
	Redactions int `json:"redactions,omitzero"`

	// Assertions is JSON Lines, one [Assertion] a line.
	Assertions Blob `json:"assertions"`
	// Output is JSON Lines, one [Output] a line.
	Output  *Blob    `json:"output,omitzero"`
	Reports []Report `json:"reports,omitempty"`
	Fixture *File    `json:"fixture,omitzero"`
	// Code is the variant's file and then its inputs, named from the project's folder.
	Code        []File `json:"code,omitempty"`
	Attachments []File `json:"attachments,omitempty"`
}

// A Report is a raw report that a run was read from.
type Report struct {
	File
	Format string `json:"format"`
	// GuessedEncoding is what bytes that were not UTF-8 were read as, where the file did not say.
	GuessedEncoding string `json:"guessedEncoding,omitzero"`
}

// Expect is what a fixture says that a variant should do, and whether it did.
type Expect struct {
	Verdict Verdict `json:"verdict"`
	// Because is the fixture's reason for a failure, in words.
	Because string `json:"because,omitzero"`
	Met     bool   `json:"met"`
	// Unmet says how the run fell short.
	Unmet string `json:"unmet,omitzero"`
	// Overridden is set where a command asked for a failure, and the fixture itself expects a pass.
	Overridden bool `json:"overridden,omitzero"`
}

// A Commit is the state of the code that a run was made on.
type Commit struct {
	ID      string    `json:"id"`
	Subject string    `json:"subject,omitzero"`
	Time    time.Time `json:"time,omitzero"`
	Parents []string  `json:"parents,omitempty"`
	Branch  string    `json:"branch,omitzero"`
	// Remote holds no credentials.
	Remote string `json:"remote,omitzero"`
	// Dir is the project's folder within the repository, if not its top.
	Dir string `json:"dir,omitzero"`
	// Dirty is set when the tree differed from the commit.
	Dirty bool `json:"dirty"`
}

// CI is the job that made a run.
type CI struct {
	JobURL string `json:"jobUrl,omitzero"`
	// Head and Base are the commits of the pull request, where there is one.
	Head string `json:"head,omitzero"`
	Base string `json:"base,omitzero"`
}

// Environment is where a run took place. In an imported run, all but Asrun is
// only what the report says.
type Environment struct {
	Sandbox *Sandbox `json:"sandbox,omitzero"`
	// Runtime is the name and version of what ran the code, such as "node v20.20.2".
	Runtime string `json:"runtime,omitzero"`
	// OS is the system and processor, such as "linux/amd64".
	OS    string `json:"os,omitzero"`
	Asrun string `json:"asrun,omitzero"`
}

// Sandbox is the sandbox of a run and what it really enforced.
type Sandbox struct {
	Kind   string `json:"kind"`
	ID     string `json:"id,omitzero"`
	Region string `json:"region,omitzero"`
	Image  string `json:"image,omitzero"`
	// LocalImage marks an image that was built on the spot and not pinned.
	LocalImage bool `json:"localImage,omitzero"`
	// Network is "none", "host", or another service's name for its policy.
	Network     string   `json:"network,omitzero"`
	Enforced    []string `json:"enforced,omitempty"`
	NotEnforced []string `json:"notEnforced,omitempty"`
	Limits      Limits   `json:"limits,omitzero"`
	// Notes qualify the guards and limits, in sentences for a reader.
	Notes []string `json:"notes,omitempty"`
	// Env, Read and Write are the variables (by name) and the paths that the
	// project's settings let in.
	Env   []string `json:"env,omitempty"`
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
}

// Limits are the limits that a sandbox enforced. Zero means that one was not.
type Limits struct {
	TimeoutMs    int64 `json:"timeoutMs,omitzero"`
	MemoryBytes  int64 `json:"memoryBytes,omitzero"`
	Processes    int   `json:"processes,omitzero"`
	OutputBytes  int64 `json:"outputBytes,omitzero"`
	ScratchBytes int64 `json:"scratchBytes,omitzero"`
}

// ParseRun reads a header and checks that it agrees with itself. It checks no
// signature.
func ParseRun(header []byte) (*Run, error) {
	r := new(Run)
	if err := DecodeVersioned("run.json", RunVersion, header, r); err != nil {
		return nil, err
	}
	r.ID = Digest(header)
	if err := r.validate(); err != nil {
		return nil, fmt.Errorf("run.json is malformed: %w", err)
	}
	return r, nil
}

func (r *Run) validate() error {
	if err := errors.Join(r.Validate(), r.Receipt().validate(), r.validateModel(), r.validateSource(), r.validateProof()); err != nil {
		return err
	}
	if r.Version == 1 && (r.Source != nil || r.Overlay != nil || r.Proof != nil || r.Invocation != nil || r.Declared != "" || r.ExitCodeOnly || r.Warnings != nil || r.Expect != nil && r.Expect.Overridden) {
		return errNewerKeys
	}
	if r.Version == 1 && slices.ContainsFunc(r.Reports, func(report Report) bool { return report.GuessedEncoding != "" }) {
		return errNewerKeys
	}
	if r.ExitCodeOnly && r.Counts.Passed > 0 && (r.ExitCode == nil || *r.ExitCode != 0) {
		return errors.New("it is judged by its exit code only, and passed without the exit code 0")
	}
	if r.Scheme != SchemeFixture && r.Scheme != SchemeTestList {
		return fmt.Errorf("unknown fingerprint scheme %q", r.Scheme)
	}
	if want := Decide(r); r.Verdict != want {
		return fmt.Errorf("the verdict is %s, but its counts, problems and exit code give %s", r.Verdict, want)
	}
	if r.Origin == OriginJudged && r.Proof == nil && r.Verdict != VerdictError && (r.Contract == nil || r.Scheme != SchemeFixture) {
		return errors.New("a judged run has no contract")
	}
	if r.Expect != nil && r.Expect.Met && r.Expect.Verdict != r.Verdict {
		return fmt.Errorf("it expects the verdict %s and calls that met by %s", r.Expect.Verdict, r.Verdict)
	}
	if r.Commit != nil && slices.ContainsFunc(r.Commit.Parents, func(id string) bool { return !isCommitID(id) }) {
		return errors.New("a parent is not a full commit id")
	}
	for _, b := range r.Blobs() {
		if !IsDigest(b.Digest) || b.Size < 0 {
			return fmt.Errorf("%.80q with size %d names no blob", b.Digest, b.Size)
		}
	}
	return nil
}

func isCommitID(id string) bool { return isHex(id) && (len(id) == 40 || len(id) == 64) }

// Blobs returns every blob that the header names, each once, the assertions first.
func (r *Run) Blobs() []Blob {
	all := []Blob{r.Assertions}
	if r.Output != nil {
		all = append(all, *r.Output)
	}
	for _, report := range r.Reports {
		all = append(all, report.Blob)
	}
	if r.Fixture != nil {
		all = append(all, r.Fixture.Blob)
	}
	for _, file := range slices.Concat(r.Code, r.Attachments) {
		all = append(all, file.Blob)
	}
	if r.Source != nil && r.Source.TestFiles != nil {
		all = append(all, *r.Source.TestFiles)
	}
	all = append(all, slices.Concat(r.Model.blobs(), r.Proof.blobs())...)
	seen := make(map[Blob]bool, len(all))
	return slices.DeleteFunc(all, func(b Blob) bool {
		repeated := seen[b]
		seen[b] = true
		return repeated
	})
}
