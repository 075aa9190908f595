package proof

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/asrun-dev/asrun/evidence"
)

// missing has the ways in which Python, JavaScript, Ruby and Perl say that a name does not exist. Each captures it.
var missing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`cannot import name '(\w+)'`, `No module named '(?:\w+\.)*(\w+)'`, `NameError: name '(\w+)'`, `has no attribute '(\w+)'`,
		`does not have the attribute '(\w+)'`, `unexpected keyword argument '(\w+)'`,
		`([\w$]+)\)? is not (?:a function|a constructor|defined)`, `provide an export named '([\w$]+)'`,
		`(?:Cannot find module|Failed to (?:load url|resolve import)) ['"]?(?:\S*/)?([\w$-]+)`, `[Pp]roperty ["\x60]([\w$]+)["\x60] (?:is not defined|does not exist)`,
		`undefined (?:local variable or )?method ['\x60](\w+)`, `uninitialized constant (?:\w+::)*(\w+)`,
		`Undefined subroutine &(?:\w+::)*(\w+)`, `Can't locate object method "(\w+)"`,
	}, "|"))
})

// MissingNames returns the names that a failure says do not exist.
func MissingNames(a *evidence.Assertion) (names []string) {
	for line := range strings.Lines(a.Error) {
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
