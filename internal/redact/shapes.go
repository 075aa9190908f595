package redact

import (
	"encoding/base64"
	"strings"
)

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "0123456789"
)

// A class is a set of bytes.
type class [256]bool

func classOf(members string) *class {
	var c class
	for i := range len(members) {
		c[members[i]] = true
	}
	return &c
}

// end returns where the run of members that starts at from ends.
func (c *class) end(text string, from int) int {
	for from < len(text) && c[text[from]] {
		from++
	}
	return from
}

var (
	alphanumeric = classOf(lower + upper + digits)
	urlSafe      = classOf(lower + upper + digits + "_-")
	blank        = classOf(" \t\r\n")
	base64Class  = classOf(lower + upper + digits + "+/=")
)

// shapes returns the rules for secrets that can be told by their form.
func shapes() []rule {
	rules := []rule{{"://", matchURLPassword}, {"PRIVATE KEY", matchPrivateKey}, {"eyJ", matchJWT}}
	dotted := classOf(lower + upper + digits + "_-.")
	for _, family := range []struct {
		prefixes string
		body     *class
		shortest int
	}{
		{"ghp_ gho_ ghu_ ghs_ ghr_ npm_ hf_ gsk_ dop_v1_ shpat_ vcp_", alphanumeric, 30},
		{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", alphanumeric, 16},
		{"github_pat_ glpat- glrt- sk-ant- sk-proj- dckr_pat_ GOCSPX- xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", urlSafe, 20},
		{"AIza pypi-AgE AGE-SECRET-KEY-1", urlSafe, 35},
		{"sk-", alphanumeric, 32},
		{"ya29. hvs.", urlSafe, 40},
		{"SG.", dotted, 66},
		{"AKIA ASIA", classOf(upper + digits), 16},
	} {
		for prefix := range strings.FieldsSeq(family.prefixes) {
			rules = append(rules, rule{prefix, token(len(prefix), family.body, family.shortest)})
		}
	}
	header := classOf(lower + upper + digits + "_-.~+/=")
	for _, prefix := range []string{"Bearer ", "bearer ", "ization: Basic ", "hooks.slack.com/services/"} {
		rules = append(rules, rule{prefix, after(len(prefix), header)})
	}
	return rules
}

func token(prefix int, body *class, shortest int) func([]span, string, int) []span {
	return func(found []span, text string, at int) []span {
		if !startsWord(text, at) {
			return found
		}
		if end := body.end(text, at+prefix); end-at-prefix >= shortest {
			return append(found, span{from: at, to: end})
		}
		return found
	}
}

// startsWord lets a token follow a percent escape, as in "token%3Dghp_…".
func startsWord(text string, at int) bool {
	return at == 0 || !alphanumeric[text[at-1]] || at >= 3 && text[at-3] == '%'
}

// after matches what follows a label, unless it could be a word of a sentence.
func after(label int, body *class) func([]span, string, int) []span {
	return func(found []span, text string, at int) []span {
		from := at + label
		end := body.end(text, from)
		if value := text[from:end]; len(value) >= 20 && strings.ContainsAny(value, digits+"=") {
			return append(found, span{from: from, to: end})
		}
		return found
	}
}

func matchJWT(found []span, text string, at int) []span {
	if at > 0 && urlSafe[text[at-1]] && (at < 3 || text[at-3] != '%') {
		return found
	}
	header := urlSafe.end(text, at)
	if !strings.HasPrefix(text[header:], ".eyJ") {
		return found
	}
	claims := urlSafe.end(text, header+1)
	if !strings.HasPrefix(text[claims:], ".") {
		return found
	}
	return append(found, span{from: at, to: urlSafe.end(text, claims+1)})
}

func matchURLPassword(found []span, text string, at int) []span {
	from := at + len("://")
	authority := text[from:min(len(text), from+1024)]
	if end := strings.IndexAny(authority, "/?# \t\r\n\"<>\\"); end >= 0 {
		authority = authority[:end]
	}
	colon, last := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || last <= colon+1 {
		return found
	}
	// A source line or an already masked URL has only a stand-in there.
	password := authority[colon+1 : last]
	if password == Mark || strings.Trim(password, "*") == "" || strings.HasPrefix(password, "${") || password[0] == '{' || password == "%s" {
		return found
	}
	return append(found, span{from: from + colon + 1, to: from + last})
}

// keyReach is how far past its first line a private key is looked for.
const keyReach = 16 << 10

// keyGap is how far past its base64 a key that has no last line is looked for.
const keyGap = 300

// matchPrivateKey takes the base64 lines between a key's first and last line.
// It leaves what a tool put around each, such as an event or a diff's signs.
func matchPrivateKey(found []span, text string, at int) []span {
	before := text[max(0, at-40):at]
	begin := strings.LastIndex(before, "-----BEGIN ")
	dashes := strings.Index(text[at:min(len(text), at+30)], "-----")
	if begin < 0 || dashes < 0 || strings.Contains(before[begin+5:], "-") {
		return found
	}
	from := at + dashes + len("-----")
	body, _, ended := strings.Cut(text[from:min(len(text), from+keyReach)], "-----END ")
	if next, _, ok := strings.Cut(body, "-----BEGIN "); ok {
		body, ended = next, false
	}
	first, last := len(found), 0
	for i := 0; i < len(body) && (ended || i-last < keyGap); i++ {
		end := base64Class.end(body, i)
		endsLine := ended && (end == len(body) || body[end] == '\n' || body[end] == '\r' || body[end] == ' ' && end == len(body)-1)
		if end-i >= 40 || end-i >= 4 && endsLine && (i == 0 || body[i-1] != '\\') {
			if len(found) > first && strings.TrimSpace(body[last:i]) == "" {
				found[len(found)-1].to = from + end
			} else if i == 0 || body[i-1] != '\\' {
				found = append(found, span{from: from + i, to: from + end, further: len(found) > first})
			}
			last = end
		}
		i = end
	}
	return found
}

// matchBase64 takes a whole JSON string of base64 if a secret is inside.
// Playwright and Cucumber hold attachments and some output that way.
func (f *finder) matchBase64(found []span, text string, at int) []span {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(text[at+strings.IndexByte(text[at:], ':')+1:], " "), `"`)
	from := len(text) - len(rest)
	end := base64Class.end(text, from)
	if !ok || end-from < 8 {
		return found
	}
	plain, err := base64.StdEncoding.DecodeString(text[from : from+(end-from)/4*4])
	if err != nil || len(f.find(string(plain), f.patterns, 1)) == 0 {
		return found
	}
	return append(found, span{from: from, to: end, kind: certain})
}
