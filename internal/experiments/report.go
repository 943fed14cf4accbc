package experiments

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/score"
)

// Report is an experiment's result.
type Report struct {
	Title string `json:"title"`
	// Sets are the overrides that it ran with, and Seconds the time that its cells took, added up.
	Sets    []string `json:"sets,omitempty"`
	Seconds float64  `json:"seconds"`
	Tables  []Table  `json:"tables"`
	Figures []Figure `json:"figures"`
}

// Table sets our figures beside the published ones.
type Table struct {
	Title string `json:"title"`
	// Note says what the figures are.
	Note    string   `json:"note"`
	Columns []string `json:"columns"`
	Rows    []Row    `json:"rows"`
	// format is the fmt verb for one figure.
	format string
}

// Row has a figure for each column, or for the first few. Published is empty where the paper has no
// such row. Deviations are the standard deviations of the first figures, and NaN where there is none.
type Row struct {
	Label      string   `json:"label"`
	Ours       []Number `json:"ours"`
	Deviations []Number `json:"deviations,omitempty"`
	Published  []Number `json:"published,omitempty"`
}

func (t Table) hasBrackets() bool {
	return slices.ContainsFunc(t.Rows, func(row Row) bool { return len(row.Published) > 0 })
}

// entry is a row of a table: a label, the cell that has our figures, and the paper's.
type entry struct {
	label, cell string
	published   []Number
}

// table has the named measure of each entry's cell.
func (r *results) table(title, note string, columns []string, format string, entries []entry, measure string) Table {
	t := Table{Title: title, Note: note, Columns: columns, format: format}
	for _, e := range entries {
		t.Rows = append(t.Rows, Row{Label: e.label, Ours: r.of(e.cell, measure), Published: e.published})
	}
	return t
}

// Figure is a picture in the report's folder.
type Figure struct {
	File    string `json:"file"`
	Caption string `json:"caption"`
}

// Number is a figure that JSON holds as null if it is not finite.
type Number = score.Number

func numbers(values []float64) []Number {
	converted := make([]Number, len(values))
	for i, x := range values {
		converted[i] = Number(x)
	}
	return converted
}

func plain(values []Number) []float64 {
	converted := make([]float64, len(values))
	for i, x := range values {
		converted[i] = float64(x)
	}
	return converted
}

func (r *Report) save(dir, name string) error {
	if err := saveJSON(filepath.Join(dir, name+".json"), r); err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(dir, name+".md"), []byte(r.Markdown()))
}

// Markdown is the whole report, with each published figure in brackets after ours.
func (r *Report) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n", r.Title)
	if slices.ContainsFunc(r.Tables, Table.hasBrackets) {
		b.WriteString("Published figures are in brackets. ")
	}
	fmt.Fprintf(&b, "The cells took %.0f s in all.\n", r.Seconds)
	if len(r.Sets) > 0 {
		fmt.Fprintf(&b, "\nOverrides:\n\n    %s\n", strings.ReplaceAll(strings.Join(r.Sets, "\n"), "\n", "\n    "))
	}
	for _, t := range r.Tables {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n\n", t.Title, t.Note)
		fmt.Fprintf(&b, "| | %s |\n|---|%s\n", strings.Join(t.Columns, " | "), strings.Repeat("---|", len(t.Columns)))
		for _, row := range t.Rows {
			fmt.Fprintf(&b, "| %s |", row.Label)
			for i, ours := range row.Ours {
				fmt.Fprintf(&b, " "+t.format, ours)
				if i < len(row.Deviations) && !math.IsNaN(float64(row.Deviations[i])) {
					fmt.Fprintf(&b, " ± "+t.format, row.Deviations[i])
				}
				if i < len(row.Published) {
					fmt.Fprintf(&b, " ("+t.format+")", row.Published[i])
				}
				b.WriteString(" |")
			}
			b.WriteString(strings.Repeat(" |", len(t.Columns)-len(row.Ours)) + "\n")
		}
	}
	if len(r.Figures) > 0 {
		b.WriteString("\n## Figures\n")
	}
	for _, f := range r.Figures {
		fmt.Fprintf(&b, "\n%s\n\n![](%s)\n", f.Caption, f.File)
	}
	return b.String()
}
