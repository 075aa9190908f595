package proof

import (
	"cmp"
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/asrun-dev/asrun/evidence"
)

// missing has the ways in which Python, JavaScript, Ruby and Perl say that a name does not exist, and in which
// they and Go say so of a file. Each captures the name, or the file's without its folder and extension.
var missing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`cannot import name '(\w+)'`, `No module named '(?:\w+\.)*(\w+)'`, `NameError: name '(\w+)'`, `has no attribute '(\w+)'`,
		`does not have the attribute '(\w+)'`, `unexpected keyword argument '(\w+)'`, `(\w+)\(\) takes [\w ]+ positional argument`,
		`(?m)AttributeError: (\w+)$`, `False = hasattr\(.*, '(\w+)'\)`,
		`([\w$]+)\)? is not (?:a function|a constructor|defined)`, `provide an export named '([\w$]+)'`,
		`(?:Cannot find module|Failed to (?:load url|resolve import)) ['"]?(?:\S*/)?([\w$-]+)`, `[Pp]roperty ["\x60]([\w$]+)["\x60] (?:is not defined|does not exist)`,
		`undefined (?:local variable or )?method ['\x60](\w+)`, `uninitialized constant (?:\w+::)*(\w+)`,
		`Undefined subroutine &(?:\w+::)*(\w+)`, `Can't locate object method "(\w+)"`,
		`(?i:no such file or directory)(?::|, \w+) '(?:[^']*/)?\.?([\w$-]+)`, `(?:open|stat) (?:\S*/)?\.?([\w$-]+)[^\s/]*: no such file or directory`,
	}, "|"))
})

var javaScript = []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}

// MissingNames returns the names that a failure says do not exist. In JavaScript a missing export is just
// undefined, and fails in any way, so there the place in the test's file stands for a name too, as FILE:LINE.
func MissingNames(a *evidence.Assertion) (names []string) {
	if a.Status != evidence.StatusFailed {
		return nil
	}
	if _, rest, ok := strings.Cut(a.Error, a.File+":"); ok && slices.Contains(javaScript, path.Ext(a.File)) {
		if line := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]; line != "" {
			names = append(names, a.File+":"+line)
		}
	}
	// A test that expects one error may have the other only as its actual value.
	for line := range strings.Lines(a.Error + "\n" + string(a.Actual)) {
		// A missing attribute of None is a bug of its own, and no missing name.
		if strings.Contains(line, "'NoneType' object") {
			continue
		}
		for _, match := range missing().FindAllStringSubmatch(line, -1) {
			names = append(names, cmp.Or(match[1:]...))
		}
	}
	return names
}

// Additions gathers the names that a change may have added to the code. It errs towards yes,
// since a missing name that is taken for a bug proves a fix that is none.
type Additions struct {
	// gain is how much more often the changed files have each word.
	gain map[string]int
	// declared holds the words that a new line has other than in the call of a method.
	declared map[string]bool
	// unnamed is set once a new line takes in all the names of another module.
	unnamed bool
	// exported holds the names that a JavaScript file did not export before.
	exported map[string]bool
}

var (
	methodCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.[\w$]+\(`) })
	wildcard   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`import\s+\*\s*(?:#|$)|export\s*\*\s*from|\.\.\.require\(|Object\.assign\((?:module\.)?exports\b`)
	})
	export = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`export\s+(?:const|let|var|enum|class|(?:async\s+)?function)\s+([\w$]+)|exports\.([\w$]+)\s*=|(?:export|exports\s*=)\s*\{([^}]*)\}`)
	})
)

func exportsOf(text []byte) map[string]bool {
	names := map[string]bool{}
	for _, match := range export().FindAllStringSubmatch(string(text), -1) {
		for name := range Words(cmp.Or(match[1:]...)) {
			names[name] = true
		}
	}
	return names
}

// Add takes in a changed file of code. Its text is nil on a side that lacks it.
func (a *Additions) Add(file string, before, after []byte) {
	if a.gain == nil {
		a.gain, a.declared, a.exported = map[string]int{}, map[string]bool{}, map[string]bool{}
	}
	had := exportsOf(before)
	for name := range exportsOf(after) {
		a.exported[name] = a.exported[name] || !had[name]
	}
	lines := func(text []byte) []string {
		if text == nil {
			return nil
		}
		return append(strings.Split(string(text), "\n"), file)
	}
	old := map[string]bool{}
	for _, line := range lines(before) {
		old[line] = true
		for word := range Words(line) {
			a.gain[word]--
		}
	}
	for _, line := range lines(after) {
		for word := range Words(line) {
			a.gain[word]++
		}
		if old[line] {
			continue
		}
		a.unnamed = a.unnamed || wildcard().MatchString(line)
		for word := range Words(methodCall().ReplaceAllString(line, " ")) {
			a.declared[word] = true
		}
	}
}

// Has reports whether the change may have added a word. One that it only exports, or moves to another file, is added too.
func (a *Additions) Has(word string) bool { return a.unnamed || a.gain[word] > 0 || a.declared[word] }

// AreUsedAt reports whether a name from [MissingNames] is a place in this test file whose line has a new export.
func (a *Additions) AreUsedAt(name, file, text string) bool {
	number, ok := strings.CutPrefix(name, file+":")
	if !ok {
		return false
	}
	n, _ := strconv.Atoi(number)
	lines := strings.Split(text, "\n")
	return n > 0 && n <= len(lines) && slices.ContainsFunc(slices.Collect(Words(lines[n-1])), func(word string) bool { return a.exported[word] })
}

// Words yields what may be names in a text.
func Words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '$' })
}
