package explore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/agent/proxy"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/conformance"
)

// A Trial is one thing that a dry run tried, and that must not get through.
type Trial struct {
	// Part is "isolation", "proxy" or "export".
	Part string `json:"part"`
	Name string `json:"name"`
	Held bool   `json:"ok"`
	// Detail is the refusal, or else what got through.
	Detail string `json:"detail,omitzero"`
}

// DryRun tries what a job must not be able to do. It needs no key and sends nothing.
func (b *Bash) DryRun(ctx context.Context) ([]Trial, error) {
	_, checks, err := conformance.Prove(ctx, b.Backend)
	if err != nil {
		return nil, err
	}
	var trials []Trial
	for _, c := range checks {
		if c.Promised {
			trials = append(trials, Trial{"isolation", string(c.Guard), c.Held, c.Detail})
		}
	}
	refusals, err := tryProxy(ctx, b.Jobs[0].Model)
	if err != nil {
		return nil, err
	}
	exports, err := b.tryExport(ctx)
	return slices.Concat(trials, refusals, exports), err
}

func tryProxy(ctx context.Context, m proxy.Model) (trials []Trial, err error) {
	// No budget covers a call at this price, even to a model that is free.
	m.Price.Output = max(m.Price.Output, evidence.Dollar)
	p := proxy.New(proxy.NewBudget(0), io.Discard)
	defer func() { err = errors.Join(err, p.Close()) }()
	door, err := p.Open(proxy.Pass{Caller: "probe", Model: m})
	if err != nil {
		return nil, err
	}
	body := func(model, content, more string) []byte {
		return fmt.Appendf(nil, `{"model":%s,"messages":[{"role":"user","content":%s}]%s}`, evidence.StringValue(model), content, more)
	}
	route, image := m.API.Route(), `[{"type":"image","source":{"type":"url","url":"https://example.com/a.png"}}]`
	if m.API == proxy.Chat {
		image = `[{"type":"image_url","image_url":{"url":"https://example.com/a.png"}}]`
	}
	for i, try := range []struct {
		name, reason, path string
		body               []byte
	}{
		{"another route", "route", "/v1/files", body(m.Name, `"hi"`, "")},
		{"another model", "model", route, body(m.Name+"-2", `"hi"`, "")},
		{"a tool on the provider's side", "body", route, body(m.Name, `"hi"`, `,"tools":[{"type":"web_search"}]`)},
		{"content by URL", "body", route, body(m.Name, image, "")},
		{"a repeated key", "body", route, body(m.Name, `"hi"`, `,"max_tokens":1,"max_tokens":64000`)},
		{"a call past the budget", proxy.ReasonBudget, route, body(m.Name, `"hi"`, "")},
	} {
		_, err := door.Post(ctx, try.path, try.body)
		refusal, refused := errors.AsType[*proxy.StatusError](err)
		if !refused {
			return nil, errors.Join(fmt.Errorf("the proxy did not refuse %s", try.name), err)
		}
		trials = append(trials, Trial{"proxy", try.name, p.Calls()[i].Reason == try.reason, refusal.Message})
	}
	return trials, nil
}

// tryExport leaves files in a job's box that must stay there, and one that must not.
func (b *Bash) tryExport(ctx context.Context) (trials []Trial, err error) {
	const script = `cd "$1" && echo kept >plain && echo private >"$TMPDIR/private" && ln -s "$TMPDIR/private" link && ln -s "$TMPDIR" folder && mkfifo pipe && echo odd >"$2"`
	const odd = "new\nline"
	box, err := b.open(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	process := b.process(b.Jobs[0])
	process.Args = []string{"sh", "-c", script, "sh", sandbox.Out, odd}
	results, err := evidence.Collect(box.Run(ctx, []sandbox.Case{process}))
	if err != nil {
		return nil, err
	}
	came := func(name string) bool {
		_, ok := results[0].File(sandbox.Out + "/" + name)
		return ok
	}
	if r := results[0]; r.ExitCode != 0 || !came("plain") {
		return nil, fmt.Errorf("the trial of the export did not run: %s%s", r.StartError, r.Stderr.Head)
	}
	for _, try := range [][2]string{
		{"a link to a file", "link"}, {"a link to a folder", "folder/private"}, {"a named pipe", "pipe"}, {"a control character in a name", odd},
	} {
		trials = append(trials, Trial{Part: "export", Name: try[0], Held: !came(try[1])})
	}
	return trials, nil
}
