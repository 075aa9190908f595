package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/charmap"
)

// credentials returns the values in environ that are secrets: those of
// credential-like variables, and the password of any URL.
func credentials(environ []string) []string {
	var secrets []string
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		value = strings.TrimSpace(value)
		secrets = append(secrets, urlPassword(value))
		if credentialLike(name) {
			secrets = append(secrets, withParts(value)...)
		}
	}
	return slices.DeleteFunc(secrets, ordinary)
}

func urlPassword(value string) string {
	u, err := url.Parse(value)
	if err != nil {
		return ""
	}
	password, _ := u.User.Password()
	return password
}

// distinctive is the length from which a part of a secret is hidden whatever it seems to be.
const distinctive = 24

// withParts returns a secret, and the lines and fields of it that a program may print alone.
func withParts(secret string) []string {
	if secret = strings.TrimSpace(secret); isLocation(secret) {
		return nil
	}
	parts := []string{secret, urlPassword(secret)}
	var tree any
	decoder := json.NewDecoder(strings.NewReader(secret))
	decoder.UseNumber()
	isJSON := strings.IndexAny(secret, `{["`) == 0 && json.Valid([]byte(secret)) && decoder.Decode(&tree) == nil
	if isJSON {
		parts = append(parts, fields("", tree)...)
	}
	if !strings.Contains(secret, "\n") {
		return parts
	}
	// Tools indent, prefix and re-end the lines that they print.
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		onlyStructure := isJSON || strings.HasSuffix(line, ":")
		if strings.HasPrefix(line, "-----") || onlyStructure && len(line) < distinctive {
			continue
		}
		parts = append(parts, line, urlPassword(line))
		if i := strings.IndexAny(line, "=:"); i > 0 && !isJSON && credentialLike(line[:i]) {
			parts = append(parts, withParts(strings.Trim(line[i+1:], " \t\"'"))...)
		}
	}
	return parts
}

// fields returns the secrets in a JSON value, which is that of the field name.
func fields(name string, value any) (secrets []string) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			secrets = append(secrets, fields(name, field)...)
		}
	case []any:
		for _, item := range value {
			secrets = append(secrets, fields(name, item)...)
		}
	case json.Number:
		return fields(name, value.String())
	case string:
		if len(value) < distinctive && among(lastWord(name), about+" REGION VERSION") {
			return []string{urlPassword(value)}
		}
		return withParts(value)
	}
	return secrets
}

// lastWord returns ID for client_id, clientId and CLIENT_ID.
func lastWord(name string) string {
	stem := strings.TrimRight(name, lower)
	return strings.ToUpper(name[len(strings.TrimRight(stem, upper)):])
}

// A name that ends in one of these words says where a secret is, or what kind, and is not one.
const about = "FILE PATH DIR SOCK URL URI HOST ENDPOINT DOMAIN NAME USER USERNAME EMAIL ID TYPE MODE METHOD PROVIDER HELPER STORE PREFIX"

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func credentialLike(name string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 || name == "PWD" || strings.HasPrefix(name, "GIT_CONFIG_KEY") {
		return false
	}
	if slices.Contains(words, "WEBHOOK") {
		return true
	}
	if among(words[len(words)-1], about) {
		return false
	}
	if slices.Contains(words, "KEY") && !slices.ContainsFunc(words, func(w string) bool { return among(w, "PUBLIC PUB CACHE SORT PRIMARY PARTITION PROJECT") }) {
		return true
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return among(word, "PASS PWD PW PAT AUTH AUTHORIZATION BEARER JWT COOKIE CREDS DSN KEYS") ||
			slices.ContainsFunc(strings.Fields("TOKEN SECRET SECRETS PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS APIKEY ACCESSKEY SECRETKEY PRIVATEKEY SSHPASS"),
				func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

// isLocation tells a path from a random key that happens to begin with a slash.
func isLocation(value string) bool {
	first, _, found := strings.Cut(value, "/")
	if found && among(first, ". .. ~ env:") || len(value) > 3 && value[1:3] == `:\` {
		return true
	}
	top, _, nested := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	return found && first == "" && nested && len(top) >= 3 && strings.Trim(top[1:], lower) == ""
}

// ordinary reports whether honest output is likely to hold the value by
// chance. Replacing "true" or "postgres" would ruin a report and hide nothing.
func ordinary(value string) bool {
	const common = `password postgres postgresql changeme localhost 127.0.0.1 disabled required optional undefined
		development production testing default example database anonymous placeholder username administrator
		rabbitmq minioadmin keychain external internal`
	switch {
	case strings.Trim(value, digits+".") == "":
		return len(value) < 10
	case strings.Trim(value, lower+upper) == "":
		return len(value) < 8 || among(strings.ToLower(value), common)
	default:
		return len(value) < 6 || strings.Trim(value, value[:1]) == ""
	}
}

// spellings returns each secret in every form, other than base64, in which it is looked for.
func spellings(secrets []string) []string {
	var all []string
	for _, secret := range secrets {
		all = append(all, secret, url.QueryEscape(secret), url.PathEscape(secret))
		// This is what is left of a form's field once its percent escapes are undone.
		all = append(all, strings.ReplaceAll(secret, " ", "+"))
		if latin, err := charmap.Windows1252.NewEncoder().String(secret); err == nil {
			all = append(all, latin)
		}
		all = append(all, wideSpellings(secret)...)
		// Undoing a report's escapes also undoes what looks like one in the secret.
		if plain, _ := unescape(secret); len(plain) >= 4 {
			all = append(all, plain)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// base64Spellings returns the base64 that each secret gives, in both alphabets.
func base64Spellings(secrets []string) []string {
	var all []string
	for _, secret := range secrets {
		// Inside longer base64, such as a Basic header, a secret can start at
		// any of three places in a group.
		for skip := range 3 {
			if whole := secret[skip:]; len(whole) >= 9 {
				groups := []byte(whole[:len(whole)/3*3])
				all = append(all, base64.StdEncoding.EncodeToString(groups), base64.URLEncoding.EncodeToString(groups))
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// wrapped matches base64 that may be broken into lines. It leaves what a tool
// put between two lines, such as an event or a log's prefix.
func wrapped(encoded string) func([]span, string, int) []span {
	return func(found []span, text string, at int) []span {
		found, _, _ = followWrapped(found, encoded, text, at)
		return found
	}
}

// longestGap is how much may stand between two lines of base64.
const longestGap = 512

// followWrapped appends the parts of encoded if it is whole in text, and says where it stopped.
func followWrapped(found []span, encoded, text string, at int) (_ []span, stop int, whole bool) {
	const probe = 16
	first, from := len(found), at
	for rest := encoded; ; {
		for rest != "" && at < len(text) && text[at] == rest[0] {
			rest, at = rest[1:], at+1
		}
		if rest == "" {
			return append(found, span{from, at, len(found) > first, certain}), at, true
		}
		after := text[at:min(len(text), at+longestGap)]
		if after == "" || !blank[after[0]] {
			return found[:first], at, false
		}
		gap := strings.Index(after, rest[:min(len(rest), probe)])
		if gap < 0 {
			return found[:first], at, false
		}
		if blank.end(after, 0) < gap {
			found, from = append(found, span{from, at, len(found) > first, certain}), at+gap
		}
		at += gap
	}
}
