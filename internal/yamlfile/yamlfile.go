// Package yamlfile reads the YAML that users write, strictly. Every error
// names the file and the line, and an unknown key suggests the nearest known one.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// An Error is a fault at a line of a file. Line is 0 where it is not known.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// At returns an error at a node, for UnmarshalYAML methods. [Decode] fills in the file.
func At(node *yaml.Node, format string, args ...any) error {
	return &Error{Line: node.Line, Message: fmt.Sprintf(format, args...)}
}

// Decode reads one document into v, a pointer. An empty file leaves v as it is.
func Decode(file string, data []byte, v any) error { return DecodeAt(file, 1, data, v) }

// DecodeAt is [Decode] for a document that starts at the given line of its file.
func DecodeAt(file string, firstLine int, data []byte, v any) error {
	if firstLine > 1 {
		data = append(bytes.Repeat([]byte("\n"), firstLine-1), data...)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document, second yaml.Node
	err := decoder.Decode(&document)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
	case !errors.Is(decoder.Decode(&second), io.EOF):
		err = At(&second, "the file holds a second document: remove the --- line or what follows it")
	default:
		err = DecodeNode(document.Content[0], v)
	}
	if err != nil {
		fault := locate(err)
		fault.File = file
		return fault
	}
	return nil
}

// DecodeNode decodes part of a document as strictly as [Decode] does. A field
// of type yaml.Node, or with an UnmarshalYAML method, is left to check itself.
func DecodeNode(node *yaml.Node, v any) error {
	c := checker{seen: map[visit]bool{}}
	if err := c.check(node, reflect.TypeOf(v), "the file"); err != nil {
		return err
	}
	return node.Decode(v)
}

var linePrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^line (\d+): `) })

// locate turns one of the library's messages into an Error.
func locate(err error) *Error {
	if fault, ok := errors.AsType[*Error](err); ok {
		return fault
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = typeErr.Errors[0]
	}
	fault := &Error{Message: message}
	if match := linePrefix().FindStringSubmatch(message); match != nil {
		fault.Line, _ = strconv.Atoi(match[1]) // the pattern allows only digits
		fault.Message = message[len(match[0]):]
	}
	if strings.Contains(message, "cannot start any token") || strings.Contains(message, "did not find expected") || strings.Contains(message, "not allowed in this context") {
		fault.Message += ": check the indentation (spaces, not tabs), and quote text that holds any of :#{}[]@*"
	}
	return fault
}
