package javascript_test

import (
	"testing"

	"github.com/asrun-dev/asrun/internal/dev/ingesttest"
)

func awesome(stats, suite string) string {
	return `{"stats":{"testsRegistered":` + stats + `},"results":[false,{"suites":[{` + suite + `,"title":"s","file":"/test/a.js","fullFile":"/p/test/a.js"}]}]}`
}

const (
	awesomePass  = `"tests":[{"title":"t","state":"passed"}]`
	awesomeUnrun = `"tests":[{"title":"t","state":null,"skipped":true}]`
	awesomeHook  = `,"afterHooks":[{"title":"h","fail":true},{"title":"fine","state":null}]`
	awesomePath  = " test/a.js › s › "
)

var awesomeCases = []ingesttest.Case{
	{"passed", awesome("1", awesomePass), "passed: passed" + awesomePath + "t", nil},
	{"failed", awesome("1", `"tests":[{"title":"t","state":"failed","err":{"message":"AssertionError: expected 1 to equal 2"}}]`), "failed: failed/reported" + awesomePath + "t", []string{`"expected":"2"`}},
	{"a hook failed", awesome("1", awesomePass+awesomeHook), "failed: passed" + awesomePath + "t; failed/reported" + awesomePath + "h", nil},
	{"left out", awesome("1", awesomeUnrun), "unverified: skipped" + awesomePath + "t", nil},
	{"stopped", awesome("1", awesomeUnrun+awesomeHook), "error: skipped" + awesomePath + "t; failed/reported" + awesomePath + "h", nil},
	{"unknown state", awesome("1", `"tests":[{"title":"t","state":"melted","pass":true}]`), "failed: failed/reported" + awesomePath + "t", nil},
	{"only the stats failed", awesome(`1,"other":1`, awesomePass), "error: passed" + awesomePath + "t", nil},
	{"a test is missing", awesome("2", awesomePass), "error: passed" + awesomePath + "t", nil},
	{"version 3", `{"stats":{"testsRegistered":1},"suites":{"tests":[{"title":"t","pending":true}]}}`, "unverified: skipped t", nil},
}

func TestMochawesome(t *testing.T) { ingesttest.CheckFormat(t, "mochawesome", awesomeCases) }

func FuzzMochawesome(f *testing.F) { ingesttest.Fuzz(f, awesomeCases) }
