package gocache

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/goargs"
	"github.com/asrun-dev/asrun/internal/runner/testcmd/shim"
)

// A build is the part of a `go test` that compiles. It holds nothing that could start a
// program or name a file to write.
type build struct {
	// Dir starts at the project's folder. Args follow "go test".
	Dir       string
	Env, Args []string
}

// An invocation is a `go test` as it was called. One that comes from a sandbox may say anything.
type invocation struct {
	Dir  string
	Args []string
	Env  map[string]string
}

// buildVariables choose what is compiled, and name no program.
func buildVariables() []string {
	return strings.Fields("CGO_ENABLED GO111MODULE GO386 GOAMD64 GOARCH GOARM GOARM64 GOEXPERIMENT GOFIPS140 GOOS GOWORK")
}

func newInvocation(dir string, args []string, getenv func(string) string) invocation {
	in := invocation{dir, args, map[string]string{}}
	for _, name := range append(buildVariables(), "GOFLAGS") {
		in.Env[name] = getenv(name)
	}
	return in
}

// NoteSuffix ends the name of a file that [Note] writes among the reports.
const NoteSuffix = "go.build"

// Note tells asrun, from a shim, of a `go test` that is worth compiling for. args follow "go".
func Note(args []string) {
	dir, _ := os.Getwd()
	if data, err := json.Marshal(newInvocation(dir, args, os.Getenv)); err == nil {
		_ = os.WriteFile(shim.FileName(NoteSuffix), data, 0o644) // the next run is then cold
	}
}

// build keeps what is known to be harmless, and drops all else. work is the project's
// folder as the invocation saw it.
func (in invocation) build(work string) (build, bool) {
	test, isTest := goargs.Parse(in.Args, in.Env["GOFLAGS"])
	dir := test.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(in.Dir, dir)
	}
	dir, err := filepath.Rel(work, dir)
	if !isTest || err != nil || !filepath.IsLocal(dir) {
		return build{}, false
	}
	b := build{Dir: path.Clean(filepath.ToSlash(dir))}
	const onOff, words, pattern = `true|false`, `[\w., ]*`, `[\w./][\w./,~@+-]*`
	is := func(form, text string) bool { return regexp.MustCompile(`^(` + form + `)$`).MatchString(text) }
	for _, name := range buildVariables() {
		if value := in.Env[name]; value != "" && is(words, value) {
			b.Env = append(b.Env, name+"="+value)
		}
	}
	forms := map[string]string{
		"race": onOff, "msan": onOff, "asan": onOff, "cover": onOff, "trimpath": onOff, "covermode": words, "coverpkg": pattern,
		"tags": words, "mod": words, "vet": `[a-z,]*`, "gcflags": `(all=)?( ?-([Nl]|d=checkptr(=\d)?))+`,
	}
	for _, flag := range test.Flags {
		if flag.Name == "coverprofile" {
			b.Args = append(b.Args, "-cover")
		} else if form, ok := forms[flag.Name]; ok && is(form, flag.Value) {
			b.Args = append(b.Args, "-"+flag.Name+"="+flag.Value)
		}
	}
	b.Args = append(b.Args, test.Packages...)
	isPattern := regexp.MustCompile(`^` + pattern + `$`).MatchString
	return b, !slices.ContainsFunc(test.Packages, func(name string) bool { return !isPattern(name) })
}
