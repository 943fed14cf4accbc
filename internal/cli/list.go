package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/doppel/doppel/assets"
)

type listCmd struct{}

func (listCmd) Run(c *console) error {
	scenarios, models := assets.Scenarios(), assets.Models()
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tBUNDLED\tDESCRIPTION")
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(scenarios, models)))) {
		var kinds []string
		if slices.Contains(scenarios, name) {
			kinds = append(kinds, "scenario")
		}
		if slices.Contains(models, name) {
			kinds = append(kinds, "model")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", name, strings.Join(kinds, ", "), assets.Description(name))
	}
	return table.Flush()
}
