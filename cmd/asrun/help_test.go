package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
)

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}

func TestEveryCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	var manual string
	for _, page := range evidencetest.Must(os.ReadDir("../../docs")) {
		if strings.HasSuffix(page.Name(), ".md") {
			manual += string(evidencetest.Must(os.ReadFile("../../docs/" + page.Name())))
		}
	}
	eachCommand(newApp().root(), func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(manual, "--"+flag.Name) && (flag.Shorthand == "" || !strings.Contains(manual, "-"+flag.Shorthand+" ")) {
				t.Errorf("the manual does not have %s --%s", cmd.CommandPath(), flag.Name)
			}
		})
	})
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := append(evidencetest.Must(filepath.Glob("../../docs/*.md")), "../../README.md")
	code := regexp.MustCompile("(?s)````.*?````|```.*?```|`[^`\n]*`")
	for _, page := range pages {
		prose := code.ReplaceAllString(string(evidencetest.Must(os.ReadFile(page))), "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(prose, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			text, err := os.ReadFile(target)
			heading := regexp.MustCompile("(?mi)^#+ `?" + strings.ReplaceAll(regexp.QuoteMeta(link[2]), "-", "[^\\w\n]+") + "\\W*$")
			if err != nil || link[2] != "" && !heading.MatchString(strings.ReplaceAll(string(text), "'", "")) {
				t.Errorf("%s links to %s#%s, which is not there", page, link[1], link[2])
			}
		}
	}
}

func TestCompletionAndVersion(t *testing.T) {
	w := newWorkspace(t)
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		if script := w.asrun("completion", shell); !strings.Contains(script, "__complete") {
			t.Errorf("%s: %.80s", shell, script)
		}
	}
	w.asrun("init", "--bare")
	w.write("r.json", `{"asrunHarness": 1, "assertions": []}`)
	w.asrun("ingest", "r.json", "--suite", "unit", "--label", "linux")
	if offered := w.asrun("__complete", "show", "u"); !strings.HasPrefix(offered, "unit:linux\n") {
		t.Errorf("show offers %q", offered)
	}
	if version := w.asrun("--version"); !strings.HasPrefix(version, "asrun version ") {
		t.Error(version)
	}
}
