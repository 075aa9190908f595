package yamlfile

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// A checker holds a document against a Go type, and words what it finds for
// the person who wrote the file.
type checker struct{ seen map[visit]bool }

// A visit is remembered so that aliases cannot make the walk endless.
type visit struct {
	node *yaml.Node
	kind reflect.Type
}

func (c checker) check(node *yaml.Node, t reflect.Type, name string) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if c.seen[visit{node, t}] || node.ShortTag() == "!!null" || checksItself(t) {
		return nil
	}
	c.seen[visit{node, t}] = true
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return c.checkMapping(node, t, name)
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return At(node, "%s must be a list, such as [a, b]", name)
		}
		for _, item := range node.Content {
			if err := c.check(item, t.Elem(), "each item of "+name); err != nil {
				return err
			}
		}
		return nil
	default:
		return checkScalar(node, t, name)
	}
}

func checksItself(t reflect.Type) bool {
	return t.Kind() == reflect.Interface || t == reflect.TypeFor[yaml.Node]() || t == reflect.TypeFor[time.Time]() ||
		reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]())
}

func checkScalar(node *yaml.Node, t reflect.Type, name string) error {
	want, value := "text", reflect.New(t)
	switch zero := value.Elem(); {
	case t == reflect.TypeFor[time.Duration]():
		want = "a length of time with its unit, such as 5s or 30m"
	case t.Kind() == reflect.Bool:
		want = "true or false"
	case zero.CanInt() || zero.CanUint():
		if want = "a whole number"; node.ShortTag() == "!!float" {
			return At(node, "%s must be %s", name, want)
		}
	case zero.CanFloat():
		want = "a number"
	}
	if node.Kind != yaml.ScalarNode || node.Decode(value.Interface()) != nil {
		return At(node, "%s must be %s", name, want)
	}
	return nil
}

func (c checker) checkMapping(node *yaml.Node, t reflect.Type, name string) error {
	if node.Kind != yaml.MappingNode {
		return At(node, "%s must be a mapping of keys to values", name)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if err := c.checkPair(pair[0], pair[1], t, name); err != nil {
			return err
		}
	}
	return nil
}

func (c checker) checkPair(key, value *yaml.Node, t reflect.Type, name string) error {
	switch {
	case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
		return c.check(value, reflect.SliceOf(t), name)
	case key.ShortTag() == "!!merge":
		return c.check(value, t, name)
	case t.Kind() == reflect.Map:
		return c.check(value, t.Elem(), "`"+key.Value+"`")
	}
	known := fields(t)
	if field, ok := known[key.Value]; ok {
		return c.check(value, field, "`"+key.Value+"`")
	}
	return At(key, "unknown key %q; %s", key.Value, Suggest(key.Value, slices.Sorted(maps.Keys(known))))
}

func fields(t reflect.Type) map[string]reflect.Type {
	known := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case strings.Contains(options, "inline") && field.Type.Kind() == reflect.Struct:
			maps.Copy(known, fields(field.Type))
		case field.IsExported() && name != "-":
			known[cmp.Or(name, strings.ToLower(field.Name))] = field.Type
		}
	}
	return known
}
