package experiments

import (
	"strings"
	"testing"
)

// inventedResults give our default a VPT of 90 at the headline threshold, an HNN 60, and all else 20.
func inventedResults() *results {
	r := &results{trials: map[string]*trial{}}
	for _, c := range cpaeCells() {
		headline := Number(20)
		if strings.HasSuffix(c.name, "-default") {
			headline = 90
		} else if strings.HasSuffix(c.name, "-hnn") {
			headline = 60
		}
		m := measures{}
		for _, forecaster := range []string{byModel, byMean, byFrozen} {
			m[forecaster+vpt], m[forecaster+vptDeviation], m[forecaster+vpf] = []Number{99, 95, headline, 10}, []Number{1, 2, 3, 4}, []Number{8, 7, 6, 5}
		}
		r.trials[c.name] = &trial{record: record{Measures: m}}
	}
	return r
}

func TestClipTablesPutEachFigureInItsColumn(t *testing.T) {
	r := inventedResults()
	text := (&Report{Tables: []Table{clipSystems[2].table(r), lostTable(r)}}).Markdown()
	for _, row := range []string{
		"| Our default | 99.0 ± 1.0 | 95.0 ± 2.0 | 90.0 ± 3.0 | 10.0 ± 4.0 | 8.0 | 7.0 | 6.0 | 5.0 | | |\n",
		"| AE + HNN | 99.0 ± 1.0 | 95.0 ± 2.0 | 60.0 ± 3.0 | 10.0 ± 4.0 | 8.0 | 7.0 | 6.0 | 5.0 | 11.0 ± 4.2 | 0.0 |\n",
		"| Swing stick | 10.00 | 40.00 | 0.25 |\n",
	} {
		if !strings.Contains(text, row) {
			t.Errorf("there is no row %q in\n%s", row, text)
		}
	}
}
