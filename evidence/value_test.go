package evidence

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func value(t *testing.T, text string) Value {
	t.Helper()
	v, err := ParseValue([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestValuesAreSpelledAsInJavaScript(t *testing.T) {
	for text, want := range map[string]Value{
		`1.10`: `1.1`, `-0.0`: `0`, `1E3`: `1000`, `1e21`: `1e+21`, `123e18`: `123000000000000000000`,
		`0.000001`: `0.000001`, `0.0000001`: `1e-7`, `-12.5e-9`: `-1.25e-8`, `1e400`: `1e+400`,
		`9007199254740993`:                `9007199254740993`,
		`1267650600228229401496703205376`: `1267650600228229401496703205376`,
		`0.10000000000000000001`:          `0.10000000000000000001`,
		` { "b" : 1, "a" : [ null ] } `:   `{"b":1,"a":[null]}`,
		`"\u003c\/\u00e9\u000a\u001B"`:    `"</é\n\u001b"`,
		`"\uD83D\uDE00 \uD800 \\u0041"`:   `"😀 \ud800 \\u0041"`,
		`"\u2028\u0022\u005c"`:            "\"\u2028\\\"\\\\\"",
	} {
		if got := value(t, text); got != want {
			t.Errorf("%s is spelled %s, want %s", text, got, want)
		}
	}
}

// encoding/json spells doubles as ECMAScript does.
func TestEveryDoubleIsSpelledAsInJavaScript(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 5000 {
		f := math.Float64frombits(random.Uint64())
		if i%2 == 0 {
			f = random.NormFloat64() * math.Pow10(random.IntN(40)-12)
		}
		want, err := json.Marshal(f)
		if err != nil {
			continue
		}
		if got := value(t, strconv.FormatFloat(f, 'e', -1, 64)); got != Value(want) {
			t.Fatalf("%v is spelled %s, want %s", f, got, want)
		}
	}
}

func TestWhatIsNoValue(t *testing.T) {
	deep := strings.Repeat("[", 2000) + strings.Repeat("]", 2000)
	for _, text := range []string{``, `NaN`, `1 2`, `[1`, `[1}`, `{"a":1,"a":2}`, `{"a"}`, "\"\xff\"", `1e99999999999999999999`, deep} {
		if v, err := ParseValue([]byte(text)); err == nil {
			t.Errorf("%.40q was read as %.40s", text, v)
		}
	}
}

func TestEquality(t *testing.T) {
	for _, c := range []struct {
		a, b, tolerance Value
		want            bool
	}{
		{`{"a":1,"b":[2]}`, `{"b":[2.0],"a":1e0}`, "", true},
		{`null`, `null`, "", true},
		{``, ``, "", false},
		{`null`, ``, "", false},
		{`9007199254740993`, `9007199254740992`, "", false},
		{`"42"`, `42`, "", false},
		{`0`, `false`, "", false},
		{`[1,2]`, `[2,1]`, "", false},
		{`[]`, `{}`, "", false},
		{`{"a":null}`, `{}`, "", false},
		{`{"a":null}`, `{"b":null}`, "", false},
		{`"\ud800"`, `"\ud801"`, "", false},
		{`"\ud800"`, `"\ufffd"`, "", false},
		{`1`, `1.1`, `0.1`, true},
		{`1`, `1.1000000000000001`, `0.1`, false},
		{`{"x":[1]}`, `{"x":[0.95]}`, `0.1`, true},
		{`"1"`, `"1.05"`, `0.1`, false},
		{`1`, `2`, `"5"`, false},
		{`1e999999999`, `1`, `1e999999999`, false},
	} {
		if Within(c.a, c.b, c.tolerance) != c.want || Within(c.b, c.a, c.tolerance) != c.want {
			t.Errorf("%s and %s within %q: want %v", c.a, c.b, c.tolerance, c.want)
		}
	}
}

func TestEncodingKeepsNullApartFromNotRecorded(t *testing.T) {
	const line = `{"name":"<a>","status":"passed","expected":null,"actual":["\ud800",9007199254740993],"stdout":""}`
	var a Assertion
	if err := Decode([]byte(line), &a); err != nil {
		t.Fatal(err)
	}
	if a.Expected != "null" || a.Args.Present() || a.Stdout == nil || a.Stderr != nil {
		t.Errorf("read as %+v", a)
	}
	if again, err := Encode(a); err != nil || string(again) != line {
		t.Errorf("written as %s, %v", again, err)
	}
}

func TestSignedJSONHasOneReading(t *testing.T) {
	for _, text := range []string{`{"name":"a","name":"b"}`, `{"Name":"a"}`, `{"extra":1}`, "{\"name\":\"\xff\"}", `{} {}`} {
		if Decode([]byte(text), new(Assertion)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzParseValue(f *testing.F) {
	f.Add([]byte(`{"a":[1.50,"\ud83d\ude00\ud800",null],"b":-1e-7}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := ParseValue(data)
		if err != nil {
			return
		}
		if again, err := ParseValue([]byte(v)); again != v || !Equal(v, Value(data)) {
			t.Errorf("%q gave %s, and that gave %s, %v", data, v, again, err)
		}
	})
}
