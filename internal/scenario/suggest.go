package scenario

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/render"
	"github.com/doppel/doppel/sim"
)

// kindKey chooses the struct that the rest of [system] decodes into.
var kindKey = []string{"system", "kind"}

// tables has the keys of each table of a scenario, less those that depend on the system's kind.
var tables = map[string]reflect.Type{
	"system": reflect.TypeFor[struct {
		Kind string `toml:"kind"`
	}](),
	"runs":   reflect.TypeFor[Runs](),
	"render": reflect.TypeFor[render.Options](),
	"data":   reflect.TypeFor[dataTable](),
	"model":  reflect.TypeFor[train.Model](),
	"train":  reflect.TypeFor[train.Options](),
}

// unknownKey is the error for a key that is not among those known in its table.
func (d *document) unknownKey(key, known []string) error {
	name := key[len(key)-1]
	where := ""
	if len(key) > 1 {
		where = " in [" + strings.Join(key[:len(key)-1], ".") + "]"
	}
	return d.errorAt(key, "unknown key %q%s: the nearest known key is %q%s", name, where, nearest(name, known), homesOf(name))
}

// homesOf is a remark on the tables and kinds of system that do have a key, if any does.
func homesOf(key string) string {
	var homes []string
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		if fieldsByKey(tables[table])[key] != nil {
			homes = append(homes, table+"."+key)
		}
	}
	for _, kind := range sim.Kinds() {
		system, _ := sim.New(kind)
		if fieldsByKey(reflect.TypeOf(system).Elem())[key] != nil {
			homes = append(homes, fmt.Sprintf("system.%s for kind %q", key, kind))
		}
	}
	if len(homes) == 0 {
		return ""
	}
	return " (there is also " + strings.Join(homes, ", ") + ")"
}

// nearest is the first of known that is fewest edits from word, whatever the case.
func nearest(word string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	return slices.MinFunc(known, func(a, b string) int { return editDistance(word, a) - editDistance(word, b) })
}

// editDistance counts the insertions and deletions that turn a into b. A substitution counts as
// both, so that a short key is not near every other short key.
func editDistance(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	common := make([]int, len(b)+1) // longest common subsequence of a so far and each prefix of b
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			if a[i] == b[j] {
				diagonal++
			}
			diagonal, common[j+1] = common[j+1], max(diagonal, common[j], common[j+1])
		}
	}
	return len(a) + len(b) - 2*common[len(b)]
}
