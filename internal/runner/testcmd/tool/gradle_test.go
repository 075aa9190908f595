package tool_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
	"github.com/asrun-dev/asrun/internal/sandbox/landlock"
)

func gradleProject(t *testing.T, tests files) files {
	t.Helper()
	testenv.Program(t, "gradle")
	if !disk.Exists("/usr/share/java/junit4.jar") {
		testenv.Missing(t, "Debian's junit4 is not installed")
	}
	project := files{
		"gradle.properties": "org.gradle.caching=true\norg.gradle.configuration-cache=true\norg.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
		"build.gradle": `println "secret=${findProperty('secret')} offline=${gradle.startParameter.offline} ${new File(gradle.gradleUserHomeDir, 'caches/modules-2/mark').exists()}"
subprojects { apply plugin: 'java'; dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') } }`,
	}
	for module, class := range tests {
		project["settings.gradle"] += "include '" + module + "'\n"
		project[module+"/src/test/java/SomeTest.java"] = "package " + module + "; " + junitClass(class)
	}
	return project
}

func TestGradleRunsTestsEachTime(t *testing.T) {
	testenv.Long(t)
	home := t.TempDir()
	t.Setenv("GRADLE_USER_HOME", home)
	suitetest.Write(t, home, files{"gradle.properties": "secret=hunter2", "caches/modules-2/mark": ""})
	c := suitetest.Command(t, gradleProject(t, files{
		"a": `@Test public void bad() { assertEquals(1, 2); } @Ignore @Test public void off() {}`,
		"b": `@Test public void good() { assertEquals("", System.getenv("ASRUN_REPORTS")); }`,
	}), "sh", "-c", "gradle test --continue; gradle :b:test")
	out := suitetest.Run(t, c)
	suitetest.Want(t, out, evidence.VerdictFailed, files{"bad": `failed message want="1" got="2"`, "off": "skipped", "good": "passed"})
	if run, _ := suitetest.Read(t, out); run.Counts.Passed != 2 {
		t.Errorf("the second invocation did not run its test: %+v", run.Counts)
	}
	if !strings.Contains(fmt.Sprint(c.Stdout), "secret=null offline=true true") {
		t.Error("Gradle was not offline, with the user's cache and without the user's properties")
	}
}

func TestAFailedGradleBuildIsNoPass(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	project := gradleProject(t, files{"b": "?", "c": "@Test public void exits() { System.exit(0); }", "d": "@Ignore @Test public void off() {}"})
	out := suitetest.Run(t, suitetest.Command(t, project, "sh", "-c", "gradle test --continue; true"))
	wantError(t, out, ":b:compileTestJava failed")
	wantError(t, out, ":c:test exited before")
	if run, _ := suitetest.Read(t, out); len(run.Problems) != 2 {
		t.Errorf("got the problems %q", run.Problems)
	}
}

func TestGradleIsRefusedWhereThereAreNoSockets(t *testing.T) {
	_, err := testcmd.Spec(t.Context(), landlock.Backend{}.Traits(), suitetest.Command(t, nil, "./gradlew", "test"))
	if err == nil || !strings.Contains(err.Error(), "no sockets") || !strings.Contains(err.Error(), "set network to true") {
		t.Errorf("got %v", err)
	}
}
