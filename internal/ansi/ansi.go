// Package ansi reads the escape sequences that programs print for a terminal.
package ansi

import "strings"

const (
	// Escape begins every sequence.
	Escape = "\x1b"
	// CSI begins a control sequence, such as a colour code or a move of the cursor.
	CSI = Escape + "["

	colourParams = "0123456789;:"
)

// A Sequence is one escape sequence.
type Sequence struct {
	// Len is its length in bytes.
	Len int
	// Params and Final are set for a control sequence. In "\x1b[1;31m" they
	// are "1;31" and 'm'.
	Params string
	Final  byte
}

// IsColour reports whether the sequence only sets the colour or style of text.
func (s Sequence) IsColour() bool { return s.Final == 'm' && consistsOf(s.Params, colourParams) }

// Parse reads the sequence that text begins with: a control sequence, an
// operating system command such as a hyperlink, or the reset of the character
// set. It reports false for any other text, and for a sequence without its end.
func Parse(text string) (Sequence, bool) {
	switch {
	case strings.HasPrefix(text, CSI):
		return parseControl(text, len(CSI))
	case strings.HasPrefix(text, Escape+"]"):
		return parseCommand(text, len(Escape+"]"))
	case strings.HasPrefix(text, Escape+"(B"):
		return Sequence{Len: len(Escape + "(B")}, true
	}
	return Sequence{}, false
}

// parseControl reads a control sequence whose parameters begin at text[start].
func parseControl(text string, start int) (Sequence, bool) {
	end := start
	for end < len(text) && text[end] >= ' ' && text[end] <= '?' {
		end++
	}
	if end == len(text) || text[end] < '@' || text[end] > '~' {
		return Sequence{}, false
	}
	return Sequence{Len: end + 1, Params: text[start:end], Final: text[end]}, true
}

// parseCommand reads an operating system command whose content begins at
// text[start]. It must end on its line, or a stray one would hide all later output.
func parseCommand(text string, start int) (Sequence, bool) {
	const bell, terminator = "\a", Escape + `\`
	length := strings.IndexAny(text[start:], bell+Escape+"\n")
	if length < 0 {
		return Sequence{}, false
	}
	for _, ending := range [...]string{bell, terminator} {
		if strings.HasPrefix(text[start+length:], ending) {
			return Sequence{Len: start + length + len(ending)}, true
		}
	}
	return Sequence{}, false
}

// StripColour returns text without its colour codes.
func StripColour(text string) string { return strip(text, CSI, Sequence.IsColour) }

// StripFormatting returns text without its colour codes, and without the
// sequences that move the cursor, erase text or switch modes. It also finds
// colour codes in the spellings that tools use in XML, which forbids ESC.
func StripFormatting(text string) string {
	text = strip(text, CSI, endsIn("mABCDEFGHJKhl"))
	for _, spelling := range [...]string{"#x1B[", "\uFFFD[", "&#27;["} {
		text = strip(text, spelling, endsIn("m"))
	}
	return text
}

func endsIn(finals string) func(Sequence) bool {
	return func(s Sequence) bool {
		return strings.IndexByte(finals, s.Final) >= 0 && consistsOf(s.Params, colourParams+"?")
	}
}

// strip removes the control sequences that begin with start and that drop accepts.
func strip(text, start string, drop func(Sequence) bool) string {
	at := strings.Index(text, start)
	if at < 0 {
		return text
	}
	var kept strings.Builder
	kept.Grow(len(text))
	for ; at >= 0; at = strings.Index(text, start) {
		if sequence, ok := parseControl(text[at:], len(start)); ok && drop(sequence) {
			kept.WriteString(text[:at])
			text = text[at+sequence.Len:]
		} else {
			kept.WriteString(text[:at+len(start)])
			text = text[at+len(start):]
		}
	}
	kept.WriteString(text)
	return kept.String()
}

// UnfinishedColour returns the length of the start of a colour code that text
// ends with, or 0. A stream holds those bytes back until the rest arrives.
func UnfinishedColour(text string) int {
	at := strings.LastIndex(text, Escape)
	if at < 0 {
		return 0
	}
	params, isControl := strings.CutPrefix(text[at:], CSI)
	if text[at:] == Escape || isControl && consistsOf(params, colourParams) {
		return len(text) - at
	}
	return 0
}

func consistsOf(text, chars string) bool { return strings.TrimLeft(text, chars) == "" }
