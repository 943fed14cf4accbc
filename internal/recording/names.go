package recording

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/doppel/doppel/learned/dataset"
)

// fold is the form in which names are compared.
func fold(name string) string {
	return strings.ToLower(norm.NFKC.String(strings.Join(strings.Fields(name), " ")))
}

var bracketedUnit = regexp.MustCompile(`^(.*?) ?[(\[]([^(\[]*)[)\]]$`)

// cutUnit splits "torque (N m)" into its quantity and its unit.
func cutUnit(name string) (quantity, unit string) {
	if m := bracketedUnit.FindStringSubmatch(name); m != nil && m[1] != "" {
		return m[1], strings.TrimSpace(m[2])
	}
	return name, ""
}

// nameIndex finds columns by name: as spelled, or else in any letter case.
type nameIndex struct {
	names                   []string
	exact, folded, unitless map[string][]int
}

// indexNames indexes names, leaving out the empty ones.
func indexNames(names []string) nameIndex {
	x := nameIndex{names, map[string][]int{}, map[string][]int{}, map[string][]int{}}
	for j, name := range names {
		if name != "" {
			folded := fold(name)
			quantity, _ := cutUnit(folded)
			x.exact[name] = append(x.exact[name], j)
			x.folded[folded] = append(x.folded[folded], j)
			x.unitless[quantity] = append(x.unitless[quantity], j)
		}
	}
	return x
}

// matches lists the columns called name. A name that the user typed may leave out the unit. One
// from another file or a model may not, because the units could differ.
func (x nameIndex) matches(name string, typed bool) []int {
	if found := x.exact[name]; found != nil {
		return found
	}
	if found := x.folded[fold(name)]; found != nil || !typed {
		return found
	}
	return x.unitless[fold(name)]
}

// find is the one column called name in the file at path.
func (x nameIndex) find(path, name string, typed bool) (int, error) {
	switch found := x.matches(name, typed); {
	case len(found) > 1:
		return 0, fmt.Errorf("%s: columns %d and %d are both called %q: give each its own name", path, found[0]+1, found[1]+1, name)
	case len(found) == 1:
		return found[0], nil
	case typed:
		return 0, fmt.Errorf("%s has no column %q, only %s", path, name, listNames(x.names))
	}
	return 0, fmt.Errorf("%s has no column %q, only %s: map one onto it with --rename OLD=NEW", path, name, listNames(x.names))
}

func listNames(names []string) string {
	var quoted []string
	for _, name := range names {
		if name != "" {
			quoted = append(quoted, fmt.Sprintf("%.40q", name))
		}
	}
	if len(quoted) > 10 {
		return strings.Join(quoted[:8], ", ") + " and " + strconv.Itoa(len(quoted)-8) + " more"
	}
	return strings.Join(quoted, ", ")
}

// rename applies Rename to a file's names. A column that already had a new name is left with none.
func (r *reader) rename(names []string) []string {
	index, renamed := indexNames(names), slices.Clone(names)
	changes := map[int]string{}
	for _, old := range slices.Sorted(maps.Keys(r.Rename)) {
		for _, j := range index.matches(old, true) {
			for _, shadowed := range index.matches(r.Rename[old], false) {
				renamed[shadowed] = ""
			}
			if r.renamed == nil {
				r.renamed = map[string]bool{}
			}
			changes[j], r.renamed[old] = r.Rename[old], true
		}
	}
	for j, name := range changes {
		renamed[j] = name
	}
	return renamed
}

func namesOf(columns []dataset.Column) []string {
	names := make([]string, len(columns))
	for j, column := range columns {
		names[j] = column.Name
	}
	return names
}

func columnsNamed(names []string) []dataset.Column {
	var columns []dataset.Column
	for _, name := range names {
		columns = append(columns, dataset.Column{Name: name})
	}
	return columns
}
