package proxy

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/standin"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
)

func TestOfficialSDKsNeedOnlyTheBaseURL(t *testing.T) {
	node, modules := testenv.Program(t, "node"), os.Getenv("ASRUN_TEST_MODEL_SDKS")
	if modules == "" {
		testenv.Missing(t, "ASRUN_TEST_MODEL_SDKS does not name a node_modules with @anthropic-ai/sdk, openai and groq-sdk")
	}
	for _, provider := range []string{"anthropic", "groq", "openai"} {
		for name, mock := range map[string]bool{"sent": false, "mocked": true} {
			t.Run(provider+"/"+name, func(t *testing.T) {
				server := standin.New(t, standin.Replies(standin.Reply{Text: "let me look", Tool: "look"}, standin.Reply{Text: "it is fine"}))
				budget := NewBudget(evidence.Dollar)
				p, door := open(t, budget, Pass{Model: testModel(provider, server.Getenv), Mock: mock})
				cmd := exec.CommandContext(t.Context(), node, "testdata/sdk.cjs", provider)
				cmd.Env = append(door.Model.Env(loopback(t, door)), "NODE_PATH="+modules, "PATH="+os.Getenv("PATH"))
				out, err := cmd.CombinedOutput()
				want, cost := "let me look|it is fine|403", evidence.Money(2*150_000)
				if mock {
					want, cost = MockText+"|"+MockText+"|403", 0
				}
				if err != nil || strings.TrimSpace(string(out)) != want || budget.Spent() != cost || len(p.Calls()) != 3 {
					t.Errorf("%v: %s\n%+v", err, out, p.Calls())
				}
			})
		}
	}
}
