package tool_test

import (
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/tool"
)

const scriptTests = `cmake_minimum_required(VERSION 3.21)
project(p NONE)
enable_testing()
add_test(NAME one COMMAND true)
add_test(NAME two COMMAND true)
add_test(NAME three COMMAND true)
add_test(NAME four COMMAND false)
`

func TestCTestBuildsWhatItTests(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "ctest")
	c := suitetest.Command(t, files{"CMakeLists.txt": `cmake_minimum_required(VERSION 3.21)
project(p C)
option(P_BUILD_TESTS "Build the tests" OFF)
if(P_BUILD_TESTS)
  enable_testing()
  add_executable(t t.c)
  add_test(NAME good COMMAND t)
  add_test(NAME bad COMMAND t fail)
  add_test(NAME absent COMMAND nowhere)
  add_test(NAME off COMMAND t)
  set_tests_properties(off PROPERTIES DISABLED ON)
endif()`, "t.c": `#include <stdio.h>
int main(int n, char **v) { if (n > 1) return puts("got: 1\nwant: 2"), 1; printf("%02000d end", 0); }`})
	c.Args = tool.Detect(c)[0].Command
	suitetest.Want(t, suitetest.Run(t, c), evidence.VerdictFailed, files{
		"good": `passed "` + strings.Repeat("0", 2000) + " end…", "bad": `failed message want="2" got="1"…`, "absent": "failed…", "off": "skipped…",
	})
}

func TestDetectTurnsOnCMakeTests(t *testing.T) {
	for lists, options := range map[string]string{
		`option(P_TESTS "The \"unit\" tests")`:                       " -DP_TESTS=ON",
		"cmake_dependent_option(P_BUILD_TESTS\n\"\" OFF\n\"A\" OFF)": " -DP_BUILD_TESTS=ON",
		`set(P_ENABLE_TESTING "OFF" CACHE BOOL "")`:                  " -DP_ENABLE_TESTING=ON",
		"option(P_TEST \"\" 0)\noption(P_TEST \"\" NO)":              " -DP_TEST=ON",
		`cmake_dependent_option(P_BUILD_TESTS "" ON "A" OFF)`:        "",
		`set(P_TESTS OFF)`:                "",
		`option(DISABLE_TESTS "" OFF)`:    "",
		`option(P_NO_BUILD_TESTS "" OFF)`: "",
		`option(P_BUILD_DOCS "" OFF)`:     "",
	} {
		wantDetected(t, files{"CMakeLists.txt": lists + "\nenable_testing()"},
			"sh -c cmake -S . -B build"+options+" && cmake --build build --parallel 4 && ctest --test-dir build --output-on-failure")
	}
}

func TestCTestSaysThatTestsAreOff(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "ctest")
	c := suitetest.Command(t, files{"CMakeLists.txt": "project(p NONE)"}, "sh", "-c", "cmake -B build && ctest --test-dir build")
	run, _ := suitetest.Read(t, suitetest.Run(t, c))
	if said := strings.Join(run.Problems, "\n"); run.Verdict != evidence.VerdictError || !strings.Contains(said, "-DNAME=ON") {
		t.Errorf("got %s: %s", run.Verdict, said)
	}
}

func TestEveryWayToCTestCounts(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "ninja")
	out := suitetest.Run(t, suitetest.Command(t, files{"CMakeLists.txt": scriptTests + `if(ONLY)
  set(CMAKE_CTEST_ARGUMENTS -R ${ONLY})
endif()`}, "sh", "-c", `mkdir m; cd m; cmake ..; make test ARGS='-R four'; ctest -R one --output-junit own.xml; ctest -N; cd ..
cmake -G Ninja -B n -DONLY=two && cmake --build n --target test && ctest --test-dir n -R three --output-junit own.xml && ls m/own.xml n/own.xml`))
	suitetest.Want(t, out, evidence.VerdictFailed, files{"one": "passed", "two": "passed", "three": "passed", "four": "failed"})
	if !strings.HasSuffix(string(out.Result.Stdout.Bytes()), "m/own.xml\nn/own.xml\n") {
		t.Error("the user's own reports were not written")
	}
}

func TestCTestRefusesABuildFromOutside(t *testing.T) {
	t.Parallel()
	c := suitetest.Command(t, files{"CMakeLists.txt": scriptTests}, "ctest", "--test-dir", "build", "-R", "one")
	if text, err := exec.Command(testenv.Program(t, "cmake"), "-S", c.Root, "-B", c.Host("build")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	want := func(problem string) {
		t.Helper()
		run, _ := suitetest.Read(t, suitetest.Run(t, c))
		if said := strings.Join(run.Problems, "\n"); run.Verdict != evidence.VerdictError || !strings.Contains(said, problem) || !strings.Contains(said, "cmake -S . -B build") {
			t.Errorf("got %s: %s", run.Verdict, said)
		}
	}
	want("is not copied")
	built, _ := fs.Glob(os.DirFS(c.Root), "build/CMakeFiles/*/CMakeSystem.cmake")
	c.Files = slices.Sorted(slices.Values(slices.Concat(c.Files, built, []string{"build/CTestTestfile.cmake", "build/CMakeCache.txt"})))
	want("was built before this run")
}
