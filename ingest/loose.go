package ingest

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/asrun-dev/asrun/evidence"
)

// Tools disagree on the types of details, and a detail is no reason to refuse
// a report. These types take whatever is there. Statuses never use them.

// looseText is a string, or else the JSON text of what stood in its place.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		// The only error left in valid JSON is a lone surrogate, which becomes U+FFFD.
		data, _ = jsontext.AppendUnquote(nil, data)
	case 'n':
		data = nil
	}
	*t = looseText(data)
	return nil
}

// looseList is a list of texts, or one alone.
type looseList []string

func (l *looseList) UnmarshalJSON(data []byte) error {
	items := make([]looseText, 1)
	var err error
	switch data[0] {
	case 'n':
		return nil
	case '[':
		err = json.Unmarshal(data, &items, jsontext.AllowInvalidUTF8(true))
	default:
		err = items[0].UnmarshalJSON(data)
	}
	*l = make(looseList, len(items))
	for i, item := range items {
		(*l)[i] = string(item)
	}
	return err
}

// lines joins the texts as lines, and returns nil if there was no list.
func (l looseList) lines() *string {
	if l == nil {
		return nil
	}
	var all strings.Builder
	for _, line := range l {
		all.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	return new(all.String())
}

// looseNumber is a number that is 0 or more, in quotes or not.
type looseNumber struct {
	value float64
	known bool
}

func (n *looseNumber) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	if err == nil && value >= 0 && value < 1e15 {
		*n = looseNumber{value, true}
	}
	return nil
}

func (n looseNumber) millis() *float64 {
	if !n.known {
		return nil
	}
	return millis(n.value)
}

func (n looseNumber) line() int { return int(min(n.value, 1<<30)) }

// looseValue is a value, or none if the record cannot hold it.
type looseValue struct{ value evidence.Value }

func (v *looseValue) UnmarshalJSON(data []byte) error {
	v.value, _ = evidence.ParseValue(data)
	return nil
}

// loose is a T, or as much of one as could be read.
type loose[T any] struct{ is T }

func (l *loose[T]) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, &l.is, jsontext.AllowInvalidUTF8(true))
	return nil
}
