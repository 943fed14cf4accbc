package page

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// WriteText writes the sections that need no figure.
func (p Page) WriteText(w io.Writer) error {
	var text strings.Builder
	out := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	line := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = p.Printable(cell)
		}
		fmt.Fprintf(out, "  %s\n", strings.Join(cells, "\t"))
	}
	for _, s := range []section{p.summary(), p.cautions(), p.equations(), p.equilibria(), p.modes(), p.amplitudes(), p.gains(), p.linear(), p.residuals()} {
		if s.empty() {
			continue
		}
		fmt.Fprintf(out, "\n%s\n", s.Title)
		for _, sentence := range s.Sentences {
			line(sentence)
		}
		for _, formula := range s.Formulas {
			line("  " + formula)
		}
		for i, t := range s.Tables {
			if i+len(s.Sentences)+len(s.Formulas) > 0 {
				line()
			}
			line(t.Head...)
			for _, row := range t.Rows {
				line(row...)
			}
			if t.Omitted > 0 {
				line(fmt.Sprintf("… and %d more, which --json has", t.Omitted))
			}
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	for line := range strings.Lines(strings.TrimPrefix(text.String(), "\n")) {
		if _, err := fmt.Fprintln(w, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}
