// Package repro has a model turn a bug report into a test, and then try one
// fix. The test is frozen, and must fail for the reported reason, before the
// model is asked for a patch. Only the runs decide how an attempt ends.
package repro

import (
	"context"
	_ "embed" // for the instructions
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/agent/proxy"
	"github.com/asrun-dev/asrun/internal/runner"
)

var (
	//go:embed propose.txt
	proposeInstructions string
	//go:embed patch.txt
	patchInstructions string
)

// Ending is how an attempt ended.
type Ending string

// The endings.
const (
	Fixed       Ending = "fixed"        // the original failed for the reported reason, and the patch passed
	NotFixed    Ending = "not fixed"    // the bug was reproduced, and the patch did not pass
	Unverified  Ending = "unverified"   // the original did not fail for the reported reason
	NeedsReview Ending = "needs review" // the model could not tell what was meant
	Rejected    Ending = "rejected"     // a reply broke the rules, and was not used
	Unfinished  Ending = "unfinished"   // the provider, the budget or the sandbox gave out
)

// An Attempt is one bug in one file. It reads and writes no file itself.
type Attempt struct {
	// Name is the fixture's.
	Name string
	Bug  string
	// File is the one to fix, and Inputs are those that it needs.
	File   runner.File
	Inputs []runner.File

	// Redact takes the secrets out of text that goes to the model.
	Redact func(string) string
	// Ask returns the model's reply.
	Ask func(ctx context.Context, instructions, data string) (string, error)
	// Judge runs and records a job.
	Judge func(context.Context, *runner.Job) (*evidence.Expect, []*evidence.Assertion, error)
}

// A Result is what came of an attempt.
type Result struct {
	Ending Ending
	// Why says what went wrong, or holds the model's question.
	Why string
	// Files are to be written, by their paths from the project's folder.
	Files map[string][]byte
	// Reproduced is set once the original has failed for the reported reason.
	Reproduced bool
}

func (r *Result) end(ending Ending, format string, args ...any) {
	r.Ending, r.Why = ending, fmt.Sprintf(format, args...)
}

// Estimate returns the worst case of both calls, in whole cents.
func (a *Attempt) Estimate(m proxy.Model) (evidence.Money, error) {
	// The bytes that the instructions and the proxy's own bound add, and that the test and its failures do.
	const around, test = 4 << 10, 32 << 10
	data, err := evidence.Encode(a.prompt())
	input := int64(len(evidence.StringValue(string(data)))) + around
	return proxy.WholeCents(proxy.WorstCase(m.Price, input, m.MaxTokens) + proxy.WorstCase(m.Price, input+test, m.MaxTokens)), err
}

// Run makes the attempt. With an error the result is [Unfinished], and still
// holds what was achieved.
func (a *Attempt) Run(ctx context.Context) (*Result, error) {
	r := &Result{Files: map[string][]byte{}}
	p, seen, err := a.reproduce(ctx, r)
	if r.Reproduced {
		err = a.fix(ctx, r, p, seen)
	}
	if err != nil {
		r.end(Unfinished, "%v", err)
	}
	return r, err
}

func (a *Attempt) reproduce(ctx context.Context, r *Result) (*proposal, []*evidence.Assertion, error) {
	reply, err := a.ask(ctx, proposeInstructions, a.prompt())
	if err != nil {
		return nil, nil, err
	}
	p, fault := parseProposal(reply)
	if fault == nil && p.Question != "" {
		r.end(NeedsReview, "%s", p.Question)
		return nil, nil, nil
	}
	var job *runner.Job
	if fault == nil {
		a.copyCode(r, original, a.File.Data)
		job, fault = a.job(r, p, original)
	}
	if job == nil {
		clear(r.Files)
		r.end(Rejected, "the model's test cannot be used: %v", fault)
		return nil, nil, nil
	}
	job.Variant.Because.Loaded = true
	expect, seen, err := a.Judge(ctx, job)
	// Until it reproduces the bug, the fixture stays out of the way of `asrun run`.
	place := a.Dir() + "/fixture.yaml"
	switch {
	case err != nil:
	case slices.ContainsFunc(seen, func(t *evidence.Assertion) bool { return t.NotLoaded }):
		r.end(Unverified, "the original could not be loaded, so it never showed the bug; name the files that it needs with --input")
	case !expect.Met:
		r.end(Unverified, "the original should fail (%s), but %s", expect.Because, expect.Unmet)
	default:
		r.Reproduced, place = true, a.FixturePath()
	}
	r.Files[place] = job.Fixture.Source
	return p, seen, err
}

func (a *Attempt) fix(ctx context.Context, r *Result, p *proposal, seen []*evidence.Assertion) error {
	data := a.prompt()
	data.Test, data.Failures = p, a.failures(seen)
	reply, err := a.ask(ctx, patchInstructions, data)
	if err != nil {
		return err
	}
	before := string(a.File.Data)
	after, fault := applyPatch(reply, before)
	if after == "" {
		r.end(Rejected, "the model's patch cannot be used: %v", fault)
		return nil
	}
	a.copyCode(r, patched, []byte(after))
	r.Files[a.Dir()+"/patch.diff"] = []byte(udiff.Unified("a/"+a.File.Name, "b/"+a.File.Name, before, after))
	job, err := a.job(r, p, original, patched)
	if err != nil {
		return err
	}
	r.Files[a.FixturePath()] = job.Fixture.Source
	expect, _, err := a.Judge(ctx, job)
	if err != nil {
		return err
	}
	r.Ending = Fixed
	if !expect.Met {
		r.end(NotFixed, "with the patch, %s", expect.Unmet)
	}
	return nil
}

// A prompt goes to the model as JSON, so that nothing in it can pass for an instruction of ours.
type prompt struct {
	Report   string            `json:"report"`
	File     string            `json:"file"`
	Code     map[string]string `json:"code"`
	Test     *proposal         `json:"test,omitzero"`
	Failures []failed          `json:"failures,omitempty"`
}

type failed struct {
	Name   string          `json:"name"`
	Reason evidence.Reason `json:"reason"`
	Actual string          `json:"actual,omitzero"`
	Error  string          `json:"error,omitzero"`
	Output string          `json:"output,omitzero"`
}

func (a *Attempt) prompt() prompt {
	p := prompt{Report: a.Redact(a.Bug), File: a.File.Name, Code: map[string]string{}}
	for _, file := range append(slices.Clip(a.Inputs), a.File) {
		p.Code[file.Name] = a.Redact(string(file.Data))
	}
	return p
}

func (a *Attempt) failures(seen []*evidence.Assertion) []failed {
	short := func(text string) string { return fmt.Sprintf("%.*s", longestText, a.Redact(text)) }
	var all []failed
	for _, t := range seen {
		if t.Status != evidence.StatusFailed {
			continue
		}
		var output string
		for _, stream := range []*string{t.Stdout, t.Stderr} {
			if stream != nil {
				output += *stream
			}
		}
		all = append(all, failed{t.Name, t.Reason, short(string(t.Actual)), short(t.Error), short(output)})
	}
	return all
}

func (a *Attempt) ask(ctx context.Context, instructions string, p prompt) (string, error) {
	data, err := evidence.Encode(p)
	if err != nil {
		return "", err
	}
	return a.Ask(ctx, instructions, string(data))
}
