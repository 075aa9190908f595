package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/standin"
)

// Every test model costs 1000 nano-dollars a token of input, and 5000 of output.
var testPrice = evidence.Price{Input: evidence.Dollar, Output: 5 * evidence.Dollar, CacheRead: 10 * evidence.Cent, CacheWrite: 2 * evidence.Dollar}

var everyProvider = []string{"anthropic", "groq", "openai", "local"}

func testModel(provider string, getenv func(string) string) Model {
	name := provider + "/m"
	return evidencetest.Must(Catalog{Prices: map[string]evidence.Price{name: testPrice}, MaxTokens: 1000, Getenv: getenv}.Find(name))
}

func open(t *testing.T, budget *Budget, pass Pass) (*Proxy, *Door) {
	p := New(budget, io.Discard)
	t.Cleanup(func() { p.Close() })
	return p, evidencetest.Must(p.Open(pass))
}

func hello(more string) []byte {
	return fmt.Appendf(nil, `{"model":"m","messages":[{"role":"user","content":"hello"}]%s}`, more)
}

func post(t *testing.T, d *Door, more string) (string, error) {
	answer, err := d.Post(t.Context(), d.Model.API.Route(), hello(more))
	return string(answer), err
}

func TestOnlyAWholeAnswerWithUsageLowersTheCost(t *testing.T) {
	const reservation = -1
	for name, c := range map[string]struct {
		reply   standin.Reply
		outcome evidence.CallOutcome
		cost    evidence.Money
	}{
		"whole":         {standin.Reply{Input: 100, Cached: 50, Output: 10}, evidence.CallSettled, 100_000 + 5_000 + 50_000},
		"no usage":      {standin.Reply{NoUsage: true}, evidence.CallUnsettled, reservation},
		"no input":      {standin.Reply{Output: 1}, evidence.CallUnsettled, reservation},
		"negative":      {standin.Reply{Input: 100, Output: -5}, evidence.CallUnsettled, reservation},
		"cut":           {standin.Reply{Cut: true}, evidence.CallUnsettled, reservation},
		"busy":          {standin.Reply{Status: 529}, evidence.CallUnsettled, reservation},
		"redirect":      {standin.Reply{Status: 307}, evidence.CallUnsettled, reservation},
		"a web page":    {standin.Reply{Raw: "<html>"}, evidence.CallUnsettled, reservation},
		"past its most": {standin.Reply{Input: 1_000_000, Output: 1}, evidence.CallOverrun, evidence.Dollar + 5_000},
	} {
		for _, provider := range everyProvider {
			for _, stream := range []string{"", `,"stream":true`} {
				t.Run(name+"/"+provider+stream, func(t *testing.T) {
					server, budget := standin.New(t, standin.Replies(c.reply)), NewBudget(10*evidence.Dollar)
					p, door := open(t, budget, Pass{Model: testModel(provider, server.Getenv)})
					if _, err := post(t, door, stream); err == nil && (c.reply.Cut || c.reply.Status != 0) {
						t.Error("a broken answer reached the caller as a whole one")
					}
					call, want := p.Calls()[0], c.cost
					if want == reservation {
						want = call.Reserved
					}
					if call.Outcome != c.outcome || call.Settled != want || want == 0 || budget.Spent() != want || len(server.Requests()) != 1 {
						t.Errorf("got %+v after %d requests, %d spent; want %s at %d", call, len(server.Requests()), budget.Spent(), c.outcome, want)
					}
					if halted := budget.Halted() != nil; halted != (c.outcome == evidence.CallOverrun) {
						t.Errorf("halted: %v", budget.Halted())
					}
				})
			}
		}
	}
}

func TestAnErrorInsideAStreamKeepsTheReservation(t *testing.T) {
	const stream = `data: {"type":"message_start","message":{"usage":{"input_tokens":5,"output_tokens":1}}}
data: {"type":"message_delta","usage":{"output_tokens":2}}
data: {"type":"error","error":{"type":"overloaded_error"}}
data: {"type":"message_stop"}
`
	p, door := open(t, NewBudget(evidence.Dollar), Pass{Model: testModel("anthropic", standin.New(t, standin.Replies(standin.Reply{Raw: stream})).Getenv)})
	evidencetest.Must(post(t, door, `,"stream":true`))
	if call := p.Calls()[0]; call.Settled != call.Reserved {
		t.Errorf("%+v", call)
	}
}

func TestACallThatNeverConnectedIsFree(t *testing.T) {
	server, budget := standin.New(t, nil), NewBudget(evidence.Dollar)
	p, door := open(t, budget, Pass{Model: testModel("groq", server.Getenv)})
	server.Close()
	if _, err := post(t, door, ""); err == nil || p.Calls()[0].Outcome != evidence.CallUnsent || budget.Spent() != 0 {
		t.Errorf("%v, %+v", err, p.Calls())
	}
}

func TestRefusalsSendNothingAndLeaveARecord(t *testing.T) {
	server := standin.New(t, nil)
	p, door := open(t, NewBudget(evidence.Cent/10), Pass{Model: testModel("anthropic", server.Getenv)})
	for _, c := range []struct{ reason, path, body string }{
		{"route", "/v1/messages/batches", string(hello(""))},
		{"route", "/v1/messages?beta=true", string(hello(""))},
		{"route", Chat.Route(), string(hello(""))},
		{"model", "/v1/messages", `{"model":"dearer","messages":[]}`},
		{"body", "/v1/messages", string(hello(`,"speed":"fast"`))},
		{"size", "/v1/messages", strings.Repeat(" ", mostBody+1)},
		{"budget", "/v1/messages", string(hello(""))},
	} {
		_, err := door.Post(t.Context(), c.path, []byte(c.body))
		if calls := p.Calls(); err == nil || calls[len(calls)-1].Outcome != evidence.CallRefused || calls[len(calls)-1].Reason != c.reason {
			t.Errorf("%s: %v, %+v", c.reason, err, calls[len(calls)-1])
		}
	}
	if len(server.Requests()) > 0 {
		t.Errorf("sent: %+v", server.Requests())
	}
}

func TestHeadersStayOnTheirSide(t *testing.T) {
	server := standin.New(t, standin.Replies(standin.Reply{}))
	p, door := open(t, NewBudget(evidence.Dollar), Pass{Model: testModel("anthropic", server.Getenv)})
	for header, status := range map[string]int{"X-Own": http.StatusOK, "Anthropic-Beta": http.StatusBadRequest} {
		req := evidencetest.Must(http.NewRequest(http.MethodPost, loopback(t, door)+"/v1/messages", bytes.NewReader(hello(""))))
		req.Header.Set(header, "mine")
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		if resp.Body.Close(); resp.StatusCode != status || resp.Header.Get("Request-Id") != "" {
			t.Errorf("%s: %d %v", header, resp.StatusCode, resp.Header)
		}
	}
	if sent := server.Requests(); len(sent) != 1 || sent[0].Header.Get("X-Own") != "" || len(p.Calls()) != 2 {
		t.Errorf("sent: %+v", sent)
	}
}

// loopback leads a port to a door, as a sandbox's relay does.
func loopback(t *testing.T, door *Door) string {
	listener := evidencetest.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	join := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for outer, err := listener.Accept(); err == nil; outer, err = listener.Accept() {
			inner := evidencetest.Must(net.Dial("unix", door.Socket))
			go join(inner, outer)
			go join(outer, inner)
		}
	}()
	return "http://" + listener.Addr().String()
}

func TestTheKeyNeverComesBack(t *testing.T) {
	masked := standin.Key[:9] + "***" + standin.Key[len(standin.Key)-8:]
	for _, reply := range []standin.Reply{
		{Status: 401, Text: "bad key " + standin.Key[:4] + "***"},
		{Status: 400, Text: "got Bearer " + standin.Key},
		{Status: 403, Text: "key " + masked + " is suspended"},
		{Text: "you sent " + standin.Key},
	} {
		for _, stream := range []string{"", `,"stream":true`} {
			var journal bytes.Buffer
			p := New(NewBudget(evidence.Dollar), &journal)
			door := evidencetest.Must(p.Open(Pass{Model: testModel("openai", standin.New(t, standin.Replies(reply)).Getenv)}))
			answer, err := post(t, door, stream)
			p.Close()
			if seen := fmt.Sprint(answer, err, journal.String()); strings.Contains(seen, standin.Key[:4]) || strings.Contains(journal.String(), "hello") {
				t.Errorf("leaked: %s", seen)
			}
		}
	}
}

func TestStepsAreCounted(t *testing.T) {
	server := standin.New(t, standin.Replies(standin.Reply{}))
	p, door := open(t, NewBudget(evidence.Dollar), Pass{Model: testModel("groq", server.Getenv), MostCalls: 2})
	for range 3 {
		_, _ = post(t, door, "")
	}
	if len(server.Requests()) != 2 || p.Calls()[2].Reason != ReasonSteps {
		t.Errorf("%+v", p.Calls())
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestARecordThatCannotBeWrittenHaltsEveryJob(t *testing.T) {
	server, budget := standin.New(t, standin.Replies(standin.Reply{})), NewBudget(evidence.Dollar)
	pass := Pass{Model: testModel("groq", server.Getenv)}
	failing := New(budget, fullDisk{})
	defer failing.Close()
	evidencetest.Must(post(t, evidencetest.Must(failing.Open(pass)), ""))
	_, other := open(t, budget, pass)
	if _, err := post(t, other, ""); err == nil || !strings.Contains(err.Error(), "no space left") || len(server.Requests()) != 1 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
}

func TestAnIncompleteAnswerIsAnError(t *testing.T) {
	for provider, stop := range map[string]string{"anthropic": "max_tokens", "groq": "length"} {
		server := standin.New(t, standin.Replies(standin.Reply{Text: "{}"}, standin.Reply{Text: "{}", Stop: stop}))
		_, door := open(t, NewBudget(evidence.Dollar), Pass{Model: testModel(provider, server.Getenv)})
		if text, err := door.AskJSON(t.Context(), "JSON", "data"); text != "{}" || err != nil {
			t.Errorf("%s: %q, %v", provider, text, err)
		}
		if _, err := door.AskJSON(t.Context(), "JSON", "data"); err == nil || !strings.Contains(err.Error(), "incomplete") {
			t.Errorf("%s: %v", provider, err)
		}
	}
}

// This only resolves names: it opens no door, so nothing is dialled.
func TestCatalog(t *testing.T) {
	for _, c := range []struct{ name, variable, value, want string }{
		{"claude-haiku-5-5", "", "", "own"},
		{"claude-haiku-5-5", "ANTHROPIC_BASE_URL", providers["anthropic"].base + "/", "own"},
		{"claude-haiku-5-5", "ANTHROPIC_BASE_URL", providers["anthropic"].base + ".example", "stand-in"},
		{"groq/openai/gpt-oss-120b", "GROQ_BASE_URL", "http://127.0.0.1:1", "stand-in"},
		{"local/m", "LOCAL_BASE_URL", "https://models.example/v1", "stand-in"},
		{"local/m", "", "", "set LOCAL_BASE_URL"},
		{"local/m", "LOCAL_BASE_URL", "http://models.example/v1", "unencrypted"},
		{"local/m", "LOCAL_BASE_URL", "https://me:secret@models.example", "not a base URL"},
		{"groq/compound", "", "", "has no price"},
		{"gpt", "", "", "write PROVIDER/NAME"},
	} {
		env := map[string]string{c.variable: c.value, "LOCAL_API_KEY": "k"}
		m, err := Catalog{Prices: map[string]evidence.Price{"local/m": {}}, Getenv: func(name string) string { return env[name] }}.Find(c.name)
		got := map[bool]string{false: "own", true: "stand-in"}[m.StandIn()]
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "secret") {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
