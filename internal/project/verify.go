package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/evidence/archive"
	"github.com/asrun-dev/asrun/evidence/attest"
	"github.com/asrun-dev/asrun/evidence/audit"
	"github.com/asrun-dev/asrun/internal/disk"
)

// VerifyOptions are what the verifier brings. All but the switches name files.
type VerifyOptions struct {
	Keys        []string
	Since, Save string
	// Authority holds the certificates that must vouch for the checkpoint's timestamp.
	Authority string
	// Strict fails pages that could not be checked.
	Strict bool
	// TrustFirstUse accepts the source's own key, where no key or state is given.
	TrustFirstUse bool
}

// The parts of a verification, which are reported apart.
const (
	PartEvidence = "evidence"
	PartDigests  = "digests"
	PartPages    = "pages"
)

// What became of a source's pages.
const (
	PagesRebuilt    = "rebuilt"
	PagesDiffer     = "differ"
	PagesNotChecked = "not checked"
	PagesNone       = "none"
)

// A Problem is a fault that a verification found.
type Problem struct {
	audit.Problem
	Part string `json:"part"`
}

// A Verification is the result of `asrun verify`.
type Verification struct {
	// OK means that nothing is wrong and that the signer is accepted.
	OK bool `json:"ok"`
	// Consistent means that nothing is wrong, whoever the signer is.
	Consistent bool `json:"consistent"`
	Trusted    bool `json:"trusted"`
	// TrustedBy says where the keys that were trusted came from, if there were any.
	TrustedBy string `json:"trustedBy,omitzero"`
	// Key is the id of the log's key.
	Key string `json:"key,omitzero"`
	// Runs have content, and Withheld only a receipt. Pruned are among the withheld.
	Runs     int    `json:"runs"`
	Withheld int    `json:"withheld"`
	Pruned   int    `json:"pruned"`
	Pages    string `json:"pages"`
	// Files is the number of files whose digests were checked.
	Files     int       `json:"files"`
	Log       *LogHead  `json:"log,omitzero"`
	Timestamp time.Time `json:"timestamp,omitzero"`
	Since     *Changed  `json:"since,omitzero"`
	Problems  []Problem `json:"problems"`
	// Limits are what this verification could not see.
	Limits []string `json:"limits"`
}

// LogHead is what a checkpoint says.
type LogHead struct {
	Origin string `json:"origin"`
	Size   int64  `json:"size"`
	Root   []byte `json:"root"`
}

// Has reports whether a part has a problem.
func (v *Verification) Has(part string) bool {
	return slices.ContainsFunc(v.Problems, func(p Problem) bool { return p.Part == part })
}

// add notes a problem, once. A file that fails its digest shows again in
// whatever reads it, and that is no second fault.
func (v *Verification) add(part string, problem audit.Problem) {
	if !slices.ContainsFunc(v.Problems[:min(len(v.Problems), 1000)], func(p Problem) bool { return p.Problem == problem }) {
		v.Problems = append(v.Problems, Problem{problem, part})
	}
}

// Verify checks a site's folder or address, an export, a ledger's file, or for
// "" the project's own ledger. An error means that it could not tell. p may be nil.
func Verify(ctx context.Context, p *Project, place string, opts VerifyOptions, host Host) (*Verification, error) {
	v := &Verification{Pages: PagesNotChecked}
	// A state that the log contradicts is the only proof of that, and must not be saved over.
	if saved, err := os.Stat(opts.Save); opts.Since == "" && err == nil && saved.Size() > 0 {
		opts.Since = opts.Save
	}
	earlier, err := readState(opts.Since)
	if err != nil {
		return nil, err
	}
	options, err := v.auditOptions(p, opts, earlier)
	if err != nil {
		return nil, err
	}
	src, err := p.open(ctx, place)
	if isFault(err) {
		v.add(PartDigests, audit.ProblemOf("", err))
		return v, nil
	}
	if err != nil {
		return nil, err
	}
	defer src.Close()
	var report *audit.Report
	if a, ok := src.(*archive.Archive); ok {
		report, err = v.checkArchive(ctx, a, options, host)
	} else {
		report, err = v.checkLedger(ctx, src.(*View), options)
	}
	if err != nil {
		return nil, err
	}
	v.conclude(report, opts)
	if !v.Consistent || opts.Since == "" && opts.Save == "" {
		return v, nil
	}
	return v, v.remember(src, report, earlier, opts.Save)
}

// auditOptions takes trust from one place: the keys given, or else the saved
// state, or else the project. So a key that was given is never outvoted.
func (v *Verification) auditOptions(p *Project, opts VerifyOptions, earlier *state) (options audit.Options, err error) {
	if earlier != nil {
		options.Since = &earlier.head
	}
	switch {
	case len(opts.Keys) > 0:
		options.Trusted, err = p.trustedKeys(opts.Keys)
		v.TrustedBy = "--key"
	case earlier != nil && earlier.key != nil:
		options.Trusted, v.TrustedBy = []*attest.PublicKey{earlier.key}, "--since"
	case p != nil && len(p.Config.Signers) > 0:
		options.Trusted, err = p.trustedKeys(nil)
		v.TrustedBy = p.Path(ConfigFile)
	}
	if err != nil || opts.Authority == "" {
		return options, err
	}
	text, err := os.ReadFile(opts.Authority)
	if err != nil {
		return options, err
	}
	if options.Authority, err = attest.ParseAuthority(text); err != nil {
		return options, fmt.Errorf("%s is %w: give the timestamp authority's root certificate, or its chain", opts.Authority, err)
	}
	return options, nil
}

func (v *Verification) checkLedger(ctx context.Context, view *View, options audit.Options) (*audit.Report, error) {
	v.Pages = PagesNone
	report, err := audit.Check(ctx, view, options)
	if err != nil {
		return nil, err
	}
	for _, problem := range report.Problems {
		// A ledger has no such files, but their names tell the parts apart.
		problem.Path = "ledger: " + strings.TrimPrefix(strings.Replace(problem.Path, evidence.ManifestPath, "keys", 1), "evidence/")
		v.add(PartEvidence, problem)
	}
	if len(report.Problems) > 0 {
		return report, nil
	}
	if err = view.CheckStore(ctx); err != nil && !audit.Inconclusive(err) && Classify(err) != Unfinished {
		v.add(PartEvidence, audit.Problem{Path: "ledger", Problem: err.Error()})
		return report, nil
	}
	return report, err
}

func (v *Verification) conclude(report *audit.Report, opts VerifyOptions) {
	v.Trusted, v.Runs, v.Withheld, v.Pruned, v.Timestamp = report.Trusted, len(report.Runs), report.Withheld, report.Pruned, report.ExistedBy
	if len(report.LogKeys) > 0 {
		v.Key = report.LogKeys[len(report.LogKeys)-1].ID()
	}
	if head := report.Checkpoint; head.Origin != "" {
		v.Log = &LogHead{head.Origin, head.Size, head.Root[:]}
	}
	if report.Timestamped && opts.Authority == "" {
		v.Limits = append(v.Limits, "The checkpoint has a timestamp, which was not checked: give its authority's certificate with --timestamp-cert.")
	}
	if opts.Strict && v.Pages == PagesNotChecked && len(v.Problems) == 0 {
		v.add(PartPages, audit.Problem{Path: evidence.ManifestPath, Problem: "the pages could not be checked, which --strict does not allow"})
	}
	keyGiven := v.TrustedBy == "--key" || v.TrustedBy == "--since"
	v.Consistent = len(v.Problems) == 0
	v.OK = v.Consistent && (v.Trusted || opts.TrustFirstUse && !keyGiven)
}

// remember compares with the earlier state, and saves the present one if all is well.
func (v *Verification) remember(src evidence.Source, report *audit.Report, earlier *state, file string) error {
	now, err := stateOf(src, report)
	if err != nil {
		return err
	}
	if earlier != nil {
		v.Since = now.changedSince(earlier)
	}
	if file == "" || !v.OK {
		return nil
	}
	data, err := evidence.EncodeIndented(now)
	return Unfinished.Mark(errors.Join(err, disk.Replace(file, data)))
}
