package tool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/internal/dev/suitetest"
	"github.com/asrun-dev/asrun/internal/dev/testenv"
	"github.com/asrun-dev/asrun/internal/disk"
	"github.com/asrun-dev/asrun/internal/runner/testcmd"
)

const debianRepository = "/usr/share/maven-repo"

// mavenProject has a module for each entry, with that one test class.
func mavenProject(tests files) files {
	project, modules := files{".mvn/jvm.config": "-XX:TieredStopAtLevel=1"}, ""
	for module, class := range tests {
		modules += "<module>" + module + "</module>"
		project[module+"/pom.xml"] = `<project><modelVersion>4.0.0</modelVersion><artifactId>` + module + `</artifactId>
<parent><groupId>g</groupId><artifactId>top</artifactId><version>1</version></parent></project>`
		project[module+"/src/test/java/SomeTest.java"] = "package " + module + "; " + junitClass(class)
	}
	project["pom.xml"] = `<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>top</artifactId><version>1</version>
<packaging>pom</packaging><modules>` + modules + `</modules>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies></project>`
	return project
}

func junitClass(body string) string {
	return "import org.junit.*; import static org.junit.Assert.*; public class SomeTest { " + body + " }"
}

// mavenHome makes a home whose settings name Debian's repository, and hold a password.
func mavenHome(t *testing.T) string {
	t.Helper()
	testenv.Program(t, "mvn")
	if !disk.Exists(debianRepository + "/org/apache/maven/plugins/maven-surefire-plugin") {
		testenv.Missing(t, "%s has no Surefire", debianRepository)
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	suitetest.Write(t, home, files{".m2/settings.xml": `<settings><localRepository>${user.home}/jars</localRepository>
<servers><server><id>s</id><password>hunter2</password></server></servers></settings>`})
	// Debian's has links that lead out of it.
	err := filepath.WalkDir(debianRepository, func(name string, entry os.DirEntry, _ error) error {
		to := filepath.Join(home, "jars", strings.TrimPrefix(name, debianRepository))
		if entry.IsDir() {
			return os.Mkdir(to, 0o755)
		}
		return os.Symlink(name, to)
	})
	if err != nil {
		t.Fatal(err)
	}
	suitetest.Write(t, home, files{"jars/junit/junit/4.x/_remote.repositories": "junit-4.x.jar>mirror=\njunit-4.x.pom>mirror=\n"})
	return home
}

func wantError(t *testing.T, out *testcmd.Outcome, problem string) {
	t.Helper()
	if run, lines := suitetest.Read(t, out); run.Verdict != evidence.VerdictError || !strings.Contains(strings.Join(run.Problems, "\n"), problem) {
		t.Errorf("got %s, %q and %q", run.Verdict, run.Problems, lines)
	}
}

func TestMaven(t *testing.T) {
	testenv.Long(t)
	home := mavenHome(t)
	t.Run("every module of every invocation", func(t *testing.T) {
		project := mavenProject(files{
			"a": `@Test public void first() { assertEquals(1, 2); } @Test public void second() { assertEquals("", System.getenv("ASRUN_REPORTS")); }`,
			"b": `@Test public void other() { System.out.print("hi"); } @Ignore @Test public void off() {}`,
		})
		project["b/target/surefire-reports/TEST-old.xml"] = `<testsuite><testcase name="old"/></testsuite>`
		project["b/src/test/resources/surefire-reports/TEST-data.xml"] = `<testsuite><testcase name="data"/></testsuite>`
		// As mvnw does, this starts a Maven of the user's cache by its path.
		project["mvnw"] = `exec sh "$MAVEN_USER_HOME/wrapper/dists/m/mvn" "$@"`
		suitetest.Write(t, home, files{".m2/wrapper/dists/m/mvn": "exec " + testenv.Program(t, "mvn") + ` "$@"`})
		c := suitetest.Command(t, project, "sh", "-c", `sh mvnw -q test -fae -Dtest='*#first+o*'; rm -r a/target/surefire-reports; mvn -q test -pl a -Dtest='*#second'
touch ~/.m2/repository/new; cat ~/.m2/settings.xml `+home+`/.m2/settings.xml /etc/maven/settings.xml`)
		out := suitetest.Run(t, c)
		suitetest.Want(t, out, evidence.VerdictFailed, files{"first": `failed message want="1" got="2"`, "second": "passed", "other": "passed…", "off": "skipped"})
		if shown := fmt.Sprint(c.Stdout); disk.Exists(home+"/jars/new") || strings.Contains(shown, "<server") {
			t.Error("the host's repository was changed, or its settings were read")
		}
	})
	const good = "@Test public void good() {}"
	t.Run("a module that does not compile", func(t *testing.T) {
		wantError(t, suitetest.Run(t, suitetest.Command(t, mavenProject(files{"a": good, "b": "?"}), "mvn", "-fn", "test")), "Failed to execute goal")
	})
	t.Run("a JVM that exits", func(t *testing.T) {
		project := mavenProject(files{"a": good, "b": "@Test public void exits() { System.exit(0); }"})
		wantError(t, suitetest.Run(t, suitetest.Command(t, project, "mvn", "test", "-Dmaven.test.failure.ignore")), "Maven did not run all tests")
	})
	t.Run("skipped tests", func(t *testing.T) {
		out := suitetest.Run(t, suitetest.Command(t, mavenProject(files{"a": good}), "mvn", "test", "-DskipTests"))
		if run, _ := suitetest.Read(t, out); run.Verdict == evidence.VerdictPassed || out.Result.ExitCode != 0 || out.Suite != "maven" || !strings.HasPrefix(out.Runtime, "java ") {
			t.Errorf("got %s for %s on %s", run.Verdict, out.Suite, out.Runtime)
		}
	})
	t.Run("an old build", func(t *testing.T) {
		project := mavenProject(files{"a": good})
		project["a/target/maven-status/compile/inputFiles.lst"] = ""
		wantError(t, suitetest.Run(t, suitetest.Command(t, project, "mvn", "test")), "was built before this run")
	})
}

func TestDetectMavenAndGradle(t *testing.T) {
	const test = "m/src/test/java/AIT.java"
	wantDetected(t, files{"pom.xml": "", test: ""}, "mvn test")
	wantDetected(t, files{"pom.xml": "", "m/pom.xml": "maven-failsafe-plugin", "mvnw": "", test: ""}, "./mvnw verify")
	wantDetected(t, files{"settings.gradle.kts": "", "gradlew": "", test: ""}, "./gradlew test")
	wantDetected(t, files{"pom.xml": "", "build.gradle": ""}, "")
}
