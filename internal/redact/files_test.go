package redact

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const fileSecret, roomy = "plum-7-orchard", 1 << 20

func gzipNamed(name, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Name = name
	_, _ = io.WriteString(w, text) // it writes to memory
	w.Close()
	return packed.String()
}

func gzipped(text string) string { return gzipNamed("", text) }

func zipped(text string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	entry, _ := w.Create("a.txt")
	_, _ = io.WriteString(entry, text+strings.Repeat(" ", 500)) // enough to be worth compressing
	w.Close()
	return packed.String()
}

func encoder(e encoding.Encoding) func(string) string {
	return func(text string) string {
		out, _ := e.NewEncoder().String(text)
		return out
	}
}

var (
	utf16LE      = encoder(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))
	wideEncoders = map[string]func(string) string{
		"UTF-16LE": utf16LE,
		"UTF-16BE": encoder(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"UTF-32LE": encoder(utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)),
		"UTF-32BE": encoder(utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)),
	}
)

func contentOf(t *testing.T, k Kept) string {
	t.Helper()
	content, err := k.Open()
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(content)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// keepers are the ways in which a whole file is kept.
var keepers = map[string]func(r *Redactor, file string) (Kept, error){
	"source":     func(r *Redactor, file string) (Kept, error) { return r.KeepSource([]byte(file), roomy) },
	"attachment": func(r *Redactor, file string) (Kept, error) { return r.KeepAttachment(strings.NewReader(file), roomy) },
}

func TestFilesAreRedactedInEveryEncoding(t *testing.T) {
	r := redactor(t, []string{"A_TOKEN=" + fileSecret}, `acct-\d{4}|\[\w+\]`)
	line := "a " + fileSecret + " acct-1234 ghp_" + strings.Repeat("x", 36) + "\n"
	const clean = "a [redacted] [redacted] [redacted]\n"
	forms := map[string]func(string) string{"UTF-8": func(s string) string { return s }}
	for name, wide := range wideEncoders {
		forms[name] = wide
		forms[name+" with a BOM"] = func(s string) string { return wide("\uFEFF" + s) }
		forms[name+" that begins in Japanese"] = func(s string) string { return wide("試験 " + s) }
		forms[name+" after UTF-8"] = func(s string) string { return "log:\n" + wide(s) }
	}
	forms["UTF-8 after UTF-16"] = func(s string) string { return utf16LE("\uFEFFlog:\n") + s + strings.Repeat(" ", len(s)%2) }
	for how, keep := range keepers {
		for name, form := range forms {
			for _, file := range []string{form(line), gzipped(form(line)), gzipped(gzipped(form(line)))} {
				kept, err := keep(r, file)
				if err != nil {
					t.Fatalf("%s in %s: %v", how, name, err)
				}
				if got := contentOf(t, kept); strings.TrimRight(got, " ") != strings.TrimRight(form(clean), " ") || kept.Redacted != 3 {
					t.Errorf("%s in %s: %d secrets, and %q", how, name, kept.Redacted, got)
				}
			}
		}
	}
}

func TestWideStreams(t *testing.T) {
	for _, secret := range []string{fileSecret, "plüm-7-orchard", "plum-пароль-orchard"} {
		r := redactor(t, []string{"A_TOKEN=" + secret})
		for name, wide := range wideEncoders {
			printed := wide("\uFEFFa " + secret + " b")
			for _, stream := range []string{printed, printed[:len(printed)-1], strings.ToValidUTF8(printed, "\uFFFD")} {
				if got, n := r.Stream(stream); n != 1 || !strings.Contains(got, wide("a [redacted] ")) {
					t.Errorf("%s in %s: %d secrets, and %q", secret, name, n, got)
				}
			}
		}
	}
}

func TestZeroBytesStillSeparate(t *testing.T) {
	token := "ghp_" + strings.Repeat("x", 36)
	if got, _ := redactor(t, nil).Text("A=" + token + "\x00B=1\x00\x00ghp_\x00" + strings.Repeat("y", 36)); got != "A=[redacted]\x00B=1\x00\x00ghp_\x00"+strings.Repeat("y", 36) {
		t.Errorf("%q", got)
	}
}

func TestGzipInAStreamIsReplaced(t *testing.T) {
	printed := fileSecret + "\n" + gzipped(fileSecret)
	for _, stream := range []string{printed, strings.ToValidUTF8(printed, "\uFFFD")} {
		if got, n := redactor(t, []string{"A_TOKEN=" + fileSecret}).Stream(stream); got != "[redacted]\n[redacted]" || n != 2 {
			t.Errorf("%d secrets, and %q", n, got)
		}
	}
}

func TestWhatCannotBeRedactedIsNotKept(t *testing.T) {
	r, whole := redactor(t, []string{"A_TOKEN=" + fileSecret}), gzipped(fileSecret)
	for how, keep := range keepers {
		for file, want := range map[string]string{
			whole[:5]:                                   "gzip is damaged",
			whole[:len(whole)-9]:                        "truncated",
			whole[:len(whole)-8] + "12345678":           "damaged",
			whole + fileSecret:                          "damaged",
			zipped(fileSecret):                          "holds a secret",
			zipped(utf16LE(fileSecret)):                 "holds a secret",
			zipped("a") + fileSecret:                    "holds a secret",
			gzipped(zipped(fileSecret)):                 "holds a secret",
			zipped("a")[:40]:                            "zip is damaged",
			zipped("\xfd7zXZ\x00"):                      "compressed with xz",
			"\x28\xb5\x2f\xfd":                          "compressed with zstd",
			gzipped(strings.Repeat("a", 2<<20)):         ErrTooLarge.Error(),
			zipped(zipped(zipped(zipped(zipped("a"))))): "more than 4 deep",
		} {
			if _, err := keep(r, file); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s %.40q: got %v, want %q", how, file, err, want)
			}
		}
	}
	if _, err := r.KeepAttachment(strings.NewReader(zipped(strings.Repeat("a", 2<<20))), roomy); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a zip that unpacks past the limit: %v", err)
	}
}

func TestSourceWithoutSecretsIsKeptByteForByte(t *testing.T) {
	r := redactor(t, []string{"A_TOKEN=" + fileSecret}, `^acct-\d+$`)
	for _, file := range []string{
		"", "x = 'acct-12'\r\n", "caf\xe9", "\xff\xfea\x00b", "\xff\xfe\x00\xd8a\x00", "a\x00b\x00\x00\xdc\xff", gzipped("a"), zipped("a"), "\x89PNG\r\n",
	} {
		if kept, err := r.KeepSource([]byte(file), roomy); err != nil || kept.Redacted != 0 || contentOf(t, kept) != file {
			t.Errorf("%q: got %+v, %v", file, kept, err)
		}
	}
	for _, file := range []string{gzipNamed(fileSecret, "a"), "\x89PNG\r\n" + fileSecret} {
		if kept, err := r.KeepSource([]byte(file), roomy); err != nil || kept.Redacted != 1 || strings.Contains(contentOf(t, kept), fileSecret) {
			t.Errorf("%q: got %+v, %v", file, kept, err)
		}
	}
}

func TestPicturesAndCleanZipsAreAttachedAsTheyAre(t *testing.T) {
	for _, file := range []string{"\x89PNG\r\n1234", zipped("a trace")} {
		if kept, err := redactor(t, nil, `\d{4}`).KeepAttachment(strings.NewReader(file), roomy); err != nil || contentOf(t, kept) != file {
			t.Errorf("%q: got %+v, %v", file, kept, err)
		}
	}
}

func TestAReportIsRedactedHoweverItBegins(t *testing.T) {
	for file, want := range map[string]string{"GIF89a " + fileSecret: "GIF89a [redacted]", zipped(fileSecret): Mark} {
		k := redactor(t, []string{"A_TOKEN=" + fileSecret}).NewKeeper([]byte(file))
		_, _ = io.WriteString(k, file) // it never fails
		if kept, err := k.Close(); err != nil || kept.Redacted != 1 || contentOf(t, kept) != want {
			t.Errorf("%q: got %+v, %v", file, kept, err)
		}
	}
}
