package ingest

import (
	"errors"
	"slices"

	"github.com/asrun-dev/asrun/ingest/internal/format"
)

// jsonDocument reads the JSON that comes next if it is a report, and else
// passes by as much of it as is JSON.
func (s *search) jsonDocument(first bool) error {
	p := probe{file: s.name}
	s.Text.Mark()
	err := s.ReadJSON(p.read)
	size, rewound := s.Text.Rewind()
	switch {
	case format.IsPastLimit(err):
		return err
	case p.found != nil && !rewound:
		return errTooLate
	case p.found != nil:
		return s.jsonReport(p.found)
	case errors.Is(err, format.ErrTruncated) && (s.found != "" || p.keys != nil):
		return err
	case first && err == nil && slices.Contains(p.keys, "assertions"):
		return errors.New(`it has "assertions" but no format version: if it is harness JSON, add "asrunHarness": 1`)
	case first && err == nil:
		s.other = "JSON of another kind"
	case first:
		s.broken = err
	}
	if rewound {
		s.pass(max(1, size))
	}
	return nil
}

func (s *search) jsonReport(f *sniffed) error {
	if f.reader.Lines != nil {
		return s.readLines(f)
	}
	if err := s.begin(f); err != nil {
		return err
	}
	return s.ReadJSON(f.reader.JSON)
}

// A probe shows the members of a JSON object to the sniffers, until one accepts it.
type probe struct {
	file  string
	keys  []string
	found *sniffed
	// inList rules out the formats that are no list.
	inList bool
}

func (p *probe) read(j *format.JSONReader) error {
	if j.Decoder.PeekKind() == '[' && !p.inList {
		return p.readList(j)
	}
	if j.Decoder.PeekKind() != '{' {
		return j.Decoder.SkipValue()
	}
	return j.Object(func(key string) error {
		if len(p.keys) < 100 {
			p.keys = append(p.keys, key)
		}
		if err := p.try(func(s *format.Sniffer) bool {
			return s.Keys != nil && s.Keys(p.has) || s.Named != nil && s.Named(p.file, p.has)
		}); err != nil {
			return err
		}
		return p.readValue(j, key)
	})
}

// readList shows the sniffers each object of a list, as Cucumber's report is.
func (p *probe) readList(j *format.JSONReader) error {
	_, err := j.Decoder.ReadToken()
	for err == nil && j.Decoder.PeekKind() != ']' {
		item := probe{inList: true}
		err = item.read(j)
		p.found = item.found
	}
	if err == nil {
		_, err = j.Decoder.ReadToken()
	}
	return err
}

// try returns format.ErrStop if a sniffer accepts the object.
func (p *probe) try(accepts func(*format.Sniffer) bool) error {
	p.found = findFormat(func(f *sniffed) bool {
		return (f.sniffer.InList || !p.inList) && accepts(&f.sniffer)
	})
	if p.found != nil {
		return format.ErrStop
	}
	return nil
}

func (p *probe) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(p.keys, key) })
}

func (p *probe) readValue(j *format.JSONReader, key string) error {
	looksInside := func(f *sniffed) bool { return f.sniffer.Nested != nil && f.sniffer.Parent == key }
	switch kind := j.Decoder.PeekKind(); {
	case kind == '{' && findFormat(looksInside) != nil:
		return j.Object(func(inner string) error {
			err := p.try(func(s *format.Sniffer) bool {
				return s.Nested != nil && s.Parent == key && s.Nested(inner, j.Decoder.PeekKind())
			})
			if err != nil {
				return err
			}
			return j.Decoder.SkipValue()
		})
	case kind == '"':
		value, err := j.Decoder.ReadValue()
		if err != nil {
			return err
		}
		return p.try(func(s *format.Sniffer) bool { return s.String != nil && s.String(key, value[1:len(value)-1]) })
	}
	return j.Decoder.SkipValue()
}
