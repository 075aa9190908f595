package ingest

import (
	"cmp"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
)

// xunit reads the XML of xUnit.net 1, 2 and 3.
type xunit struct {
	xmlReader
	facts
	// errors are failures outside any test, such as of a fixture's clean-up.
	errors []string
}

func readXUnit(x xmlReader, root *element) error {
	u := &xunit{xmlReader: x}
	err := u.group(root, nil)
	u.merged().learn(u.facts)
	return err
}

func (u *xunit) group(e *element, path []string) error {
	before := u.failed
	if e.Name == "assembly" {
		path = within(path, assemblyName(e.Attr("name")))
		u.startedAt = earlier(u.startedAt, cmp.Or(e.Attr("start-rtf"), strings.TrimSpace(e.Attr("run-date")+" "+e.Attr("run-time"))))
		u.durationMs = sum(u.durationMs, seconds(e.Attr("time")))
	}
	err := u.Each(e, func(child *element) error {
		if child.Name != "test" && child.Name != "error" && child.Name != "failure" {
			return u.group(child, path)
		}
		if err := u.Load(child); err != nil {
			return err
		}
		if child.Name == "test" {
			return u.add(xunitCase(child, path))
		}
		u.errors = append(u.errors, cmp.Or(dotnetFailure(cmp.Or(child.Child("failure"), child)), child.Attr("type"), "an error"))
		return nil
	})
	if err != nil || e.Name != "assembly" && e.Name != "assemblies" {
		return err
	}
	detail := strings.Join(u.errors, "\n\n")
	if u.errors = nil; detail == "" && number(e.Attr("failed"))+number(e.Attr("errors")) == 0 {
		return nil
	}
	return u.failedWithoutCase(before, path, "it failed outside its tests", detail)
}

func xunitCase(e *element, path []string) *evidence.Assertion {
	class := e.Attr("type")
	a := &evidence.Assertion{
		Name: strings.TrimPrefix(e.Attr("name"), class+"."), Path: within(path, class), DurationMs: seconds(e.Attr("time")),
		File: e.Attr("source-file"), Line: number(e.Attr("source-line")), Stdout: textOf(e, "output"),
	}
	switch result := strings.ToLower(e.Attr("result")); {
	case result == "skip" || result == "notrun":
		a.Status, a.SkipReason = evidence.StatusSkipped, cmp.Or(e.TextOf("reason", "message"), e.TextOf("reason"))
	case result == "pass" && e.Child("failure") == nil:
		a.Status = evidence.StatusPassed
	default:
		fail(a, dotnetFailure(e.Child("failure")))
	}
	return a
}
