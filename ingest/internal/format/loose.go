package format

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
	"github.com/asrun-dev/asrun/ingest/internal/times"
)

// Tools disagree on the types of details, and a detail is no reason to refuse
// a report. These types take whatever is there. Statuses never use them.

// LooseText is a string, or else the JSON text of what stood in its place.
type LooseText string

// UnmarshalJSON implements [json.Unmarshaler].
func (t *LooseText) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		// The only error left in valid JSON is a lone surrogate, which becomes U+FFFD.
		data, _ = jsontext.AppendUnquote(nil, data)
	case 'n':
		data = nil
	}
	*t = LooseText(data)
	return nil
}

// LooseList is a list of texts, or one alone.
type LooseList []string

// UnmarshalJSON implements [json.Unmarshaler].
func (l *LooseList) UnmarshalJSON(data []byte) error {
	items := make([]LooseText, 1)
	var err error
	switch data[0] {
	case 'n':
		return nil
	case '[':
		err = json.Unmarshal(data, &items, jsontext.AllowInvalidUTF8(true))
	default:
		err = items[0].UnmarshalJSON(data)
	}
	*l = make(LooseList, len(items))
	for i, item := range items {
		(*l)[i] = string(item)
	}
	return err
}

// Lines joins the texts as lines, and returns nil if there was no list.
func (l LooseList) Lines() *string {
	if l == nil {
		return nil
	}
	var all strings.Builder
	for _, line := range l {
		all.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	return new(all.String())
}

// LooseNumber is a number that is 0 or more, in quotes or not.
type LooseNumber struct {
	Value float64
	Known bool
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *LooseNumber) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	if err == nil && value >= 0 && value < 1e15 {
		*n = LooseNumber{value, true}
	}
	return nil
}

// Millis returns the number as a duration, or nil if there was none.
func (n LooseNumber) Millis() *float64 {
	if !n.Known {
		return nil
	}
	return times.Millis(n.Value)
}

// Line returns the number as a line number.
func (n LooseNumber) Line() int { return int(min(n.Value, 1<<30)) }

// LooseValue is a value, or none if the record cannot hold it.
type LooseValue struct{ Value evidence.Value }

// UnmarshalJSON implements [json.Unmarshaler].
func (v *LooseValue) UnmarshalJSON(data []byte) error {
	v.Value, _ = evidence.ParseValue(data)
	return nil
}

// Loose is a T, or as much of one as could be read.
type Loose[T any] struct{ Value T }

// UnmarshalJSON implements [json.Unmarshaler].
func (l *Loose[T]) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, &l.Value, jsontext.AllowInvalidUTF8(true))
	return nil
}
