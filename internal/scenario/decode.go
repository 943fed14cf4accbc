package scenario

import (
	"encoding"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// checker is a pointer to a struct of options that can check itself.
type checker interface{ Check() error }

// decode fills options from a table, which may be absent, and checks them.
func (d *document) decode(table string, options checker) error {
	if err := d.decodeStruct([]string{table}, d.table(table), reflect.ValueOf(options).Elem()); err != nil {
		return err
	}
	return d.blame(table, options.Check())
}

// decodeStruct goes key by key, so that names match exactly and an error knows its key.
func (d *document) decodeStruct(path []string, table map[string]any, dst reflect.Value) error {
	fields := fieldsByKey(dst.Type())
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := append(slices.Clone(path), name)
		if slices.Equal(key, kindKey) {
			continue
		}
		index, ok := fields[name]
		if !ok {
			return d.unknownKey(key, slices.Sorted(maps.Keys(fields)))
		}
		field := dst.FieldByIndex(index)
		var err error
		if inner, ok := table[name].(map[string]any); ok && field.Kind() == reflect.Struct && !isText(field.Type()) {
			err = d.decodeStruct(key, inner, field)
		} else {
			table[name], err = d.decodeField(key, table[name], field)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decodeField sets field from value, or from another reading of an override, and returns the value used.
func (d *document) decodeField(key []string, value any, field reflect.Value) (any, error) {
	name := strings.Join(key, ".")
	if !isFinite(value) {
		return nil, d.errorAt(key, "%s is %s: give finite numbers", name, show(value))
	}
	readings := []any{value}
	if o, ok := d.overrideOf(key); ok && len(o.key) == len(key) {
		readings = append(readings, o.readings()...)
	}
	for _, reading := range readings {
		if isFinite(reading) && assign(field, reading) {
			return reading, nil
		}
	}
	return nil, d.errorAt(key, "%s is %s: give %s", name, show(value), describe(field.Type()))
}

// assign converts value by package toml's rules, and reports whether all of it fitted field.
func assign(field reflect.Value, value any) bool {
	if _, isTable := value.(map[string]any); field.Kind() == reflect.Map && !isTable {
		return false // package toml would leave the map empty and say nothing
	}
	text, err := toml.Marshal(map[string]any{"Value": value})
	if err != nil {
		return false
	}
	holder := reflect.New(reflect.StructOf([]reflect.StructField{{Name: "Value", Type: field.Type()}}))
	meta, err := toml.Decode(string(text), holder.Interface())
	if err != nil || len(meta.Undecoded()) > 0 {
		return false
	}
	field.Set(holder.Elem().Field(0))
	return true
}

// fieldsByKey indexes the fields that have TOML keys, those of embedded structs included.
func fieldsByKey(options reflect.Type) map[string][]int {
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(options) {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if field.IsExported() && key != "" && key != "-" {
			fields[key] = field.Index
		}
	}
	return fields
}

func isFinite(value any) bool {
	notFinite := func(v any) bool { return !isFinite(v) }
	switch value := value.(type) {
	case float64:
		return math.Abs(value) <= math.MaxFloat64
	case []any:
		return !slices.ContainsFunc(value, notFinite)
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), notFinite)
	}
	return true
}

func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// show writes a value for an error, much as TOML does.
func show(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.Quote(value)
	case float64:
		text, _ := toml.Marshal(value) // keeps the point of 2.0, which may be the mistake
		return string(text)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = show(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		var items []string
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, toml.Key{key}.String()+" = "+show(value[key]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return oneLine(fmt.Sprint(value))
}

// describe says in words what a field of type t takes.
func describe(t reflect.Type) string {
	if isText(t) {
		if example, ok := reflect.New(t).Interface().(encoding.TextMarshaler); ok {
			text, _ := example.MarshalText()
			return fmt.Sprintf("a %s such as %q", strings.ToLower(t.Name()), text)
		}
		return "a " + strings.ToLower(t.Name()) + " in quotes"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Slice, reflect.Array:
		return "a list in brackets, each item " + describe(t.Elem())
	case reflect.Map:
		return "a table in braces, each value " + describe(t.Elem())
	case reflect.Struct:
		return "a table"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text in quotes"
	case reflect.Float32, reflect.Float64:
		return "a number"
	}
	return "a whole number"
}
