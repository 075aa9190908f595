package runner

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/yamlfile"
)

func (p *parser) parseVariants(root *yaml.Node, fields *fixtureFields) error {
	items, err := list(&fields.Variants, "`variants`")
	switch {
	case err != nil:
		return err
	case given(&fields.File) && given(&fields.Variants):
		return yamlfile.At(&fields.File, "`file` is short for a single variant: remove it or `variants`")
	case given(&fields.File):
		file, err := projectPath(&fields.File, "`file`")
		p.Variants = []Variant{{Name: "main", File: file, Expect: evidence.VerdictPassed, Line: fields.File.Line}}
		return err
	case len(items) == 0:
		return yamlfile.At(keyIn(root, "variants"), "the fixture names no code: add `file` or `variants`")
	}
	for _, item := range items {
		v, err := p.parseVariant(item)
		if err != nil {
			return err
		}
		if other, taken := p.Variant(v.Name); taken {
			return yamlfile.At(item, "the variant on line %d is also named %q: rename one", other.Line, v.Name)
		}
		p.Variants = append(p.Variants, v)
	}
	return nil
}

func (p *parser) parseVariant(node *yaml.Node) (Variant, error) {
	var fields struct{ Name, File, Rev, Expect, Because yaml.Node }
	if err := mapping(node, "each variant", &fields); err != nil {
		return Variant{}, err
	}
	name, errName := text(&fields.Name, "`name`")
	if errName == nil && (name == "" || !given(&fields.File)) {
		return Variant{}, yamlfile.At(node, "each variant needs a `name` and a `file`")
	}
	file, errFile := projectPath(&fields.File, "`file`")
	rev, errRev := text(&fields.Rev, "`rev`")
	expect, errExpect := choice(&fields.Expect, "`expect`", "pass", "fail")
	v := Variant{Name: name, File: file, Rev: rev, Expect: evidence.VerdictPassed, Line: node.Line}
	if err := cmp.Or(errName, errFile, errRev, errExpect); err != nil {
		return v, err
	}
	if err := (evidence.Series{Suite: p.Name, Variant: name}).Validate(); err != nil {
		return v, yamlfile.At(&fields.Name, "%v", err)
	}
	if expect == "fail" {
		v.Expect = evidence.VerdictFailed
	}
	if !given(&fields.Because) {
		return v, nil
	}
	if expect != "fail" {
		return v, yamlfile.At(&fields.Because, "`because` says how a variant fails: add `expect: fail`")
	}
	var err error
	v.Because, err = p.parseBecause(&fields.Because)
	return v, err
}

func (p *parser) parseBecause(node *yaml.Node) (*Because, error) {
	var fields struct{ Assertion, Error, Actual, Reason yaml.Node }
	if err := mapping(node, "`because`", &fields); err != nil {
		return nil, err
	}
	names := p.Names()
	assertion, errAssertion := text(&fields.Assertion, "`assertion`")
	if errAssertion == nil && given(&fields.Assertion) && !slices.Contains(names, assertion) {
		return nil, yamlfile.At(&fields.Assertion, "no assertion is named %q; %.300s", assertion, yamlfile.Suggest(assertion, names))
	}
	message, errMessage := text(&fields.Error, "`error`")
	reason, errReason := choice(&fields.Reason, "`reason`", "mismatch", "threw", "timeout", "killed", "unfinished")
	b := &Because{Assertion: assertion, Error: message, Reason: evidence.Reason(reason)}
	err := cmp.Or(errAssertion, errMessage, errReason)
	if err == nil && given(&fields.Actual) {
		b.Actual, _, err = p.outcomeValue(&fields.Actual, "`actual`")
	}
	if err == nil && *b == (Because{}) {
		err = yamlfile.At(node, "`because` is empty: give any of assertion, error, actual and reason")
	}
	return b, err
}
