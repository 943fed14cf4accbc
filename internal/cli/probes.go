package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/export"
)

// probeForm captures the field, which may be left out, and the index in u[3,4].
var probeForm = regexp.MustCompile(`^(?:(.*)\[([\d, ]+)\]|([\d, ]+))$`)

// probed is a model that gives only some cells, and starts where a held-out run did.
func probed(model *learned.Model, probes []string) (*learned.Model, error) {
	places, err := placesOf(model.Info(), probes)
	if err != nil {
		return nil, err
	}
	return export.Probed(model, startOf(model).State, places...)
}

// placesOf finds cells in a row of outputs.
func placesOf(info learned.Info, probes []string) (places []int, err error) {
	if info.Fields == nil {
		return nil, errors.New("--probe is for a model of fields, and this one has none")
	}
	for _, text := range probes {
		m := probeForm.FindStringSubmatch(strings.TrimSpace(text))
		if m == nil {
			return nil, fmt.Errorf("--probe is %q: give a field and an index along each axis, counted from 0, as in %s[%s]",
				text, info.Fields[0].Name, strings.Repeat(",0", len(info.Fields[0].Shape))[1:])
		}
		k := slices.IndexFunc(info.Fields, func(f learned.Field) bool { return f.Name == m[1] || m[1] == "" && len(info.Fields) == 1 })
		if k < 0 {
			var names []string
			for _, f := range info.Fields {
				names = append(names, printable(f.Name))
			}
			return nil, fmt.Errorf("--probe is %q: begin it with one of the model's fields, which are %s", text, strings.Join(names, ", "))
		}
		var index []int
		for word := range strings.SplitSeq(m[2]+m[3], ",") {
			i, err := strconv.Atoi(strings.TrimSpace(word))
			if err != nil {
				i = -1
			}
			index = append(index, i)
		}
		f := info.Fields[k]
		if places = append(places, f.Place(index...)); f.Place(index...) < 0 {
			return nil, fmt.Errorf("--probe is %q, and %q is %s: give an index along each axis, counted from 0", text, f.Name, sheet.ShapeText(f.Shape))
		}
	}
	return places, nil
}
