package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/doppel/doppel/learned/train"
)

// printContest lists the contestants, and says why the winner won. It prints nothing for no contest.
func printContest(w io.Writer, c *train.Contest) error {
	if c == nil || c.Winner < 0 || c.Winner >= len(c.Contestants) {
		return nil
	}
	winner := c.Contestants[c.Winner]
	manyCodes := slices.ContainsFunc(c.Contestants, func(one train.Contestant) bool { return one.Encoder != winner.Encoder })
	name := func(one train.Contestant) string {
		switch {
		case !manyCodes:
			return printable(one.Dynamics)
		case one.Dynamics == "":
			return printable(one.Encoder)
		}
		return printable(one.Dynamics + " on " + one.Encoder)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "contestant\terror\t")
	for _, one := range c.Contestants {
		score, remark := "-", one.Detail
		if one.Error != nil {
			score = fmt.Sprintf("%.3g", *one.Error)
		}
		if one.RunsAway != "" {
			remark = strings.TrimPrefix(fmt.Sprintf("%s; %s runs away", remark, one.RunsAway), "; ")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", name(one), score, printable(cmp.Or(remark, one.Absent)))
	}
	if err := table.Flush(); err != nil {
		return err
	}

	refitted := ""
	if c.Refitted {
		refitted = " It was then fitted to all the rows."
	}
	lines := []string{"Contest: the typical error of free runs on held-out data, as a share of their spread\n"}
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	_, err := fmt.Fprintf(w, "%s\n\nThe winner is %s: %s.%s\n\n", strings.Join(lines, "\n"), name(winner), printable(c.Reason), refitted)
	return err
}
