package words

import "testing"

func TestList(t *testing.T) {
	for most, want := range map[int]string{2: "a, b and 1 more", 3: "a, b, c"} {
		if got := List([]string{"a", "b", "c"}, most); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWords(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Count(0), "0"}, {Count(999), "999"}, {Count(1234567), "1,234,567"}, {Count(-123456), "-123,456"},
		{Plural(0, "run"), "0 runs"}, {Plural(1, "entry"), "1 entry"}, {Plural(1200, "entry"), "1,200 entries"}, {Plural(2, "key"), "2 keys"},
		{PlainPlural(1, "run"), "1 run"}, {PlainPlural(int64(1200), "entry"), "1200 entries"},
		{Size(1), "1 byte"}, {Size(1023), "1,023 bytes"}, {Size(1536), "1.5 KiB"}, {Size(512 << 20), "512 MiB"}, {Size(1 << 41), "2048 GiB"},
		{Duration(-1), "0 ms"}, {Duration(0.2), "< 1 ms"}, {Duration(999.4), "999 ms"}, {Duration(999.5), "1 s"}, {Duration(1240), "1.2 s"},
		{Duration(59_950), "1 min 0 s"}, {Duration(3_660_000), "1 h 1 min"}, {Duration(1e300), "277777 h 46 min"},
		{PreciseDuration(0.25), "0.25 ms"}, {PreciseDuration(61.4), "61 ms"}, {PreciseDuration(123_456), "2m3.46s"},
		{Capital(""), ""}, {Capital("no run"), "No run"}, {Capital("élan"), "élan"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
