package vercel

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Run starts a command, with no variables of ours and without sudo, and returns
// its stdout as it comes. The stream ends in io.EOF only if the service says
// that the command exited with 0.
func (c Client) Run(ctx context.Context, m Machine, args []string) (io.ReadCloser, error) {
	response, err := c.sendJSON(ctx, http.MethodPost, m.route("cmd"), map[string]any{ //nolint:bodyclose // the caller does
		"command": args[0], "args": args[1:], "cwd": "/", "env": map[string]string{}, "sudo": false, "wait": true, "logs": true,
	})
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 64<<20)
	return &output{Closer: response.Body, lines: lines}, nil
}

// output reads stdout out of a stream of JSON lines.
type output struct {
	io.Closer
	lines   *bufio.Scanner
	pending string
	stderr  string
	err     error
}

func (o *output) Read(p []byte) (int, error) {
	for o.pending == "" {
		if o.err != nil {
			return 0, o.err
		}
		o.err = o.next()
	}
	n := copy(p, o.pending)
	o.pending = o.pending[n:]
	return n, nil
}

func (o *output) next() error {
	if !o.lines.Scan() {
		return errors.Join(errors.New("the connection to Vercel ended before the command did"), o.lines.Err())
	}
	if strings.TrimSpace(o.lines.Text()) == "" {
		return nil
	}
	var line struct {
		Command *struct{ ExitCode *int }
		Stream  string
		Data    json.RawMessage
	}
	if err := json.Unmarshal(o.lines.Bytes(), &line); err != nil {
		return fmt.Errorf("reading Vercel's answer: %w", err)
	}
	switch {
	case line.Stream == "stdout":
		return json.Unmarshal(line.Data, &o.pending)
	case line.Stream == "stderr" && o.stderr == "":
		return json.Unmarshal(line.Data, &o.stderr)
	case line.Stream == "error":
		return fmt.Errorf("the microVM failed: %.500s", line.Data)
	case line.Command == nil || line.Command.ExitCode == nil:
		return nil
	case *line.Command.ExitCode != 0:
		return fmt.Errorf("a command in the microVM exited with %d: %.500s", *line.Command.ExitCode, strings.TrimSpace(o.stderr))
	}
	return io.EOF
}
