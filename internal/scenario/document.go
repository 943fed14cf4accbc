package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// document is a scenario's keys and values, and where each came from.
type document struct {
	name      string
	text      []byte
	tree      map[string]any // as package toml decodes it, with the overrides applied
	overrides []override
}

// These bound how deep things nest. Package toml's memory grows with the square of the depth of tables,
// and its stack with that of lists.
const maxInlineTables, maxKeyParts, maxBrackets = 32, 16, 65_536

var overlongKey = regexp.MustCompile(fmt.Sprintf(`(([\w-]+|"([^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\.[ \t]*){%d}`, maxKeyParts))

func newDocument(name string, text []byte, sets []string) (*document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if bytes.Count(text, []byte("{")) > maxInlineTables || bytes.Count(text, []byte("[")) > maxBrackets || overlongKey.Match(text) {
		return nil, fmt.Errorf("%s is not a scenario: it has over %d tables in braces or %d lists, or a key of over %d parts", name, maxInlineTables, maxBrackets, maxKeyParts)
	}
	d := &document{name: name, text: text, tree: map[string]any{}}
	if err := toml.Unmarshal(text, &d.tree); err != nil {
		if syntax, ok := errors.AsType[toml.ParseError](err); ok {
			return nil, fmt.Errorf("%s line %d: %s", name, syntax.Position.Line, oneLine(syntax.Message))
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, set := range sets {
		if err := d.apply(set); err != nil {
			return nil, err
		}
	}
	// An override cannot leave a table out, so it says render=false instead.
	if d.tree["render"] == false {
		delete(d.tree, "render")
	}
	return d, nil
}

func oneLine(message string) string { return strings.Join(strings.Fields(message), " ") }

func (d *document) has(table string) bool { return d.tree[table] != nil }

// table is nil where the document leaves it out.
func (d *document) table(name string) map[string]any {
	table, _ := d.tree[name].(map[string]any)
	return table
}

// checkTables checks the top level of the document.
func (d *document) checkTables() error {
	for _, name := range slices.Sorted(maps.Keys(d.tree)) {
		if _, ok := tables[name]; !ok {
			return d.unknownKey([]string{name}, slices.Sorted(maps.Keys(tables)))
		}
		if d.table(name) == nil {
			return d.errorAt([]string{name}, "%s must be one table, written [%[1]s]", name)
		}
	}
	if d.has("system") && d.has("data") {
		return d.errorAt([]string{"data"}, "a scenario has [system] or [data], not both")
	}
	return nil
}

// errorAt is an error that begins with the place of a key: its override, or its file and line.
func (d *document) errorAt(key []string, format string, args ...any) error {
	place := d.name
	if o, ok := d.overrideOf(key); ok {
		place = "--set " + o.String()
	} else if d.name == "" {
		return fmt.Errorf(format, args...)
	} else if line := d.line(key); line > 0 {
		place = fmt.Sprintf("%s line %d", d.name, line)
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

var dottedWord = regexp.MustCompile(`\w+(\.\w+)*`)

// blame gives a place to the error of a table's own check, which names keys but knows no lines.
// The place is that of the first key named that the table sets, or else the table's.
func (d *document) blame(table string, err error) error {
	if err == nil {
		return nil
	}
	key := []string{table}
	for _, word := range dottedWord.FindAllString(err.Error(), -1) {
		if path := strings.Split(word, "."); d.table(table)[path[0]] != nil {
			key = append(key, path...)
			break
		}
	}
	return d.errorAt(key, "in [%s], %w", table, err)
}

// line is the line of the text that sets key, or 0.
func (d *document) line(key []string) int {
	var root map[string]toml.Primitive
	meta, err := toml.Decode(string(d.text), &root)
	if err != nil {
		return 0
	}
	// A table that only dotted keys imply has no line of its own, so take its first key's.
	for _, written := range meta.Keys() {
		if len(written) >= len(key) && slices.Equal(written[:len(key)], key) {
			return lineOf(&meta, root, written)
		}
	}
	return 0
}

// lineOf provokes an error at key, which is the only way in which package toml gives out a position.
func lineOf(meta *toml.MetaData, table map[string]toml.Primitive, key []string) int {
	value, ok := table[key[0]]
	if !ok {
		return 0
	}
	refusal, _ := errors.AsType[toml.ParseError](meta.PrimitiveDecode(value, &refuser{}))
	var inner map[string]toml.Primitive
	if len(key) > 1 && meta.PrimitiveDecode(value, &inner) == nil {
		return cmp.Or(lineOf(meta, inner, key[1:]), refusal.Position.Line)
	}
	return refusal.Position.Line
}

type refuser struct{}

func (*refuser) UnmarshalTOML(any) error { return errors.ErrUnsupported }
