// Package words writes counts, plurals, sizes, durations and commit ids for people to read.
//
// Pages use it, so a change to what [ShortCommit], [Count], [Plural], [List], [Size] or
// [Duration] returns needs a new site.Version.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// ExitCodeOnly goes with the result of every run that has no report.
const ExitCodeOnly = "exit code only"

// ShortCommit abbreviates an id as git does.
func ShortCommit(id string) string { return id[:min(len(id), 7)] }

// Count writes a number with commas between thousands: "1,200".
func Count(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Plural writes a [Count] and a regular noun: "1 run", "1,200 entries".
func Plural(n int, noun string) string { return Count(n) + " " + inflect(noun, n == 1) }

// PlainPlural is [Plural] without commas, for terminal output that a script may read: "1200 runs".
func PlainPlural[N int | int64](n N, noun string) string {
	return fmt.Sprintf("%d %s", n, inflect(noun, n == 1))
}

func inflect(noun string, singular bool) string {
	switch {
	case singular:
		return noun
	case strings.HasSuffix(noun, "ry"):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}

// List writes up to most names with commas between, and counts the others: "a, b and 3 more".
func List(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), Count(len(names)-most))
}

// Size writes a number of bytes in binary units, up to GiB: "12 bytes", "1.5 KiB".
func Size(n int64) string {
	if n < 1024 {
		return Plural(int(n), "byte")
	}
	amount, units := float64(n)/1024, []string{"KiB", "MiB", "GiB"}
	for ; amount >= 1024 && len(units) > 1; units = units[1:] {
		amount /= 1024
	}
	return oneDecimal(amount) + " " + units[0]
}

// LongestMs is the longest time that [Duration] writes. A record from elsewhere may hold any number.
const LongestMs = 1e12

// Duration writes milliseconds, rounded for a page: "< 1 ms", "1.2 s", "2 min 3 s".
func Duration(ms float64) string {
	ms = min(max(ms, 0), LongestMs)
	switch {
	case ms > 0 && ms < 1:
		return "< 1 ms"
	case ms < 999.5:
		return strconv.Itoa(int(ms+0.5)) + " ms"
	case ms < 59_950:
		return oneDecimal(ms/1000) + " s"
	}
	seconds := int64(ms+500) / 1000
	if seconds < 3600 {
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
}

// PreciseDuration writes milliseconds with more digits, for the terminal: "0.25 ms", "1.23s", "2m3.46s".
func PreciseDuration(ms float64) string {
	switch {
	case ms < 10:
		return fmt.Sprintf("%.2g ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return time.Duration(ms * float64(time.Millisecond)).Round(10 * time.Millisecond).String()
}

// Capital puts the first letter of a sentence in upper case, if it is an ASCII letter.
func Capital(sentence string) string {
	if sentence != "" && sentence[0] >= 'a' && sentence[0] <= 'z' {
		return string(sentence[0]-'a'+'A') + sentence[1:]
	}
	return sentence
}

func oneDecimal(x float64) string {
	return strings.TrimSuffix(strconv.FormatFloat(x, 'f', 1, 64), ".0")
}

// Shell returns a command as a POSIX shell would need it typed.
func Shell(command ...string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@%+=:,./_-", r)
	}
	typed := make([]string, len(command))
	for i, word := range command {
		if typed[i] = word; word == "" || strings.ContainsFunc(word, special) {
			typed[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(typed, " ")
}

// CodeSpan returns a line of text as Markdown, between more backticks than it holds in a row.
func CodeSpan(text string) string {
	if text == "" {
		text = `""`
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	// Some parsers take no longer fence for a code span.
	if len(fence) > 16 {
		return "`" + strings.ReplaceAll(text, "`", `\x60`) + "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
