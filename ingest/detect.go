package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/internal/sniff"
)

const (
	// sniffBytes is how much of a line is looked at in one step.
	sniffBytes = 4 << 10
	// lookaheadBytes bounds what is held while a file's format is not yet known.
	lookaheadBytes = 64 << 20
)

// A search looks through a file for reports. Tools print before and after
// theirs, and people join several in one file, so it goes on to the end.
type search struct {
	*report
	// chatter is what was passed by since the last report.
	chatter []byte
	// begun is set by the first text that is not blank.
	begun bool
	// other says what the file is, if it begins as a whole document of another kind.
	other string
	// broken says why the file's first document could not be read.
	broken error
}

// NamedAsReport reports whether a file's name ends as reports' do. Such a file
// is refused, and not passed over, if it is empty or malformed.
func NamedAsReport(name string) bool {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return slices.Contains([]string{".xml", ".json", ".jsonl", ".ndjson", ".tap", ".trx"}, extension)
}

// IsReport reports whether a file begins as a report does. Only one that is
// [NamedAsReport] may have other text first, since source code can quote a report.
func IsReport(input Input) bool {
	file, err := input.Open()
	if err != nil {
		return false
	}
	defer file.Close()
	content, err := sniff.Unpack(file)
	if err != nil {
		return false
	}
	rep := &report{input: input, all: &runs{opts: Options{}.withDefaults()}, text: newText(asUTF8(io.LimitReader(content, 1<<20), content.Head)), sniffing: true}
	s := &search{report: rep}
	for err == nil && len(rep.text.peek(1)) > 0 && (!s.begun || NamedAsReport(input.Name) && s.other == "") {
		err = s.step()
	}
	return errors.Is(err, errFound) && (NamedAsReport(input.Name) || len(bytes.TrimSpace(s.chatter)) == 0)
}

func (rep *report) read() error {
	s := &search{report: rep}
	for len(rep.text.peek(1)) > 0 {
		if err := s.step(); err != nil {
			return err
		}
	}
	if rep.format == "" {
		return s.nothingFound()
	}
	if len(rep.runs) == 0 {
		rep.merged()
	}
	return s.keepChatter()
}

var documentStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\s*("|$)|<(\?xml|testsuites?|TestRun|test-run|test-results|assemblies)(\s|>|/>|$)`)
})

// step reads a report, or passes by some of what is none.
func (s *search) step() error {
	line := s.text.peek(sniffBytes)
	end := bytes.IndexByte(line, '\n')
	if end >= 0 {
		line = line[:end+1]
	}
	content := bytes.TrimLeft(line, " \t\r\n\x00\uFEFF")
	first := !s.begun && len(content) > 0
	s.begun = s.begun || first
	at, size := len(line)-len(content), len(line)
	// Tests can print what looks like TAP, so naming another format rules it out.
	if want := s.all.opts.Format; s.format == "" && (want == "" || want == "tap") && startsTAP(content) {
		return s.readLines("tap", readTAP)
	}
	if !first || !slices.Contains([]byte("<[{"), content[0]) {
		at = -1
		if bytes.ContainsAny(line, "{<") {
			if m := documentStart().FindIndex(line); m != nil {
				at = m[0]
			}
		}
	}
	if at < 0 {
		if end < 0 && size == sniffBytes {
			size -= 64 // a document may begin across the edge
		}
		s.pass(size)
		return nil
	}
	isXML := line[at] == '<'
	s.pass(at)
	if isXML {
		return s.xmlDocument(first)
	}
	return s.jsonDocument(first)
}

func (s *search) pass(n int) {
	if len(s.chatter) < lookaheadBytes {
		s.chatter = append(s.chatter, s.text.peek(n)...)
	}
	s.text.pos += n
}

// readLines gives the whole file to a format of lines, which has its own use
// for what came first.
func (s *search) readLines(format string, read func(*report) error) error {
	if len(s.chatter) >= lookaheadBytes {
		return errTooLate
	}
	if err := s.begin(format); err != nil {
		return err
	}
	s.text.unread(s.chatter)
	s.chatter = nil
	return read(s.report)
}

var errTooLate = errors.New("more than 64 MiB come before what tells its format: have the tool write its report to a file of its own")

func (s *search) keepChatter() error {
	printed := string(bytes.Trim(s.chatter, " \t\r\n\x00\x1a\uFEFF"))
	if s.chatter = nil; printed == "" {
		return nil
	}
	return s.runs[len(s.runs)-1].output(printedBy(nil, printed+"\n", ""))
}

// nothingFound tells a file that is something else from one that should have
// been a report. Only the first may be passed over.
func (s *search) nothingFound() error {
	const next = "asrun reads JUnit XML, go test -json, TAP, CTRF, TRX, NUnit, xUnit.net, and the JSON of Jest, Vitest, Mocha, Playwright and its own harness"
	namedAsReport := NamedAsReport(s.input.Name)
	switch {
	case s.other != "":
		return fmt.Errorf("%w, but %s; %s", errNoReport, s.other, next)
	case s.broken != nil && (namedAsReport || errors.Is(s.broken, errTruncated)):
		return s.broken
	case !s.begun && namedAsReport:
		return errors.New("it is empty: check that the tests ran to their end")
	case !s.begun:
		return fmt.Errorf("%w: it is empty", errNoReport)
	case namedAsReport:
		return fmt.Errorf("it holds no test report; %s", next)
	}
	return fmt.Errorf("%w; %s", errNoReport, next)
}
