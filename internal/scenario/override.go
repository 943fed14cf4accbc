package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// override is one --set.
type override struct {
	key   []string
	value string // as typed
}

func (o override) String() string { return oneLine(strings.Join(o.key, ".") + "=" + o.value) }

// apply puts an override, "table.key=value", into the tree.
func (d *document) apply(set string) error {
	key, value, ok := strings.Cut(set, "=")
	o := override{strings.Split(strings.TrimSpace(key), "."), strings.TrimSpace(value)}
	if !ok || slices.Contains(o.key, "") {
		return fmt.Errorf("--set %q: give a key and a value, as in runs.count=100", set)
	}
	table := d.tree
	for _, name := range o.key[:len(o.key)-1] {
		if table[name] == nil || table[name] == false {
			table[name] = map[string]any{}
		}
		if table, ok = table[name].(map[string]any); !ok {
			return fmt.Errorf("--set %s: %q is not a table", o, name)
		}
	}
	table[o.key[len(o.key)-1]] = o.readings()[0]
	d.overrides = append(d.overrides, o)
	return nil
}

// readings are the values that the typed text may stand for, likeliest first. A shell strips
// quotes and may expand brackets, so a string needs no quotes and a list no brackets.
func (o override) readings() []any {
	var readings []any
	if value, ok := parseValue(o.value); ok {
		readings = append(readings, value)
	} else if number, err := strconv.ParseFloat(o.value, 64); err == nil && strings.Contains(o.value, ".") {
		readings = append(readings, number) // .5 and 5., which TOML lacks
	}
	readings = append(readings, o.value)
	if list, ok := parseValue("[" + o.value + "]"); ok {
		readings = append(readings, list)
	}
	var words []any
	for word := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(o.value, "["), "]"), ",") {
		words = append(words, strings.TrimSpace(word))
	}
	return append(readings, words)
}

func parseValue(text string) (value any, ok bool) {
	var tree map[string]any
	err := toml.Unmarshal([]byte("value = "+text), &tree)
	return tree["value"], err == nil && len(tree) == 1
}

// overrideOf is the last override that set key, or a table around it. Failing that, and if the
// text does not have key, it is the override that made key by setting something inside it.
func (d *document) overrideOf(key []string) (override, bool) {
	for _, o := range slices.Backward(d.overrides) {
		shared := min(len(o.key), len(key))
		if slices.Equal(o.key[:shared], key[:shared]) && (len(o.key) <= len(key) || d.line(key) == 0) {
			return o, true
		}
	}
	return override{}, false
}
