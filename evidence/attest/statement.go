package attest

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/asrun-dev/asrun/evidence"
)

// The predicate types, which cosign takes as --type.
const (
	RunPredicate      = "https://in-toto.io/attestation/test-result/v0.1"
	ManifestPredicate = "https://github.com/asrun-dev/asrun/manifest/v1"
)

const statementType = "https://in-toto.io/Statement/v1"

type statement struct {
	Type          string     `json:"_type"`
	Subject       []resource `json:"subject"`
	PredicateType string     `json:"predicateType"`
	Predicate     predicate  `json:"predicate"`
}

type resource struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

// A predicate is in-toto's test result, or empty for a manifest.
type predicate struct {
	Result        string     `json:"result,omitzero"`
	Configuration []resource `json:"configuration,omitempty"`
	// Verdict, Origin and Counts extend it: its result cannot tell a failure
	// from broken evidence, nor a judged run from a file that was handed in.
	Verdict evidence.Verdict `json:"verdict,omitzero"`
	Origin  evidence.Origin  `json:"origin,omitzero"`
	Counts  *evidence.Counts `json:"counts,omitzero"`
}

func runStatement(r *evidence.Run) statement {
	st := statement{
		Type: statementType, PredicateType: RunPredicate,
		Subject: []resource{{"run.json", map[string]string{"sha256": r.ID}}},
		Predicate: predicate{
			Result: "FAILED", Configuration: []resource{{r.Suite, map[string]string{"sha256": r.Fingerprint}}},
			Verdict: r.Verdict, Origin: r.Origin, Counts: &r.Counts,
		},
	}
	if r.Commit != nil && !r.Commit.Dirty && r.Overlay == nil && r.Proof == nil {
		st.Subject = append(st.Subject, resource{"commit", map[string]string{"gitCommit": r.Commit.ID}})
	}
	if r.Verdict == evidence.VerdictPassed {
		st.Predicate.Result = "PASSED"
	}
	return st
}

func manifestStatement(manifest []byte) statement {
	return statement{
		Type: statementType, PredicateType: ManifestPredicate,
		Subject: []resource{{"manifest.json", map[string]string{"sha256": evidence.Digest(manifest)}}},
	}
}

// ErrOtherSubject reports a good signature over other bytes than those it was checked against.
var ErrOtherSubject = errors.New("the signature is for other content")

func (st statement) agreesWith(want statement) error {
	switch {
	case st.Type != want.Type || st.PredicateType != want.PredicateType:
		return fmt.Errorf("the statement has the type %q, not %q", st.PredicateType, want.PredicateType)
	case len(st.Subject) == 0 || !reflect.DeepEqual(st.Subject[0], want.Subject[0]):
		return fmt.Errorf("%w than this %s", ErrOtherSubject, want.Subject[0].Name)
	case !reflect.DeepEqual(st, want):
		return fmt.Errorf("the signed statement gives another result, test or commit than %s", want.Subject[0].Name)
	}
	return nil
}

// SignRun returns the bundle for a run.
func (s *Signer) SignRun(r *evidence.Run) ([]byte, error) { return s.signBundle(runStatement(r)) }

// VerifyRun checks that one of keys signed this run, and that the statement
// says what the header does. It returns that key.
func VerifyRun(bundle []byte, r *evidence.Run, keys ...*PublicKey) (*PublicKey, error) {
	return verifyBundle(bundle, runStatement(r), keys)
}

// SignManifest returns the bundle for a manifest.
func (s *Signer) SignManifest(manifest []byte) ([]byte, error) {
	return s.signBundle(manifestStatement(manifest))
}

// VerifyManifest checks that key signed this manifest.
func VerifyManifest(bundle, manifest []byte, key *PublicKey) error {
	_, err := verifyBundle(bundle, manifestStatement(manifest), []*PublicKey{key})
	return err
}
