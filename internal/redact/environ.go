package redact

import (
	"encoding/base64"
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
		if u, err := url.Parse(value); err == nil && u.User != nil {
			password, _ := u.User.Password()
			secrets = append(secrets, password)
		}
		if !credentialLike(name) || isLocation(value) {
			continue
		}
		secrets = append(secrets, value)
		// Tools indent, prefix and re-end the lines that they print.
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= 24 && !strings.HasPrefix(line, "-----") {
				secrets = append(secrets, line)
			}
		}
	}
	return slices.DeleteFunc(secrets, ordinary)
}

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
	// Such a variable says where a secret is, or what kind, and is not one.
	const about = "FILE PATH DIR SOCK URL URI HOST ENDPOINT DOMAIN NAME USER USERNAME EMAIL ID TYPE MODE METHOD PROVIDER HELPER STORE PREFIX"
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

// spellings returns each secret in every form in which it is looked for.
func spellings(secrets []string) []string {
	var all []string
	for _, secret := range secrets {
		all = append(all, secret, url.QueryEscape(secret), url.PathEscape(secret))
		if latin, err := charmap.Windows1252.NewEncoder().String(secret); err == nil {
			all = append(all, latin)
		}
		all = append(all, wideSpellings(secret)...)
		// Undoing a report's escapes also undoes what looks like one in the secret.
		if plain, _ := unescape(secret); len(plain) >= 4 {
			all = append(all, plain)
		}
		// Inside longer base64, such as a Basic header, a secret can start at
		// any of three places in a group.
		for skip := range 3 {
			if whole := secret[skip:]; len(whole) >= 9 {
				all = append(all, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
