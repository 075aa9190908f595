package repro

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/asrun-dev/asrun/evidence"
)

// The bounds on a model's reply. The instructions state them too.
const (
	longestReply = 128 << 10
	longestText  = 500
	mostItems    = 20
)

// A proposal is a model's test, or its question.
type proposal struct {
	Question   string      `json:"question,omitzero"`
	Export     string      `json:"export"`
	Assertions []assertion `json:"assertions"`
	Failure    failure     `json:"failure"`
}

type assertion struct {
	Name     string         `json:"name"`
	Args     evidence.Value `json:"args"`
	Expected evidence.Value `json:"expected,omitzero"`
	Throws   string         `json:"throws,omitzero"`
}

// A failure is how the reported bug shows.
type failure struct {
	Assertion string         `json:"assertion"`
	Error     string         `json:"error,omitzero"`
	Actual    evidence.Value `json:"actual,omitzero"`
	Timeout   bool           `json:"timeout,omitzero"`
}

// decodeReply reads one JSON object, bare or in a code fence, and no key that v lacks.
func decodeReply(reply string, v any) error {
	if len(reply) > longestReply {
		return fmt.Errorf("it is longer than %d KiB", longestReply>>10)
	}
	reply = strings.TrimSpace(reply)
	if fenced, ok := strings.CutPrefix(reply, "```"); ok {
		reply = strings.TrimSuffix(strings.TrimPrefix(fenced, "json"), "```")
	}
	err := json.Unmarshal([]byte(reply), v, json.RejectUnknownMembers(true))
	if fault, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("it has the key %.60q, which is not the model's to set", fault.JSONPointer.LastToken())
	} else if err != nil {
		return errors.New("it is not the JSON that was asked for")
	}
	return nil
}

func parseProposal(reply string) (*proposal, error) {
	p := new(proposal)
	if err := decodeReply(reply, p); err != nil {
		return nil, err
	}
	p.Question = strings.TrimSpace(p.Question)
	if p.Question != "" {
		return &proposal{Question: fmt.Sprintf("%.*s", longestText, p.Question)}, nil
	}
	p.Export = cmp.Or(p.Export, "default")
	if len(p.Assertions) == 0 || len(p.Assertions) > mostItems || len(p.Export) > longestText {
		return nil, fmt.Errorf("it needs a function's name and from 1 to %d assertions", mostItems)
	}
	var names []string
	for i, a := range p.Assertions {
		if a.Name == "" || len(a.Name) > longestText || slices.Contains(names, a.Name) || !strings.HasPrefix(string(a.Args), "[") || a.Expected.Present() == (a.Throws != "") {
			return nil, fmt.Errorf("assertion %d needs a short name of its own, a list of args, and one of expected and throws", i+1)
		}
		names = append(names, a.Name)
	}
	// Every error contains these, so they would make any failure the reported one.
	f := p.Failure
	vague := strings.Contains("Error: Exception: ", strings.TrimSpace(f.Error)) || len(f.Error) < 4
	if !slices.Contains(names, f.Assertion) || vague && !f.Actual.Present() && !f.Timeout {
		return nil, errors.New("it does not say which assertion shows the bug, and with what error or value")
	}
	return p, nil
}

// applyPatch returns source with a reply's edits made.
func applyPatch(reply, source string) (string, error) {
	var patch struct {
		Edits []struct {
			Old string  `json:"old"`
			New *string `json:"new"`
		} `json:"edits"`
	}
	if err := decodeReply(reply, &patch); err != nil {
		return "", err
	}
	if len(patch.Edits) > mostItems {
		return "", fmt.Errorf("it has more than %d edits", mostItems)
	}
	patched := source
	for i, edit := range patch.Edits {
		if edit.Old == "" || edit.New == nil || strings.Count(patched, edit.Old) != 1 {
			return "", fmt.Errorf("edit %d does not replace text that the file has exactly once", i+1)
		}
		patched = strings.Replace(patched, edit.Old, *edit.New, 1)
	}
	if patched == source || patched == "" {
		return "", errors.New("it changes nothing, or leaves nothing")
	}
	return patched, nil
}
