package explore

import (
	"context"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/sandbox"
	"github.com/asrun-dev/asrun/internal/sandbox/backends"
	"github.com/asrun-dev/asrun/internal/sandbox/docker"
	"github.com/asrun-dev/asrun/internal/sandbox/landlock"
)

func TestCharters(t *testing.T) {
	cast := DefaultCast()
	got, err := cast.ParseCharters("c.txt", []byte("\ufeff# a comment\r\n\r\npay | phone | fuzzer | Try a|b\r\n"))
	want := evidence.Charter{Slug: "pay", Target: "phone", Width: 390, Height: 844, Persona: "fuzzer", Manner: cast.Personas["fuzzer"], Goal: "Try a|b"}
	if err != nil || len(got) != 1 || got[0] != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for text, want := range map[string]string{
		"# nothing":                        "c.txt has no charter",
		"a|web|state":                      "c.txt:1: a charter is",
		"a|web|state| ":                    "c.txt:1: a charter is",
		"\na/b|web|state|g":                `c.txt:2: "a/b" is not a slug`,
		"a|tv|state|g":                     "use one of phone, web",
		"a|web|pirate|g":                   "fuzzer, keyboard, newcomer, skeptic, state",
		"a|web|state|g\na|phone|skeptic|g": "c.txt:2: an earlier charter",
	} {
		if _, err := cast.ParseCharters("c.txt", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestBadFindingsAreProblemsAndSoundOnesStay(t *testing.T) {
	const sound = `{"title":"t","severity":"low","expected":"e","actual":"a","steps":["s"]}` + "\n"
	for line, want := range map[string]string{
		`{"title":"cut`:                          "not one JSON object",
		`{"title":"t"}`:                          "needs a title",
		strings.Replace(sound, "low", "dire", 1): "severity is",
		strings.Replace(sound, "{", `{"state":"confirmed",`, 1):            "no other key",
		strings.Replace(sound, `"t"`, `"`+strings.Repeat("t", 301)+`"`, 1): "title is longer",
		strings.Repeat("x", longestFinding+1):                              "longer than 32 KiB",
	} {
		var o Outcome
		if o.readFindings([]byte(sound+"\n"+line)) || len(o.Findings) != 1 || !strings.HasPrefix(o.Problems[0], "findings.jsonl:3: ") || !strings.Contains(o.Problems[0], want) {
			t.Errorf("%.60s: %+v", line, o.Problems)
		}
	}
	var o Outcome
	if o.readFindings([]byte(strings.Repeat(sound, 200))) || len(o.Findings) != mostFindings || len(o.Problems) > 10 {
		t.Errorf("%d findings, %d problems", len(o.Findings), len(o.Problems))
	}
}

// leaky is a backend whose boxes admit to having a network.
type leaky struct {
	sandbox.Box
	kind sandbox.Kind
}

func (l leaky) Kind() sandbox.Kind                                      { return l.kind }
func (l leaky) Traits() sandbox.Traits                                  { return backends.Traits(l.kind) }
func (l leaky) Open(context.Context, sandbox.Spec) (sandbox.Box, error) { return l, nil }
func (l leaky) Close() error                                            { return nil }
func (l leaky) Enforced() sandbox.Guarantees {
	return sandbox.Guarantees{Enforced: []sandbox.Guard{sandbox.GuardFiles}}
}

func TestNoJobStartsInABoxThatIsNotCutOff(t *testing.T) {
	for kind, want := range map[sandbox.Kind]string{docker.Kind: "does not enforce no-network", landlock.Kind: "never in landlock"} {
		b := Bash{Backend: leaky{kind: kind}}
		if out, err := b.Run(t.Context(), Job{}); out != nil || !sandbox.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %+v, %v", kind, out, err)
		}
	}
}
