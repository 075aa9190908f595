package text

import (
	"path"
	"strings"

	"github.com/asrun-dev/asrun/internal/view"
	"github.com/asrun-dev/asrun/internal/words"
)

// A language is as much of a grammar as colouring needs. Lexers that run on
// backtracking patterns give up by the clock, which would make pages differ
// from one build to the next; this scanner takes linear time.
type language struct {
	names    string
	comment  string
	block    bool // it has /* */ comments
	quotes   string
	keywords string
}

var languages = []language{
	{"js javascript cjs mjs jsx ts typescript tsx", "//", true, "\"'`", "as async await break case catch class const continue default delete do else enum export extends false finally for from function if import in instanceof interface let new null of return static super switch this throw true try type typeof undefined var void while yield"},
	{"py python", "#", false, `"'`, "False None True and as assert async await break class continue def del elif else except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield"},
	{"go golang", "//", true, "\"'`", "break case chan const continue default defer else false for func go goto if import interface map nil package range return select struct switch true type var"},
	{"sh bash shell zsh console", "#", false, `"'`, "case do done elif else esac exit export fi for function if in local return then until while"},
	{"rs rust", "//", true, `"`, "as async await break const continue else enum false fn for if impl in let loop match mod move mut pub ref return self static struct trait true type unsafe use where while"},
	{"c h cc cpp c++ java kt kotlin cs csharp swift php", "//", true, `"'`, "bool boolean break case catch char class const continue default do double else enum extends false final float for fun func function if import int interface let long namespace new null override package private protected public return static struct switch this throw throws true try typedef using val var void while"},
	{"rb ruby", "#", false, `"'`, "begin case class def do else elsif end ensure false if module nil raise require rescue return self true unless until when while yield"},
	{"sql", "--", true, `"'`, "AND AS BY CREATE DELETE FROM GROUP IN INSERT INTO IS JOIN LEFT LIMIT NOT NULL ON OR ORDER SELECT SET TABLE UPDATE VALUES WHERE and as by create delete from group in insert into is join left limit not null on or order select set table update values where"},
	{"json jsonc", "//", true, `"`, "false null true"},
	{"yaml yml toml", "#", false, `"'`, "false null true"},
	{"css", "", true, `"'`, "important"},
}

func listed(list, word string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }

// Highlight colours code in the language with the given name or file name.
// Code in any other language stays plain.
func Highlight(name, code string) []view.Span {
	if name = strings.ToLower(name); path.Ext(name) != "" {
		name = path.Ext(name)[1:]
	}
	var spans []view.Span
	if name == "diff" || name == "patch" {
		for line := range strings.Lines(code) {
			spans = appendShown(spans, line, map[byte]string{'+': "green", '-': "red", '@': "grey"}[line[0]], hidden)
		}
		return spans
	}
	for _, l := range languages {
		if !listed(l.names, name) {
			continue
		}
		plainFrom := 0
		for at := 0; at < len(code); {
			n, class := l.token(code[at:], at == 0 || code[at-1] <= ' ', at > 0 && wordRune(rune(code[at-1])))
			if class != "" {
				spans = appendShown(appendShown(spans, code[plainFrom:at], "", hidden), code[at:at+n], class, hidden)
				plainFrom = at + n
			}
			at += n
		}
		return appendShown(spans, code[plainFrom:], "", hidden)
	}
	return Plain(code)
}

// token returns the length and the class of the token that code starts with.
func (l language) token(code string, afterSpace, afterWord bool) (int, string) {
	through := func(from int, end string) int {
		if i := strings.Index(code[from:], end); i >= 0 {
			return from + i + len(end)
		}
		return len(code)
	}
	switch word := len(code) - len(strings.TrimLeftFunc(code, wordRune)); {
	case l.comment != "" && strings.HasPrefix(code, l.comment) && (afterSpace || l.comment != "#"):
		return through(0, "\n"), "grey italic"
	case l.block && strings.HasPrefix(code, "/*"):
		return through(2, "*/"), "grey italic"
	case strings.HasPrefix(code, `"""`):
		return through(3, `"""`), "cyan"
	case strings.IndexByte(l.quotes, code[0]) >= 0 && (code[0] != '\'' || !afterWord):
		return quotedLength(code), "cyan"
	case word == 0:
		return 1, ""
	case code[0] <= '9':
		return word, "blue"
	case listed(l.keywords, code[:word]):
		return word, "magenta"
	default:
		return word, ""
	}
}

func quotedLength(code string) int {
	for i := 1; i < len(code); i++ {
		switch {
		case code[i] == code[0]:
			return i + 1
		case code[i] == '\n' && code[0] != '`':
			return i
		case code[i] == '\\':
			i++
		}
	}
	return len(code)
}

// Listing returns the lines of a file within room. Where before is another
// version of the file, it returns their difference.
func Listing(name, before, code string, room int) (lines []view.CodeLine) {
	const lineCost = 45
	split := func(code string) ([]string, [][]view.Span) {
		code = strings.TrimSuffix(strings.ReplaceAll(code, "\r\n", "\n"), "\n")
		return strings.Split(code, "\n"), splitLines(Highlight(name, code))
	}
	full := false
	add := func(sign byte, rows ...[]view.Span) {
		for _, row := range rows {
			if full {
				return
			}
			if row, _ = Fit(row, 1000); room < 0 {
				sign, row, full = 0, []view.Span{gap("the rest is left out of this page")}, true
			}
			lines, room = append(lines, view.CodeLine{Sign: sign, Spans: row}), room-lineCost-Cost(row)
		}
	}
	b, rowsB := split(code)
	if before == "" || before == code {
		add(0, rowsB...)
		return lines
	}
	a, rowsA := split(before)
	for _, h := range hunks(a, b) {
		switch {
		case h.skipped > 0:
			add(0, []view.Span{gap(words.Plural(h.skipped, "equal line"))})
		case h.same:
			add(0, rowsB[h.ReplStart:h.ReplEnd]...)
		default:
			add('-', rowsA[h.Start:h.End]...)
			add('+', rowsB[h.ReplStart:h.ReplEnd]...)
		}
	}
	return lines
}

// Change is [Listing] for two texts that differ, of which one may be empty: then every line has a sign.
func Change(name, before, after string, room int) []view.CodeLine {
	if before != "" && after != "" {
		return Listing(name, before, after, room)
	}
	sign := byte('+')
	if after == "" {
		sign = '-'
	}
	lines := Listing(name, "", before+after, room)
	for i, line := range lines {
		if len(line.Spans) != 1 || line.Spans[0].Class != gap("").Class {
			lines[i].Sign = sign
		}
	}
	return lines
}
