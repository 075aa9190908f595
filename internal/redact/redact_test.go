package redact

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func redactor(t testing.TB, environ []string, patterns ...string) *Redactor {
	t.Helper()
	f, err := New(environ, patterns)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func streamed(t testing.TB, f *Redactor, text string, step int) (string, int) {
	t.Helper()
	var out strings.Builder
	w := f.finder.newWriter(&out, f.finder.loose)
	for ; text != ""; text = text[min(step, len(text)):] {
		if _, err := w.Write([]byte(text[:min(step, len(text))])); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String(), w.count
}

func TestWhichVariablesAreSecret(t *testing.T) {
	for variable, want := range map[string]bool{
		"GITHUB_TOKEN=abc123": true, "PGPASSWORD=opensesame": true, "npm_config_authToken=x1y2z3w4": true, "AWS_SECRET_ACCESS_KEY=/K7x/Zq+9aB": true,
		"STRIPE_KEY=k-123456": true, "SLACK_WEBHOOK_URL=https://chat.test/T1/B2": true, "SECRET_KEY_BASE=0a1b2c3d": true, "MYSQL_PWD=a1b2c3d4": true,
		"DB_PASSWORD=postgres": false, "USE_AUTH=true": false, "MAX_TOKEN=4096": false, "API_TOKEN=test": false, "API_TOKEN=": false, "API_TOKEN=********": false,
		"PWD=/work/app": false, "SSH_AUTH_SOCK=agent.1234": false, "GIT_AUTHOR_NAME=build-bot": false, "TOKEN_FILE=token.txt": false,
		"ASRUN_KEY=/home/me/asrun.key": false, "ASRUN_KEY=env://SIGNING": false, "PUBLIC_KEY=abc12345": false, "KEYBOARD=de-latin1": false, "COMPASS=north-7": false,
	} {
		_, value, _ := strings.Cut(variable, "=")
		if _, n := redactor(t, []string{variable}).Text("a " + value + " b"); (n == 1) != want {
			t.Errorf("%s: %d replaced", variable, n)
		}
	}
}

func TestSpellingsOfAValue(t *testing.T) {
	const secret = `p"é&<\n/😀+9`
	f := redactor(t, []string{"A_SECRET=" + secret, "DATABASE_URL=postgres://app:in-url-42@db/x", "B_SECRET=first line of a long secret\nand the second line of it"})
	for _, text := range []string{
		secret, `p\"\u00e9\u0026\u003c\\n\/\ud83d\ude00\u002B9`, `p&quot;&#233;&amp;&#x3C;\n/😀+9`, `p\&#34;é&amp;&lt;\\n/😀+9`,
		`p\\\"é&<\\\\n/😀+9`, "p%22%C3%A9%26%3C%5Cn%2F%F0%9F%98%80%2B9", "in-url-42", "and the second line of it",
	} {
		if got, n := f.Text(`\t&lt;` + text + `\n.`); got != `\t&lt;[redacted]\n.` || n != 1 {
			t.Errorf("%s gave %s, %d", text, got, n)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		if _, n := f.Text(base64.StdEncoding.EncodeToString([]byte(user + secret))); n != 1 {
			t.Errorf("not found in base64 after %q", user)
		}
	}
}

func TestShapes(t *testing.T) {
	body := strings.Repeat("Ab3", 14)
	f := redactor(t, nil)
	for text, want := range map[string]string{
		"x=ghp_" + body + ",y":             "x=[redacted],y",
		`\nsk-ant-api03-` + body + `\n`:    `\n[redacted]\n`,
		"AKIA" + strings.Repeat("Q7", 8):   "[redacted]",
		"eyJhbGc.eyJzdWI.c2ln end":         "[redacted] end",
		"Authorization: Bearer " + body:    "Authorization: Bearer [redacted]",
		"redis://:p@ss@host:1/0":           "redis://:[redacted]@host:1/0",
		`"https:\/\/me:pw@host"`:           `"https:\/\/me:[redacted]@host"`,
		"task-" + body + " disk_test_size": "", "Bearer authentication-is-required": "", "http://host:8080/a@b": "", "ssh://git@host:22": "",
		"https://me:${PASSWORD}@host": "", "https://me:[redacted]@host": "", "-----BEGIN PUBLIC KEY-----\n" + body + "\n-----END PUBLIC KEY-----": "",
	} {
		if got, n := f.Text(text); want == "" && (n != 0 || got != text) || want != "" && (n != 1 || got != want) {
			t.Errorf("%s gave %s, %d", text, got, n)
		}
	}
}

func TestPrivateKeys(t *testing.T) {
	line := strings.Repeat("Qx7+", 16)
	lines := []string{"-----BEGIN EC " + "PRIVATE KEY-----", line, line, "Qx7+Qx==", "-----END EC PRIVATE KEY-----"}
	f := redactor(t, nil)
	for name, text := range map[string]string{
		"plain":    strings.Join(lines, "\n"),
		"JSON":     strconv.Quote(strings.Join(lines, "\r\n")),
		"one line": strings.Join(lines, " "),
		"diff":     "+ " + strings.Join(lines, "\n+ "),
		"events":   strings.Join(lines, `\n"}`+"\n"+`{"Time":"","Action":"output","Output":"`),
		"cut off":  strings.Join(lines[:3], "\n"),
	} {
		got, n := f.Text(text + "\nafter")
		if strings.Contains(got, "Qx") || n != 1 || !strings.HasSuffix(got, "\nafter") || strings.Count(got, "Action") != strings.Count(text, "Action") {
			t.Errorf("%s gave %q, %d", name, got, n)
		}
	}
}

func TestPatterns(t *testing.T) {
	f := redactor(t, nil, `acct-\d+`, `^pin \d+$`, `z*`)
	if got, n := f.Text("acct-12 and a pin 3"); got != "[redacted] and a pin 3" || n != 1 {
		t.Errorf("got %s, %d", got, n)
	}
	if got, _ := streamed(t, f, `{"a":"pin 34","b":"acct\u002d5"}`, 5); got != `{"a":"[redacted]","b":"[redacted]"}` {
		t.Errorf("a stream gave %s", got)
	}
	if _, err := New(nil, []string{"("}); err == nil {
		t.Error("a malformed pattern was accepted")
	}
}

func TestAStreamGivesWhatTheWholeTextDoes(t *testing.T) {
	f := redactor(t, []string{`A_TOKEN=fig"tree-42`})
	pieces := []string{`fig"tree-42`, `fig\"tree-42`, "fig&quot;tree-42", "https://a:b@c", `\\`, " ", "\n", "fig"}
	random := rand.New(rand.NewPCG(2, 3))
	var text strings.Builder
	for text.Len() < 2500<<10 {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	want, count := f.Text(text.String())
	for _, step := range []int{1009, 300_007} {
		if got, n := streamed(t, f, text.String(), step); got != want || n != count || strings.Contains(got, "tree") {
			t.Errorf("in steps of %d: %d replaced, want %d", step, n, count)
		}
	}
}

func FuzzText(f *testing.F) {
	const secret = "fig-tree-42"
	find := redactor(f, []string{"A_TOKEN=" + secret}, `n\d+`)
	f.Add(`\u001b[1m&amp;#x41;]]><![CDATA[`, "\\")
	f.Add("-----BEGIN "+"PRIVATE KEY-----\nabcd\n", `-----END "body":"bjEyMzQ1" a://b:c@d`)
	f.Fuzz(func(t *testing.T, before, after string) {
		if got, _ := find.Text(before + secret + after); strings.Contains(got, secret) {
			t.Errorf("got %q", got)
		}
	})
}

func TestAValueIsFoundHoweverItIsPercentEncoded(t *testing.T) {
	f := redactor(t, []string{`A_SECRET=k/9+x (é)!"~`})
	for name, text := range map[string]string{
		"quote":              "k/9%2Bx%20%28%C3%A9%29%21%22~",
		"encodeURIComponent": "k%2F9%2Bx%20(%C3%A9)!%22~",
		"URLSearchParams":    "k%2F9%2Bx+%28%C3%A9%29%21%22%7E",
		"lower case":         "k%2f9%2bx%20%28%c3%a9%29%21%22~",
		"twice":              "k/9%252Bx%2520%2528%25C3%25A9%2529%2521%2522~",
		"in JSON":            `k\/9%2Bx%20%28%C3%A9%29%21%22~`,
		"of JSON":            "k%2F9%2Bx%20(%C3%A9)!%5C%22~",
	} {
		if got, n := f.Text("5% of /a%20b?q=" + text + "&r=%2F %"); got != "5% of /a%20b?q=[redacted]&r=%2F %" || n != 1 {
			t.Errorf("%s gave %s, %d", name, got, n)
		}
	}
	if got, _ := f.Text(`https:\/\/me:p%2Fw@host`); got != `https:\/\/me:[redacted]@host` {
		t.Errorf("an escaped password gave %s", got)
	}
}

func TestAValueIsFoundInWrappedBase64(t *testing.T) {
	const secret = "fig?tree>42~and?a>long~tail-that-fills-more-than-one-line-of-base64-by-itself"
	f := redactor(t, []string{"A_TOKEN=" + secret})
	for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for _, joint := range []string{"\n", "\r\n", `\n`, "&#10;", "\n    ", "\nlog: ", `\n"}` + "\n" + `{"Time":"","Action":"output","Output":"`} {
			for lead := range 60 {
				var lines []string
				for line := range slices.Chunk([]byte(alphabet.EncodeToString([]byte(strings.Repeat(".", lead)+secret))), 76) {
					lines = append(lines, string(line))
				}
				text := strings.Join(lines, joint)
				got, n := f.Text(text)
				left := strings.NewReplacer(joint, "", Mark, "", "Li4u", "").Replace(got)
				if n != 1 || len(left) > 8 || strings.Count(got, "Action") != strings.Count(text, "Action") {
					t.Fatalf("%q gave %q, %d", text, got, n)
				}
			}
		}
	}
	if got, n := f.Text(base64.StdEncoding.EncodeToString([]byte(secret[:12])) + "\nother"); n != 0 {
		t.Errorf("a mere likeness gave %q", got)
	}
}

func TestLinesAndFieldsOfAValue(t *testing.T) {
	f := redactor(t, []string{
		"A_SECRET=plum-7-a\r\nclusters:\ntrue\n  db_password = 'pear-8-b'\n",
		`B_CREDENTIALS={"type":"service_account","clientId":"shop-web","on":"enabled","pin":12345678901,"url":"db://a:kiwi-3-e@b",
		"more":[{"value":"lime\u002d9-c"}],"secret_id":"0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d","pem":"date-1-d\ndate-2-d"}`,
		`SETTINGS={"value":"sloe-5-f"}`,
	})
	for text, want := range map[string]int{
		"plum-7-a": 1, "pear-8-b": 1, "lime-9-c": 1, "12345678901": 1, "kiwi-3-e": 1, "date-2-d": 1, "0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d": 1,
		"clusters:": 0, "true": 0, "service_account": 0, "shop-web": 0, "enabled": 0, "sloe-5-f": 0,
	} {
		if _, n := f.Text("a " + text + " b"); n != want {
			t.Errorf("%s: %d replaced", text, n)
		}
	}
}

func TestAllowedTexts(t *testing.T) {
	line := strings.Repeat("Qx7+", 16)
	keyStart := "-----BEGIN " + "PRIVATE KEY-----\n+ " + line
	long := "ghp_" + strings.Repeat("A", 30) + "fig42tree" + strings.Repeat("B", 400)
	f, err := New([]string{"A_TOKEN=fig42tree"}, []string{`acct-\d+`},
		"https://me:pass@example.com/?a&b", "acct-00", "https://me:fig42tree@example.com", keyStart, long)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{
		"see https://me:pass@example.com/?a&b.": 0, "https://me:pass@example.com/?a&amp;b": 0, `https:\/\/me:pass@example.com\/?a\u0026b`: 0,
		"https%3A%2F%2Fme%3Apass%40example.com%2F%3Fa%26b": 0, "acct-00": 0,
		"https://me:pass@example.org/?a&b": 1, "acct-001": 1, "acct-00 acct-12": 1,
		"https://me:fig42tree@example.com": 1, long: 1, keyStart + "\n+ " + strings.ToLower(line): 1,
	} {
		got, n := f.Text(text)
		if n != want || strings.Contains(got, "fig42tree") || (got == text) != (want == 0) {
			t.Errorf("%s gave %s, %d", text, got, n)
		}
		if stream, _ := streamed(t, f, text, 7); stream != got {
			t.Errorf("%s as a stream gave %s", text, stream)
		}
	}
	if _, err := New(nil, nil, ""); err == nil {
		t.Error("an empty allowance was accepted")
	}
}
