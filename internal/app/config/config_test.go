package config_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/asrun-dev/asrun/internal/app/config"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/projecttest"
)

func TestParseRefusesBadSettings(t *testing.T) {
	for text, want := range map[string]string{
		"sandbx: none":                           `unknown key "sandbx"`,
		"signers: [{key: a.pub, line: 3}]":       `unknown key "line"`,
		"signers: [{name: ci}]":                  "a signer needs `key`",
		"sandbox: dokcer":                        `there is no sandbox "dokcer"`,
		"sandbox: {forbid: [auto]}":              "forbid names auto",
		"limits: {report: 0}":                    "is not a size",
		"limits: {depth: 0}":                     "of at least 1",
		"limits: {exec: {timeout: 5}}":           "with its unit",
		"redact: ['(']":                          "RE2",
		"exec: {env: ['AWS_*']}":                 "NAME or NAME=value",
		"site: {url: 'javascript:alert(1)'}":     "is not an address",
		"site: {forge: {kind: svn}}":             "unknown kind",
		"explore: {targets: {tv: 9000x100}}":     "a width and a height",
		"models: {prices: {groq/m: {input: 1}}}": "needs one price",
	} {
		_, err := config.Parse([]byte(text))
		projecttest.WantError(t, err, want)
	}
}

func TestKeepHasADefaultAndMayBeZero(t *testing.T) {
	for text, want := range map[string]config.Keep{"site: {title: T}": 100, "site: {keep: 0}": 0} {
		if got := evidencetest.Must(config.Parse([]byte(text))).Site.Keep; got != want {
			t.Errorf("%s keeps %d runs, want %d", text, got, want)
		}
	}
}

func TestResolveTakesValuesFromTheHost(t *testing.T) {
	projecttest.Isolate(t)
	t.Setenv("FROM_HOST", "yes")
	for _, env := range []string{"[FROM_HOST, NOT_SET_ANYWHERE, TZ=UTC]", "{FROM_HOST: , NOT_SET_ANYWHERE: , TZ: UTC}"} {
		pairs, names, err := evidencetest.Must(config.Parse([]byte("exec:\n  env: " + env))).Exec.Env.Resolve("exec.env")
		if err != nil || !slices.Equal(pairs, []string{"FROM_HOST=yes", "TZ=UTC"}) || !slices.Equal(names, []string{"FROM_HOST", "TZ"}) {
			t.Errorf("%s gave %q, %q, %v", env, pairs, names, err)
		}
	}
}

func TestResolveNeverPassesOnTheKey(t *testing.T) {
	projecttest.Isolate(t)
	t.Setenv(config.KeyVariable, "env://CI_KEY")
	for _, name := range []string{config.KeyVariable, config.PasswordVariable, "CI_KEY"} {
		_, _, err := config.Variables{name}.Resolve("exec.env")
		projecttest.WantError(t, err, "could sign their own runs")
	}
}

func TestKeyPathsHasOnlyPaths(t *testing.T) {
	projecttest.Isolate(t)
	folder, file := evidencetest.Must(config.KeyFolder()), filepath.Join(t.TempDir(), "ci.key")
	for ref, want := range map[string][]string{"": {folder}, "env://CI_KEY": {folder}, file: {folder, file}} {
		t.Setenv(config.KeyVariable, ref)
		if got := config.KeyPaths(); !slices.Equal(got, want) {
			t.Errorf("with the key at %q the paths are %q, want %q", ref, got, want)
		}
	}
}

func TestWithSignerKeepsTheLayout(t *testing.T) {
	for before, want := range map[string]string{
		"# mine\nsandbox: none\n":       "# mine\nsandbox: none\n\nsigners:\n  - b.pub\n",
		"signers: # nobody yet\n":       "signers: [b.pub] # nobody yet\n",
		"signers: [a.pub] # us\n":       "signers: [b.pub, a.pub] # us\n",
		"signers:\n    - a.pub # Ann\n": "signers:\n    - b.pub\n    - a.pub # Ann\n",
	} {
		if got := string(config.WithSigner([]byte(before), "b.pub")); got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}
