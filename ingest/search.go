package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/format/libtest"
	"github.com/asrun-dev/asrun/ingest/internal/scan"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/internal/sniff"
)

// sniffBytes is how much of a line is looked at in one step.
const sniffBytes = 4 << 10

var (
	// errNoReport marks a file that is whole, and plainly something else.
	errNoReport = errors.New("not a test report")
	errTooLate  = errors.New("more than 64 MiB come before what tells its format: have the tool write its report to a file of its own")
)

// A search looks through a file for reports. Tools print before and after
// theirs, and people join several in one file, so it goes on to the end.
type search struct {
	*format.Report
	name string
	// wanted, if set, is the only format that is accepted. found is that of the last report.
	wanted, found string
	// sniffing ends the search as soon as the format is known.
	sniffing bool
	// chatter is what was passed by since the last report.
	chatter []byte
	// begun is set by the first text that is not blank.
	begun bool
	// other says what the file is, if it begins as a whole document of another kind.
	other string
	// broken says why the file's first document could not be read.
	broken error
	// linesBefore and linesAfter are set by a format of lines that was ruled out,
	// before a report and after one.
	linesBefore, linesAfter bool
	// unread is the kind without a reader that came before the first report.
	unread *unreadKind
	// hinted is the format that the file has if no other is found.
	hinted *sniffed
}

func newSearch(name string, findings *sink.File, text *scan.Text) *search {
	s := &search{name: name}
	s.Report = &format.Report{File: findings, Text: text, StartsReport: s.startsOther}
	return s
}

// startsOther is the StartsReport of a [format.Report].
func (s *search) startsOther(line string) bool {
	line = strings.TrimLeft(line, "\uFEFF")
	following := func() []byte { return s.Text.Peek(sniffBytes) }
	if f := findFormat(func(f *sniffed) bool {
		begins := func(start string) bool { return strings.HasPrefix(line, start) }
		return f.name != s.found && (slices.ContainsFunc(f.sniffer.Starts, begins) || f.sniffer.AcceptsLine([]byte(line), following))
	}); f != nil || line == "" || !strings.Contains("<[{", line[:1]) {
		return f != nil
	}
	lookahead := 512
	if len(strings.TrimSpace(line)) == 1 {
		lookahead = 64 << 10 // indented JSON
	}
	ahead := io.MultiReader(strings.NewReader(line+"\n"), bytes.NewReader(s.Text.Peek(lookahead)))
	trial := newSearch(s.name, s.File, scan.NewText(ahead, nil))
	trial.sniffing = true
	return errors.Is(trial.step(), format.ErrStop) && trial.found != s.found
}

// NamedAsReport reports whether a file's name ends as reports' do. Such a file
// is refused, and not passed over, if it is empty or malformed.
func NamedAsReport(name string) bool {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return slices.Contains([]string{".xml", ".json", ".jsonl", ".ndjson", ".tap", ".trx"}, extension)
}

// IsReport reports whether a file begins as a report does. Only one that is
// [NamedAsReport] may have other text first, since source code can quote a report.
// The output of cargo test has no fixed beginning, so a log may have it anywhere.
func IsReport(input Input) bool { return beginsAsReport(input) || isCargoLog(input) }

func isCargoLog(input Input) (is bool) {
	if extension := path.Ext(strings.TrimSuffix(strings.ToLower(input.Name), ".gz")); slices.Contains([]string{".txt", ".log", ".out"}, extension) {
		_ = withContent(input, func(content sniff.Content) error { // what cannot be opened is no report
			is = libtest.InLog(scan.NewText(io.LimitReader(content, scan.LookaheadBytes), content.Head))
			return nil
		})
	}
	return is
}

func beginsAsReport(input Input) bool {
	named := NamedAsReport(input.Name)
	found, afterText := findReport(input, 1<<20, func(s *search) bool { return !s.begun || named && s.other == "" })
	return found && (named || !afterText)
}

// HoldsReport reports whether a report begins anywhere in a text, such as a command's stdout.
func HoldsReport(input Input) bool {
	found, _ := findReport(input, math.MaxInt64, func(s *search) bool {
		s.chatter = s.chatter[:0]
		return true
	})
	return found
}

// findReport looks for the start of a report in a file's first bytes, for as long as goOn says.
func findReport(input Input, most int64, goOn func(*search) bool) (found, afterText bool) {
	err := withContent(input, func(content sniff.Content) (err error) {
		findings := sink.New(Options{}.forSink()).NewFile(input.Name, nil)
		s := newSearch(input.Name, findings, scan.NewText(io.LimitReader(content, most), content.Head))
		s.sniffing = true
		for err == nil && len(s.Text.Peek(1)) > 0 && goOn(s) {
			err = s.step()
		}
		afterText = len(bytes.TrimSpace(s.chatter)) > 0
		return err
	})
	return errors.Is(err, format.ErrStop), afterText
}

// readAll reads every report in the file.
func (s *search) readAll() error {
	for len(s.Text.Peek(1)) > 0 {
		if err := s.step(); err != nil {
			return err
		}
	}
	if s.found == "" && s.hinted != nil {
		if err := s.readLines(s.hinted); err != nil {
			return err
		}
	}
	if s.found == "" {
		return s.nothingFound()
	}
	if len(s.Runs()) == 0 {
		s.Merged()
	}
	s.noteUnread()
	return s.keepChatter()
}

// begin notes the format that the file turned out to have.
func (s *search) begin(f *sniffed) error {
	if s.sniffing {
		s.found = f.name
		return format.ErrStop
	}
	if f.name == "" {
		return s.beginUnread(f.unread)
	}
	if s.wanted != "" && s.wanted != f.name {
		return fmt.Errorf("its format is %s, not %s: leave out --format, or name the right one", f.name, s.wanted)
	}
	s.found = f.name
	return nil
}

// beginUnread notes a kind without a reader. The search goes on, so that nothing hides behind it.
func (s *search) beginUnread(kind *unreadKind) error {
	s.unread = cmp.Or(s.unread, kind)
	if s.found != "" || s.unread.title != kind.title {
		return fmt.Errorf("it joins reports of several kinds, and asrun does not read %s: give each a file of its own", kind.title)
	}
	return nil
}

// formatOfLine returns the format of lines that begins with line, or nil. Tests
// can print what looks like TAP, so finding or naming another format rules these
// out, and the search only notes that they were there.
func (s *search) formatOfLine(line, following []byte) *sniffed {
	ahead := func() []byte { return following }
	f := findFormat(func(f *sniffed) bool { return f.sniffer.AcceptsLine(line, ahead) })
	switch {
	case f == nil:
		s.hinted = cmp.Or(s.hinted, findFormat(func(f *sniffed) bool { return f.sniffer.Hint != nil && f.sniffer.Hint(line) }))
	case s.found != "":
		s.linesAfter = true
	case s.wanted != "" && s.wanted != f.name:
		s.linesBefore = true
	default:
		return f
	}
	return nil
}

// noteUnread records what looked like a report beside the one that was read.
func (s *search) noteUnread() {
	if s.linesBefore || s.unread != nil && s.wanted != "" {
		s.WarnRuns("what looks like a report in another format comes before its %s report, and was not read", s.found)
	}
	for _, r := range s.Runs() {
		if s.linesAfter || s.unread != nil && s.wanted == "" {
			r.Problem("a report in another format is in the file of the %s report, and was not read: give each report a file of its own", s.found)
		}
	}
}

// step reads a report, or passes by some of what is none.
func (s *search) step() error {
	peeked := s.Text.Peek(sniffBytes)
	line := peeked
	end := bytes.IndexByte(line, '\n')
	if end >= 0 {
		line = line[:end+1]
	}
	content := bytes.TrimLeft(line, " \t\r\n\x00\uFEFF")
	first := !s.begun && len(content) > 0
	s.begun = s.begun || first
	at, size := len(line)-len(content), len(line)
	if f := s.formatOfLine(content, peeked[size:]); f != nil {
		return s.readLines(f)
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

// pass skips n bytes that belong to no report.
func (s *search) pass(n int) {
	if len(s.chatter) < scan.LookaheadBytes {
		s.chatter = append(s.chatter, s.Text.Peek(n)...)
	}
	s.Text.Skip(n)
}

// readLines gives the whole file to a format of lines, which has its own use
// for what came first.
func (s *search) readLines(f *sniffed) error {
	if len(s.chatter) >= scan.LookaheadBytes {
		return errTooLate
	}
	if err := s.begin(f); err != nil {
		return err
	}
	s.Text.Unread(s.chatter)
	s.chatter = nil
	return f.reader.Lines(s.Report)
}

func (s *search) keepChatter() error {
	printed := string(bytes.Trim(s.chatter, " \t\r\n\x00\x1a\uFEFF"))
	s.chatter = nil
	if printed == "" {
		return nil
	}
	runs := s.Runs()
	return runs[len(runs)-1].Output(format.SuiteOutput(nil, printed+"\n", ""))
}

// nothingFound tells a file that is something else from one that should have
// been a report. Only the first may be passed over.
func (s *search) nothingFound() error {
	next := describeFormats()
	namedAsReport := NamedAsReport(s.name)
	switch {
	case s.unread != nil:
		return s.unread
	case s.other != "":
		return fmt.Errorf("%w, but %s; %s", errNoReport, s.other, next)
	case s.broken != nil && (namedAsReport || errors.Is(s.broken, format.ErrTruncated)):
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
