package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/doppel/doppel/internal/page"
	"github.com/doppel/doppel/learned/train"
)

// standings lists the contestants, and says why the winner won. Both are empty for no contest.
func standings(c *train.Contest) (rows []page.Contestant, verdict string) {
	if c == nil || c.Winner < 0 || c.Winner >= len(c.Contestants) {
		return nil, ""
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
	for i, one := range c.Contestants {
		remark := one.Detail
		if one.RunsAway != "" {
			remark = strings.TrimPrefix(fmt.Sprintf("%s; %s runs away", remark, one.RunsAway), "; ")
		}
		rows = append(rows, page.Contestant{Name: name(one), Remark: printable(cmp.Or(remark, one.Absent)), Error: one.Error, Won: i == c.Winner})
	}
	if verdict = fmt.Sprintf("The winner is %s: %s.", name(winner), printable(c.Reason)); c.Refitted {
		verdict += " It was then fitted to all the rows."
	}
	return rows, verdict
}

// printContest prints the standings, or nothing for no contest.
func printContest(w io.Writer, c *train.Contest) error {
	rows, verdict := standings(c)
	if rows == nil {
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "contestant\terror\t")
	for _, row := range rows {
		score := "-"
		if row.Error != nil {
			score = fmt.Sprintf("%.3g", *row.Error)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", row.Name, score, row.Remark)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	lines := []string{"Contest: the typical error of free runs on held-out data, as a share of their spread\n"}
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	_, err := fmt.Fprintf(w, "%s\n\n%s\n\n", strings.Join(lines, "\n"), verdict)
	return err
}
