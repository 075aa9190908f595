package repro

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/memfs"
	"github.com/asrun-dev/asrun/internal/runner"
)

// The variants of the fixture.
const (
	original = "original"
	patched  = "patched"
)

// FixturePath returns where the fixture belongs, from the project's folder.
func (a *Attempt) FixturePath() string { return "fixtures/" + a.Name + ".yaml" }

// Dir returns the folder for the patch and for each variant's copy of the code.
func (a *Attempt) Dir() string { return "repro/" + a.Name }

// copyCode adds a variant's files to the result. They keep their places
// relative to each other, so that the file's imports work.
func (a *Attempt) copyCode(r *Result, variant string, source []byte) {
	for _, input := range a.Inputs {
		r.Files[path.Join(a.Dir(), variant, input.Name)] = input.Data
	}
	r.Files[path.Join(a.Dir(), variant, a.File.Name)] = source
}

// job freezes a proposal as a fixture with these variants, and returns the last
// one's job. It goes through the text of the fixture, so that what is run is
// what `asrun run` will read.
func (a *Attempt) job(r *Result, p *proposal, variants ...string) (*runner.Job, error) {
	f, err := runner.Parse(a.FixturePath(), a.fixture(p, variants))
	if err != nil {
		return nil, err
	}
	var frozen []*evidence.Assertion
	for _, t := range p.Assertions {
		frozen = append(frozen, &evidence.Assertion{Name: t.Name, Args: t.Args, Expected: t.Expected})
		if t.Throws != "" {
			frozen[len(frozen)-1].Throws = &t.Throws
		}
	}
	if f.Fingerprint() != (&evidence.Contract{Mode: runner.ModeFunction, Export: p.Export}).Fingerprint(frozen) {
		return nil, errors.New("its values would read differently from a fixture")
	}
	tree := memfs.FS{}
	for name, data := range r.Files {
		tree[name] = memfs.File{Data: data}
	}
	return f.Job(f.Variants[len(variants)-1], runner.Tree{FS: tree, Files: slices.Sorted(maps.Keys(tree))})
}

func (a *Attempt) fixture(p *proposal, variants []string) []byte {
	var out strings.Builder
	fmt.Fprintf(&out, "# A model proposed these assertions. Check that they say what you meant.\nname: %s\nexport: %s\n", quote(a.Name), quote(p.Export))
	if len(a.Inputs) > 0 {
		out.WriteString("inputs:\n")
		for _, variant := range variants {
			fmt.Fprintf(&out, "  - %s\n", quote(path.Join(a.Dir(), variant)))
		}
	}
	out.WriteString("variants:\n")
	for _, variant := range variants {
		fmt.Fprintf(&out, "  - name: %s\n    file: %s\n", variant, quote(path.Join(a.Dir(), variant, a.File.Name)))
		if variant == original {
			fmt.Fprintf(&out, "    expect: fail\n    because: {%s}\n", p.Failure.yaml())
		}
	}
	out.WriteString("assertions:\n")
	for _, t := range p.Assertions {
		outcome := "expected: " + flow(t.Expected)
		if t.Throws != "" {
			outcome = "throws: " + quote(t.Throws)
		}
		fmt.Fprintf(&out, "  - {name: %s, args: %s, %s}\n", quote(t.Name), flow(t.Args), outcome)
	}
	return []byte(out.String())
}

func (f failure) yaml() string {
	text := "assertion: " + quote(f.Assertion)
	if f.Error != "" {
		text += ", error: " + quote(f.Error)
	}
	if f.Actual.Present() {
		text += ", actual: " + flow(f.Actual)
	}
	if f.Timeout {
		text += ", reason: timeout"
	}
	return text
}

func quote(text string) string { return flow(evidence.StringValue(text)) }

// flow returns JSON as YAML. It escapes what JSON allows raw in a string and
// YAML does not, or takes for the end of a line.
func flow(v evidence.Value) string {
	var out strings.Builder
	for _, r := range string(v) {
		if r <= 0xFFFF && !unicode.IsPrint(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
