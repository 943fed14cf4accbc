// Package page lays a model's explanation out for people to read: as text, and as one HTML page with
// its figures. Both show the same sections.
package page

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/explain"
)

// Page is a model with its explanation.
type Page struct {
	// Name is what the model is called.
	Name string
	Info learned.Info
	*explain.Explanation
	// Warnings are training's own. Only the HTML shows them.
	Warnings []string
	// Contest lists what competed in training, and Verdict says why the winner won. Only the HTML shows them.
	Contest []Contestant
	Verdict string
	// Printable makes a text safe to show, if it has characters that are not.
	Printable func(string) string
}

// Contestant is how one kind of model did. Error is nil if it gave none.
type Contestant struct {
	Name, Remark string
	Error        *float64
	Won          bool
}

// section is one topic. Its Guide is for a reader who is new to the topic, and only the HTML has that and the Figures.
type section struct {
	Title, Guide string
	// Sentences and Formulas come before the tables.
	Sentences, Formulas []string
	Tables              []table
	Figures             []figure
}

func (s section) empty() bool {
	return len(s.Sentences)+len(s.Formulas)+len(s.Tables)+len(s.Figures) == 0
}

type table struct {
	Head []string
	Rows [][]string
	// Omitted counts the rows that are left out, for its length.
	Omitted int
}

const mostRows = 48

func (t *table) add(cells ...string) {
	if len(t.Rows) == mostRows {
		t.Omitted++
	} else {
		t.Rows = append(t.Rows, cells)
	}
}

// tables leaves out those with no rows.
func tables(all ...table) (filled []table) {
	for _, t := range all {
		if len(t.Rows) > 0 {
			filled = append(filled, t)
		}
	}
	return filled
}

// number has four significant digits, and no exponent from 0.0001 to a million.
func number(v float64) string { return digits(v, 4) }

func digits(v float64, count int) string {
	if v == 0 {
		return "0"
	}
	if size := math.Abs(v); size >= math.Pow10(count)-0.5 && size < 1e6 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', count, 64)
}

func percent(share float64) string { return digits(100*share, 2) + "%" }

func seconds(t float64) string { return number(t) + " s" }

// label is a quantity's or an input's name, with its unit if that is known.
func (p Page) label(name string) string {
	if unit := p.unit(name); unit != "" && !strings.Contains(name, unit+")") && !strings.Contains(name, unit+"]") {
		return fmt.Sprintf("%s (%s)", name, unit)
	}
	return name
}

func (p Page) unit(name string) string {
	for _, q := range p.Quantities {
		if q.Name == name {
			return q.Unit
		}
	}
	for _, c := range p.Info.Inputs {
		if c.Name == name {
			return c.Unit
		}
	}
	return ""
}

// list is names in a sentence, or the first few with a count.
func list(names []string) string {
	const most = 8
	switch n := len(names); {
	case n > most:
		return fmt.Sprintf("%s … %s (%d in all)", strings.Join(names[:3], ", "), names[n-1], n)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return strings.Join(names, "")
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
