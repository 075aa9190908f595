package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/format/allure"
	"github.com/asrun-dev/asrun/ingest/internal/format/ctest"
	"github.com/asrun-dev/asrun/ingest/internal/format/ctrf"
	"github.com/asrun-dev/asrun/ingest/internal/format/cucumber"
	"github.com/asrun-dev/asrun/ingest/internal/format/dart"
	"github.com/asrun-dev/asrun/ingest/internal/format/dotnet"
	"github.com/asrun-dev/asrun/ingest/internal/format/gotest"
	"github.com/asrun-dev/asrun/ingest/internal/format/harness"
	"github.com/asrun-dev/asrun/ingest/internal/format/javascript"
	"github.com/asrun-dev/asrun/ingest/internal/format/junit"
	"github.com/asrun-dev/asrun/ingest/internal/format/libtest"
	"github.com/asrun-dev/asrun/ingest/internal/format/robot"
	"github.com/asrun-dev/asrun/ingest/internal/format/rspec"
	"github.com/asrun-dev/asrun/ingest/internal/format/tap"
	"github.com/asrun-dev/asrun/ingest/internal/format/testng"
)

// A knownFormat is a row of the table of formats.
type knownFormat struct {
	// name is what --format and the record call it.
	name string
	// title is what the message for an unknown file calls it, if it is listed there.
	title   string
	sniffer format.Sniffer
	reader  format.Reader
}

// sniffed is a kind of report that is recognised: a format, or else an unread kind, which has no name.
type sniffed struct {
	knownFormat
	unread *unreadKind
}

var allSniffed = func() (all []sniffed) {
	for _, kind := range unreadKinds {
		all = append(all, sniffed{knownFormat{sniffer: kind.sniffer}, kind})
	}
	for _, f := range formats {
		all = append(all, sniffed{f, nil})
	}
	return all
}()

// jsonOf begins the titles that the message for an unknown file groups at its end.
const jsonOf = "the JSON of "

// formats is the one list of what [Read] knows. If two sniffers accept a file
// at the same point, the earlier row wins.
var formats = []knownFormat{
	{"junit", "JUnit XML", junit.Sniffer, format.Reader{XML: junit.Read}},
	{"gotest", "go test -json", gotest.Sniffer, format.Reader{Lines: gotest.Read}},
	{"tap", "TAP", tap.Sniffer, format.Reader{Lines: tap.Read}},
	{"ctrf", "CTRF", ctrf.Sniffer, format.Reader{JSON: ctrf.Read}},
	{"trx", "TRX", dotnet.TRXSniffer, format.Reader{XML: dotnet.ReadTRX}},
	{"nunit", "NUnit", dotnet.NUnitSniffer, format.Reader{XML: dotnet.ReadNUnit}},
	{"xunit", "xUnit.net", dotnet.XUnitSniffer, format.Reader{XML: dotnet.ReadXUnit}},
	{"testng", "TestNG", testng.Sniffer, format.Reader{XML: testng.Read}},
	{"robot", "Robot Framework", robot.Sniffer, format.Reader{XML: robot.Read}},
	{"cucumber-messages", "Cucumber", cucumber.MessagesSniffer, format.Reader{Lines: cucumber.ReadMessages}},
	{"cucumber", "", cucumber.JSONSniffer, format.Reader{JSON: cucumber.ReadJSON}},
	{"allure", "Allure results", allure.Sniffer, format.Reader{JSON: allure.Read}},
	{"ctest", "CTest's Test.xml", ctest.Sniffer, format.Reader{XML: ctest.Read}},
	{"libtest", "the output of cargo test", libtest.Sniffer, format.Reader{Lines: libtest.Read}},
	{"jest", jsonOf + "Jest, Vitest", javascript.JestSniffer, format.Reader{JSON: javascript.ReadJest}},
	{"mocha", jsonOf + "Mocha", javascript.MochaSniffer, format.Reader{JSON: javascript.ReadMocha}},
	{"mochawesome", jsonOf + "Mochawesome", javascript.MochawesomeSniffer, format.Reader{JSON: javascript.ReadMochawesome}},
	{"dart", jsonOf + "Dart", dart.Sniffer, format.Reader{Lines: dart.Read}},
	{"rspec", jsonOf + "RSpec", rspec.Sniffer, format.Reader{JSON: rspec.Read}},
	{"playwright", jsonOf + "Playwright", javascript.PlaywrightSniffer, format.Reader{JSON: javascript.ReadPlaywright}},
	{"harness", jsonOf + "its own harness", harness.Sniffer, format.Reader{JSON: harness.Read}},
	{"repro", "", harness.ReproSniffer, format.Reader{JSON: harness.ReadRepro}},
}

// Formats returns the names of the formats that [Read] knows.
func Formats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	slices.Sort(names)
	return names
}

// findFormat returns the first format that accepts is true of, or nil.
func findFormat(accepts func(f *sniffed) bool) *sniffed {
	for i := range allSniffed {
		if accepts(&allSniffed[i]) {
			return &allSniffed[i]
		}
	}
	return nil
}

// describeFormats tells the owner of an unknown file what asrun reads.
func describeFormats() string {
	var titles, tools []string
	for _, f := range formats {
		if tool, ok := strings.CutPrefix(f.title, jsonOf); ok {
			tools = append(tools, tool)
		} else if f.title != "" {
			titles = append(titles, f.title)
		}
	}
	last := len(tools) - 1
	return fmt.Sprintf("asrun reads %s, and %s%s and %s", strings.Join(titles, ", "), jsonOf, strings.Join(tools[:last], ", "), tools[last])
}

// documentStart finds where a JSON or XML report may begin in other text.
var documentStart = sync.OnceValue(func() *regexp.Regexp {
	tags := []string{`\?xml`}
	for _, f := range allSniffed {
		for _, tag := range f.sniffer.Tags {
			tags = append(tags, regexp.QuoteMeta(tag))
		}
	}
	return regexp.MustCompile(`\{\s*("|$)|<(` + strings.Join(tags, "|") + `)(\s|>|/>|$)`)
})
