package note

import (
	"errors"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"go.yaml.in/yaml/v3"

	"github.com/asrun-dev/asrun/internal/yamlfile"
)

// A Name is text as the author wrote it, and its place. An id made of digits
// stays the digits that were written.
type Name struct {
	Text string
	Line int
	// column counts characters from 1, within the block's own line.
	column int
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (n *Name) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return yamlfile.At(node, "give one name here, not a list or a mapping")
	}
	*n = Name{node.Value, node.Line, node.Column}
	return nil
}

// An Evidence block shows runs. Exactly one field is set.
type Evidence struct {
	Runs    []Name
	Suite   Name
	Compare []Name
	Proof   Name
}

// Selectors returns the RUN selectors of the block. A suite is not one.
func (e *Evidence) Selectors() []Name {
	if e.Proof.Text != "" {
		return []Name{e.Proof}
	}
	return slices.Concat(e.Runs, e.Compare)
}

func (n *Note) parseBlock(node *ast.FencedCodeBlock) error {
	kind := string(node.Language(n.body()))
	if kind != "evidence" && kind != "claims" {
		return n.checkLanguage(node, kind)
	}
	line := n.lineAt(node.Info.Segment.Start)
	content := node.Lines().Value(n.body())
	if kind == "evidence" {
		e := new(Evidence)
		if err := yamlfile.DecodeAt(n.File(), line+1, content, e); err != nil {
			return err
		}
		if count(len(e.Runs) > 0, e.Suite.Text != "", len(e.Compare) > 0, e.Proof.Text != "") != 1 {
			return n.Errorf(line, "an evidence block needs exactly one of `runs: [RUN, …]`, `suite: NAME`, `compare: [A, B]` and `proof: ID`")
		}
		if len(e.Compare) > 0 && len(e.Compare) != 2 {
			return n.Errorf(e.Compare[0].Line, "`compare` takes two runs, as in [before, after]")
		}
		n.Evidence, n.blocks[node] = append(n.Evidence, e), e
		return nil
	}
	claims, err := n.parseClaims(line, content)
	n.Claims, n.blocks[node] = append(n.Claims, claims...), claims
	return err
}

// checkLanguage refuses a near miss, which would show unchecked claims as code.
func (n *Note) checkLanguage(node *ast.FencedCodeBlock, kind string) error {
	for _, known := range []string{"claims", "evidence"} {
		if strings.TrimSuffix(strings.ToLower(kind), "s") == strings.TrimSuffix(known, "s") {
			return n.Errorf(n.lineAt(node.Info.Segment.Start), "unknown kind of block %q; did you mean %q?", kind, known)
		}
	}
	return nil
}

func (n *Note) parseClaims(line int, content []byte) ([]*Claim, error) {
	var list yaml.Node
	if err := yamlfile.DecodeAt(n.File(), line+1, content, &list); err != nil {
		return nil, err
	}
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return nil, n.Errorf(line, "a claims block is a list, with lines such as `- {say: It works., run: latest, verdict: passed}`")
	}
	var claims []*Claim
	for _, item := range list.Content {
		claim, err := parseClaim(item)
		if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
			return nil, n.Errorf(fault.Line, "%s", fault.Message)
		} else if err != nil {
			return nil, n.Errorf(item.Line, "%v", err)
		}
		claims = append(claims, claim)
	}
	return claims, nil
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}
