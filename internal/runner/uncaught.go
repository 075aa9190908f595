package runner

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// uncaught reads, from a script's stderr, the type and message of the error that
// ended it, and whether that came from loading the code. It returns "" for none.
func uncaught(runtime, stderr string) (thrown string, loading bool) {
	lines := strings.Split(strings.ReplaceAll(strings.TrimRight(stderr, "\r\n"), "\r\n", "\n"), "\n")
	if runtime == RuntimePython {
		return uncaughtInPython(lines)
	}
	return uncaughtInNode(lines)
}

// loadError returns the error with which an interpreter refused its script, or "".
func loadError(program, stderr string) string {
	program = strings.TrimRight(program, "0123456789.")
	if program == RuntimeNode || program == RuntimePython {
		if thrown, loading := uncaught(program, stderr); loading {
			return thrown
		}
	}
	if program == "sh" || program == "bash" || program == "dash" {
		return strings.TrimSpace(shellSyntaxError().FindString(stderr))
	}
	return ""
}

// shellSyntaxError matches dash's, bash's and BusyBox's, and not an error in arithmetic.
var shellSyntaxError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^.+: (line )?\d+: (Syntax error: |syntax error(: unexpected| near unexpected|: unterminated)|unexpected EOF while).*$`)
})

// Python ends with indented frames, and then the error.
func uncaughtInPython(lines []string) (string, bool) {
	frame := lastIndex(lines, func(line string) bool { return strings.HasPrefix(line, `  File "`) })
	if frame < 0 {
		return "", false
	}
	rest := lines[frame:]
	for len(rest) > 0 && strings.HasPrefix(rest[0], "  ") {
		rest = rest[1:]
	}
	thrown := strings.Join(rest, "\n")
	kind, _, _ := strings.Cut(thrown, ":")
	// ast.parse and eval raise SyntaxError too, but about text that is no file.
	if strings.HasPrefix(lines[frame], `  File "<`) && !strings.HasPrefix(lines[frame], `  File "<frozen`) {
		return thrown, false
	}
	return thrown, slices.Contains([]string{"SyntaxError", "IndentationError", "TabError", "ImportError", "ModuleNotFoundError"}, kind)
}

// Node prints the line of source, a line of carets, the error, its frames, and
// last its own version.
func uncaughtInNode(lines []string) (string, bool) {
	carets := lastIndex(lines, func(line string) bool { return strings.Contains(line, "^") && strings.Trim(line, " \t^") == "" })
	if !strings.HasPrefix(lines[len(lines)-1], "Node.js v") {
		return "", false
	}
	if carets < 0 { // a syntax error at the end of the input has no carets
		carets = lastIndex(lines, func(line string) bool { return strings.HasPrefix(line, "SyntaxError: ") }) - 1
	}
	if carets < 0 {
		return "", false
	}
	rest := lines[carets+1:]
	end := slices.IndexFunc(rest, func(line string) bool {
		return strings.HasPrefix(line, "    at ") || strings.HasPrefix(line, "(Use `node") || strings.HasPrefix(line, "Node.js v")
	})
	thrown := strings.TrimSpace(strings.Join(rest[:end], "\n"))
	// JSON.parse and eval throw SyntaxError too, but not from within the loader.
	fromLoader := strings.Contains(rest[end], "node:internal/")
	missing := strings.Contains(strings.Join(rest, "\n"), "MODULE_NOT_FOUND")
	return thrown, missing || fromLoader && strings.HasPrefix(thrown, "SyntaxError")
}

func lastIndex(lines []string, match func(string) bool) int {
	for i, line := range slices.Backward(lines) {
		if match(line) {
			return i
		}
	}
	return -1
}
