package cli

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/doppel/doppel/learned/train"
)

// printContest lists the contestants, and says why the winner won. It prints nothing for no contest.
func printContest(w io.Writer, c *train.Contest) error {
	if c == nil {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "contestant\theld-out error\t")
	name := func(one train.Contestant) string {
		if one.Encoder == c.Contestants[0].Encoder && one.Encoder == c.Contestants[len(c.Contestants)-1].Encoder {
			return printable(one.Dynamics)
		}
		return printable(one.Encoder + " " + one.Dynamics)
	}
	winner := "none"
	for i, one := range c.Contestants {
		score, remark := "-", one.Detail
		if one.Error != nil {
			score = fmt.Sprintf("%.3g", *one.Error)
		}
		if one.RunsAway != "" {
			remark = fmt.Sprintf("%s; %s runs away", cmp.Or(remark, "ruled out"), one.RunsAway)
		}
		if i == c.Winner {
			winner = name(one)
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
	_, err := fmt.Fprintf(w, "The winner is %s: %s.%s\n\n", winner, printable(c.Reason), refitted)
	return err
}
