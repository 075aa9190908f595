package tool_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
)

func perlProject() files {
	return files{
		"lib/Sum.pm":  "package Sum; our $VERSION = 1; sub of { $_[0] + $_[1] } 1;",
		"Makefile.PL": "use ExtUtils::MakeMaker; WriteMakefile(NAME => 'Sum', VERSION => 1, test => {TESTS => 't/*.t t/*/*.t'});",
		"t/a.t": `use Test::More; use Sum;
is Sum::of(1, 1), 2, 'adds';
is Sum::of(1, 2), 4, 'wrong #1';
subtest outer => sub { is 'x', 'y', 'inner'; done_testing };
TODO: { local $TODO = 'later'; is 1, 2, 'todo' }
is join('', grep { /^(ASRUN|PERL5OPT)/ } keys %ENV), '', 'unhooked';
done_testing;`,
		"t/deep/b.t": "#!perl -T\nuse Test::More tests => 1; is 5, 6;",
	}
}

func TestProve(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "prove")
	for _, script := range []string{"prove -lr t", "prove -lrv t", "echo '-l -j2' >.proverc; PERL5LIB=x prove -r", "prove -lr --merge t", "perl Makefile.PL && make test"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			c := suitetest.Command(t, perlProject(), "sh", "-c", script)
			out := suitetest.Run(t, c)
			subtest := "outer"
			if strings.Contains(script, "-lrv") {
				subtest = "inner" // as its printed TAP has always been read
			}
			suitetest.Want(t, out, evidence.VerdictFailed, files{
				"adds": "passed", "wrong #1": `failed message want="'4'" got="'3'"`, subtest: `failed message want="'y'" got="'x'"`,
				"todo": "skipped", "unhooked": "passed", "test 1": `failed message want="'6'" got="'5'"`,
			})
			if run, _ := suitetest.Read(t, out); run.Counts.Total != 6 {
				t.Errorf("counts %+v", run.Counts)
			}
			if script != "prove -lr t" {
				return
			}
			var stderr strings.Builder
			outside := exec.Command("sh", "-c", script)
			outside.Dir, outside.Stderr, outside.Env = c.Root, &stderr, []string{"PATH=" + os.Getenv("PATH")}
			stdout, _ := outside.Output()
			times := regexp.MustCompile(`.*wallclock.*`)
			if times.ReplaceAllString(fmt.Sprint(c.Stdout, c.Stderr), "") != times.ReplaceAllString(string(stdout)+" "+stderr.String(), "") {
				t.Errorf("outside, prove prints\n%s%s", stdout, &stderr)
			}
		})
	}
}

func TestABrokenPerlScriptIsNoPass(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "prove")
	for script, want := range map[string]evidence.Verdict{
		"ok 1; done_testing":                     evidence.VerdictPassed,
		"ok 1; die 'boom'":                       evidence.VerdictFailed,
		"use Missing;":                           evidence.VerdictFailed,
		"ok 1; POSIX::_exit(0)":                  evidence.VerdictFailed,
		"plan tests => 2; ok 1; POSIX::_exit(0)": evidence.VerdictFailed,
		"ok 1; done_testing; exit 3":             evidence.VerdictFailed,
		"ok 1; done_testing; kill 9, $$":         evidence.VerdictFailed,
		"ok 1; done_testing; kill 9, getppid":    evidence.VerdictError,
		"ok 1; done_testing; BAIL_OUT('no')":     evidence.VerdictFailed,
	} {
		c := suitetest.Command(t, files{"a b.t": "use Test::More; use POSIX (); " + script, "good.t": `print "1..1\nok\n"`},
			"sh", "-c", "prove good.t 'a b.t'; prove good.t")
		if run, lines := suitetest.Read(t, suitetest.Run(t, c)); run.Verdict != want {
			t.Errorf("%s: got %s, %q and %q", script, run.Verdict, run.Problems, lines)
		}
	}
}

func TestProveFindsLocalLib(t *testing.T) {
	testenv.Program(t, "prove")
	local := t.TempDir()
	suitetest.Write(t, local, files{"lib/perl5/Dep.pm": "1;"})
	c := suitetest.Command(t, files{"t/a.t": "use Test::More; use Dep; ok !eval { require Old }, 'no old build'; done_testing"}, "prove")
	suitetest.Write(t, c.Root, files{"blib/lib/Old.pm": "1;"})
	t.Setenv("PERL5LIB", local+"/lib/perl5:"+c.Host("blib/lib")+":/")
	out := suitetest.Run(t, c)
	if suitetest.Want(t, out, evidence.VerdictPassed, files{"no old build": "passed"}); out.Suite != "prove" {
		t.Errorf("the suite is %q", out.Suite)
	}
}

func wantDetected(t *testing.T, content files, want string) {
	t.Helper()
	var got []string
	for _, suite := range tool.Detect(suitetest.Command(t, content)) {
		got = slices.Concat(got, suite.Command)
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestDetectProve(t *testing.T) {
	wantDetected(t, perlProject(), "prove -lr t")
	wantDetected(t, files{"t/a.t": "", "lib/A.pm": "", "Makefile.PL": "1"}, "prove -l t")
	wantDetected(t, files{"t/a.t": "", "lib/A.pm": "", "A.xs": "", "Makefile.PL": "1"}, "sh -c perl Makefile.PL && make test")
	wantDetected(t, files{"lib/A.pm": ""}, "")
}
