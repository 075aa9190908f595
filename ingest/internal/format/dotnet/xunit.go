package dotnet

import (
	"cmp"
	"strings"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// xunit reads the XML of xUnit.net 1, 2 and 3.
type xunit struct {
	format.XMLReader
	sink.Facts
	// errors are failures outside any test, such as of a fixture's clean-up.
	errors []string
}

// XUnitSniffer recognises xUnit.net's XML.
var XUnitSniffer = format.Sniffer{
	Root: func(root *format.Element) bool {
		// Maven's assembly descriptors have the root assembly too, but count nothing.
		return root.Name == "assemblies" || root.Name == "assembly" && root.Attr("total") != ""
	},
	Tags: []string{"assemblies"},
}

// ReadXUnit reads xUnit.net's XML.
func ReadXUnit(x format.XMLReader, root *format.Element) error {
	u := &xunit{XMLReader: x}
	err := u.group(root, nil)
	u.Merged().Learn(u.Facts)
	return err
}

func (u *xunit) group(e *format.Element, path []string) error {
	before := u.Failed
	if e.Name == "assembly" {
		path = format.ExtendPath(path, assemblyName(e.Attr("name")))
		u.SetAssembly(e.Attr("name") + " " + e.Attr("target-framework"))
		u.StartedAt = times.Earlier(u.StartedAt, cmp.Or(e.Attr("start-rtf"), strings.TrimSpace(e.Attr("run-date")+" "+e.Attr("run-time"))))
		u.DurationMs = times.Sum(u.DurationMs, times.Seconds(e.Attr("time")))
	}
	err := u.Each(e, func(child *format.Element) error {
		if child.Name != "test" && child.Name != "error" && child.Name != "failure" {
			return u.group(child, path)
		}
		if err := u.Load(child); err != nil {
			return err
		}
		if child.Name == "test" {
			return u.Add(xunitCase(child, path))
		}
		u.errors = append(u.errors, cmp.Or(dotnetFailure(cmp.Or(child.Child("failure"), child)), child.Attr("type"), "an error"))
		return nil
	})
	if err != nil || e.Name != "assembly" && e.Name != "assemblies" {
		return err
	}
	detail := strings.Join(u.errors, "\n\n")
	u.errors = nil
	if detail == "" && format.Number(e.Attr("failed"))+format.Number(e.Attr("errors")) == 0 {
		return nil
	}
	return u.FailedWithoutCase(before, path, "it failed outside its tests", detail)
}

func xunitCase(e *format.Element, path []string) *evidence.Assertion {
	class := e.Attr("type")
	a := &evidence.Assertion{
		Name: strings.TrimPrefix(e.Attr("name"), class+"."), Path: format.ExtendPath(path, class), DurationMs: times.Seconds(e.Attr("time")),
		File: e.Attr("source-file"), Line: format.Number(e.Attr("source-line")), Stdout: format.TextOf(e, "output"),
	}
	switch result := strings.ToLower(e.Attr("result")); {
	case result == "skip" || result == "notrun":
		a.Status, a.SkipReason = evidence.StatusSkipped, cmp.Or(e.TextOf("reason", "message"), e.TextOf("reason"))
	case result == "pass" && e.Child("failure") == nil:
		a.Status = evidence.StatusPassed
	default:
		format.Fail(a, dotnetFailure(e.Child("failure")))
	}
	return a
}
