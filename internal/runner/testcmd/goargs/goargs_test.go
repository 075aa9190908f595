package goargs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/asrun-dev/asrun/internal/runner/testcmd/goargs"
)

func TestParse(t *testing.T) {
	for args, want := range map[string]string{
		"test":                            " 1 [] runs",
		"-C sub test -run -c ./a ./b":     "sub 3 [./a ./b] runs",
		"test -C=sub --c":                 "sub 2 []",
		"test . -args -c -json":           " 1 [.] runs",
		"test . -update yes -test.list x": " 1 [.]",
		"test -update . word -c":          " 1 [] runs",
		"test -c=false -json .":           " 1 [.] runs json",
	} {
		test, _ := goargs.Parse(strings.Fields(args), "-mod=mod")
		got := fmt.Sprint(test.Dir, " ", test.FlagsAt, test.Packages)
		if test.RunsTests() {
			got += " runs"
		}
		if test.IsOn("json") {
			got += " json"
		}
		if got != want || test.Value("mod") != "mod" {
			t.Errorf("%s: got %q", args, got)
		}
	}
	if _, ok := goargs.Parse([]string{"vet", "test"}, ""); ok {
		t.Error("go vet was taken for go test")
	}
}
