package tool_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/evidencetest"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
	"github.com/asrun-dev/asrun/internal/sandbox/none"
)

func crate(t *testing.T, more files, args ...string) *testcmd.Command {
	t.Helper()
	testenv.Program(t, "cargo")
	content := files{"Cargo.toml": "[package]\nname = 'm'\nversion = '0.1.0'\n[lib]\ndoctest = false\n", "src/lib.rs": "#[test] fn good() {}"}
	maps.Copy(content, more)
	return suitetest.Command(t, content, args...)
}

func TestCargoTestOfAWorkspace(t *testing.T) {
	t.Parallel()
	c := crate(t, files{
		"Cargo.toml":     "[package]\nname = 'm'\nversion = '0.1.0'\n[workspace]\nmembers = ['sub']\n",
		"src/lib.rs":     "/// ```\n/// assert_eq!(m::two(), 2);\n/// ```\npub fn two() -> u8 { 2 }\n#[test] fn bad() { assert_eq!(two(), 3) }",
		"sub/Cargo.toml": "[package]\nname = 'sub'\nversion = '0.1.0'\n",
		"sub/src/lib.rs": "#[test] fn good() {}\n#[test] #[ignore] fn later() {}",
	}, "true")
	c.Args = tool.Detect(c)[0].Command
	out := suitetest.Run(t, c)
	suitetest.Want(t, out, evidence.VerdictFailed, files{"bad": "failed…", "good": "passed", "later": "skipped", "two": "passed"})
	stdout, stderr := fmt.Sprint(c.Stdout), fmt.Sprint(c.Stderr)
	if !strings.Contains(stdout, "test good ... ok") || strings.Contains(stdout, "Running") || strings.Contains(stdout, "error:") || strings.Contains(stderr, "test result") {
		t.Error("the streams are not cargo's")
	}
	if out.Suite != "cargo-test" || !strings.HasPrefix(out.Runtime, "rustc 1.") {
		t.Errorf("the suite is %q, and the runtime %q", out.Suite, out.Runtime)
	}
}

func TestCargoTestBehindAWrapper(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		more   files
		first  string
		passes bool
	}{
		"it is built first":        {nil, "cargo test --no-run", true},
		"it does not compile":      {files{"tests/x.rs": "fn"}, "cargo test --test x", false},
		"a flag is unknown":        {nil, "cargo test --nonsense", false},
		"a test exits early":       {files{"tests/x.rs": "#[test] fn a() { std::process::exit(0) }"}, "cargo test --test x", false},
		"its output is thrown out": {files{"tests/x.rs": "#[test] fn a() { panic!() }"}, "cargo test --test x >/dev/null 2>&1", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := suitetest.Run(t, crate(t, test.more, "sh", "-c", test.first+"; cargo --offline test --lib 2>&1"))
			if run, got := suitetest.Read(t, out); (run.Verdict == evidence.VerdictPassed) != test.passes || got["good"] != "passed" || run.Counts.Passed != 1 {
				t.Errorf("got %s %+v %q", run.Verdict, run.Counts, run.Problems)
			}
		})
	}
}

func TestCargoGetsItsDownloadsAndNoToken(t *testing.T) {
	home := t.TempDir()
	suitetest.Write(t, home, files{
		".cargo/credentials.toml": "[registry]\ntoken = 'hush'\n", ".cargo/registry/CACHEDIR.TAG": "kept",
		".cargo/config.toml": "[registry]\ntoken = 'hush'\n[source.crates-io]\nreplace-with = 'ours' # hush\n[source.ours]\ndirectory = 'crates'\n" +
			"[registries.a]\nindex = 'https://me:hush@example.test'\ntoken = 'hush'\n",
		"crates/dep/Cargo.toml": "[package]\nname = 'dep'\nversion = '1.0.0'\n", "crates/dep/src/lib.rs": "", "crates/dep/.cargo-checksum.json": `{"files":{}}`,
	})
	t.Setenv("CARGO_HOME", filepath.Join(home, ".cargo"))
	c := crate(t, files{"Cargo.toml": "[package]\nname = 'm'\nversion = '0.1.0'\n[dependencies]\ndep = '1'\n"}, "sh", "-c",
		`cargo test --lib; cd $CARGO_HOME; cat *.toml registry/*; echo changed >registry/CACHEDIR.TAG; true`)
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictPassed, files{"good": "passed"})
	if shown := fmt.Sprint(c.Stdout); strings.Contains(shown, "hush") || !strings.Contains(shown, "kept") ||
		string(evidencetest.Must(os.ReadFile(filepath.Join(home, ".cargo/registry/CACHEDIR.TAG")))) != "kept" {
		t.Error("cargo's home was not as it should be")
	}
}

func TestARustToolchainFile(t *testing.T) {
	testenv.Program(t, "rustup")
	t.Setenv("RUSTUP_TOOLCHAIN", "")
	c := crate(t, files{"rust-toolchain.toml": "[toolchain]\nchannel = '1.11.1'\n"}, "cargo", "test")
	if _, err := testcmd.Spec(t.Context(), none.Backend{}.Traits(), c); err == nil || !strings.Contains(err.Error(), "rustup toolchain install 1.11.1") {
		t.Errorf("got %v", err)
	}
	c = crate(t, files{"own/bin/rustc": "#!/bin/sh\n: >$0.ran\n", "own/lib/a": "", "rust-toolchain.toml": ""}, "cargo", "test")
	suitetest.Write(t, c.Root, files{"rust-toolchain.toml": fmt.Sprintf("[toolchain]\npath = %q\n", c.Host("own"))})
	evidencetest.Must(exec.Command("chmod", "+x", c.Host("own/bin/rustc")).Output())
	evidencetest.Must(testcmd.Spec(t.Context(), none.Backend{}.Traits(), c))
	if _, err := os.Stat(c.Host("own/bin/rustc.ran")); err == nil {
		t.Error("the project's program ran outside the sandbox")
	}
}
