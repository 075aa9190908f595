package ingest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/asrun-dev/asrun/ingest/internal/format"
	"github.com/asrun-dev/asrun/ingest/internal/scan"
	"github.com/asrun-dev/asrun/ingest/internal/sink"
	"github.com/asrun-dev/asrun/internal/sniff"
)

// An unreadKind is a kind of XML test report that is recognised and has no reader.
// As an error, it refuses a file of that kind.
type unreadKind struct {
	title string
	// instead is the way to get JUnit XML from the tool.
	instead string
	// failure is a pattern that such a report matches if a test in it failed.
	failure string
	sniffer format.Sniffer
}

func (k *unreadKind) Error() string {
	return fmt.Sprintf("it is %s, which asrun does not read: %s, and give asrun that JUnit XML in its place", k.title, k.instead)
}

// unreadKinds are sniffed before [formats]. A kind that gets a reader moves there.
var unreadKinds = []*unreadKind{
	{"CppUnit's XML", "convert it with an XSLT, such as that of Jenkins's xUnit plugin", `<FailedTest\s`, childIs("TestRun", "FailedTests", "SuccessfulTests", "Statistics")},
	{"Boost.Test's XML", "run the tests with --logger=JUNIT,all,junit.xml", `<(Error|FatalError|Exception)\b|result="(failed|aborted|timed)`, rootIs("TestLog", "TestResult")},
	{"Allure 1's XML", "turn on the test framework's JUnit reporter", `status="(failed|broken)"`, format.Sniffer{
		Child: childIs("test-suite", "name", "title", "test-cases").Child, Tags: []string{"ns2:test-suite", "ns0:test-suite"},
	}},
}

func rootIs(names ...string) format.Sniffer {
	return format.Sniffer{Root: func(root *format.Element) bool { return slices.Contains(names, root.Name) }, Tags: names}
}

func childIs(root string, names ...string) format.Sniffer {
	return format.Sniffer{Child: func(parent, child string) bool { return parent == root && slices.Contains(names, child) }, Tags: []string{root}}
}

// An unreadFile is an input that holds a report of an unread kind, and nothing that was read.
type unreadFile struct {
	Input
	kind *unreadKind
}

// checkTwins refuses the first of the files whose kind does not just repeat the
// reports that were read. Many tools write their own format beside JUnit.
// A kind repeats them if it names the tests of one, and
// shows a failure only where they do.
func checkTwins(ctx context.Context, files []unreadFile, all *sink.Runs, limit int64) error {
	for _, kind := range unreadKinds {
		ofKind := slices.DeleteFunc(slices.Clone(files), func(f unreadFile) bool { return f.kind != kind })
		if len(ofKind) == 0 {
			continue
		}
		failure, named := regexp.MustCompile(kind.failure), sampledWords(all.Samples())
		for _, file := range ofKind {
			text, err := textOf(ctx, file.Input, limit)
			if err == nil && !all.HasFailure() && failure.Match(text) {
				err = kind
			}
			if err != nil {
				return fmt.Errorf("%s: %w", file.Name, err)
			}
			for word := range bytes.FieldsFuncSeq(text, isNoLetter) {
				if _, wanted := named[string(word)]; wanted {
					named[string(word)] = true
				}
			}
		}
		if !slices.ContainsFunc(all.Samples(), func(names []string) bool { return mostAreNamed(names, named) }) {
			return fmt.Errorf("%s: %w", ofKind[0].Name, kind)
		}
	}
	return nil
}

// isNoLetter splits names into words, since each format joins and escapes them in its own way.
func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }

func sampledWords(samples [][]string) map[string]bool {
	words := map[string]bool{}
	for _, name := range slices.Concat(samples...) {
		for word := range strings.FieldsFuncSeq(name, isNoLetter) {
			words[word] = false
		}
	}
	return words
}

func mostAreNamed(names []string, named map[string]bool) bool {
	found := 0
	for _, name := range names {
		words := strings.FieldsFunc(name, isNoLetter)
		if len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !named[word] }) {
			found++
		}
	}
	return found > 0 && 2*found >= len(names)
}

// textOf returns the whole of a file as UTF-8.
func textOf(ctx context.Context, input Input, limit int64) ([]byte, error) {
	var text []byte
	err := withContent(input, func(content sniff.Content) error {
		bounded := scan.NewBoundedReader(ctx, content, limit)
		text, _ = io.ReadAll(scan.NewText(bounded, content.Head)) // bounded has the cause
		return bounded.Err()
	})
	return text, err
}
