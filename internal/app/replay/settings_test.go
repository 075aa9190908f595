package replay

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/app/project"
)

func projectWith(t *testing.T, settings string) *project.Project {
	t.Helper()
	c, err := config.Parse([]byte(settings))
	if err != nil {
		t.Fatal(err)
	}
	return &project.Project{Config: c}
}

func TestAChosenContainerKeepsOnlyTheClonesImage(t *testing.T) {
	p := projectWith(t, "sandbox: {kind: none, image: theirs, runtime: lax}\nredact: {allow: [API_TOKEN]}")
	distrustClone(p, "docker")
	if c := p.Config; c.Sandbox.Image != "theirs" || c.Sandbox.Runtime != "" || c.Sandbox.Kind != "" || c.Redact.Allow != nil {
		t.Errorf("got %+v", c)
	}
}
