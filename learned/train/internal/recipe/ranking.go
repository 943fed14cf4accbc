package recipe

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/judge"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Entry is a model that the judge has scored.
type Entry struct {
	*Model
	// Built is nil for a model that cannot be recorded, as when its weights are not finite. Err says why.
	Built *learned.Model
	Err   error
	judge.Score
	// These are worked out when they are first asked for. elsewhere is the error on the rest of the
	// recordings that a piece was cut out of, and beyond their ends. It may be 0.
	WholeRuns func() judge.WholeRuns
	Overflows func() bool
	elsewhere func() float64
	// Size counts the numbers that were fitted, and those of the state.
	Size int
	// luck is the logarithm of the factor by which a model of its size may have lowered its error by chance.
	luck float64
}

// Error is what entries are ranked by. A held-out piece may be the easy part of its recording, so a
// model is taken to be no better than it is on the rest.
func (e *Entry) Error() float64 { return max(e.Score.Error(), e.elsewhere()) }

// Doubt makes the entry's error at least so great.
func (e *Entry) Doubt(least float64) {
	least = max(least, e.elsewhere())
	e.elsewhere = func() float64 { return least }
}

// Enter records a model and has the judge score it.
func (t *Table) Enter(m *Model) *Entry {
	e := &Entry{Model: m, WholeRuns: func() judge.WholeRuns { return judge.WholeRuns{} }, elsewhere: func() float64 { return 0 }}
	e.Overflows = sync.OnceValue(func() bool { return e.Built != nil && t.Judge.Overflows(e.Built) })
	if e.Built, e.Err = m.Build(); e.Err != nil {
		e.Score = judge.Score{Cold: math.Inf(1), Warm: math.Inf(1)}
		return e
	}
	e.Score, e.WholeRuns = t.Judge.Score(e.Built), sync.OnceValue(func() judge.WholeRuns { return t.Judge.WholeRuns(e.Built) })
	e.Size = m.fitted() + e.Built.Info().State
	e.luck = luck(e.Size, t.Judge.HeldOut())
	e.elsewhere = sync.OnceValue(func() float64 { return t.elsewhere(e) })
	return e
}

// elsewhere is an entry's error on more than the held-out rows.
func (t *Table) elsewhere(e *Entry) float64 {
	// Of models that the data hardly tell apart, the one that holds further on is to win. One forecast
	// in three is taken to go there, and past hopeless times the error, the rest is chance.
	const share, hopeless = 1.0 / 3, 10
	own := e.Score.Error()
	if t.seen.HasTrials() {
		own = max(own, t.seen.Score(e.Built).Error())
	}
	if t.onwards != nil {
		own *= math.Pow(min(max(t.onwards.Score(e.Built).Error()/own, 1), hopeless), share)
	}
	return own
}

// luck is 2·ln(k)/n for a model of k numbers that is judged on n values. Among a few numbers, each more costs
// about Akaike's 1/2n. The many of a network are held in by its penalties, and cost far less.
func luck(numbers, values int) float64 {
	return 2 * math.Log(float64(numbers)) / float64(max(values, 1))
}

// CrossValidate holds out each other piece of a short table in turn, fits the entry's structure to the
// rest, and takes the geometric mean of those errors for the entry's error elsewhere. On so few rows,
// a model's error on those that it saw says little. It does nothing to a model that cannot be refitted.
func (t *Table) CrossValidate(j *Job, e *Entry) {
	const mostValues = 4000
	folds := sequence.Folds(t.recordings)
	if e.Refit == nil || len(folds) == 0 || float64(t.All.Len()*len(t.All.Outputs)) > mostValues*j.Effort() {
		return
	}
	logs, count := 0.0, 0.0
	for _, fold := range folds {
		series, _, err := sequence.NewSeries(t.data, fold, t.Series.OneUnit)
		own := t.Judge.Of(fold)
		if err != nil || j.Context.Err() != nil {
			return
		}
		if !own.HasTrials() {
			continue
		}
		// A structure that cannot be fitted is as bad as can be, whose logarithm is 0.
		count++
		if m := e.Refit(series); m != nil {
			if built, err := m.Build(); err == nil {
				logs += math.Log(own.Score(built).Error())
			}
		}
	}
	if count > 0 {
		e.Doubt(math.Exp(logs / count))
	}
}

// Ranking is entries in the order of their preference: the simplest and cheapest first.
type Ranking struct {
	// Margin is the share of an earlier entry's error that a later one must get below.
	Margin  float64
	Entries []*Entry
	// Price, unless it is nil, multiplies an entry's error, by more for a larger model.
	Price func(*Entry) float64
}

// Relative is what an entry's error is multiplied by, to be compared with another's.
func (r *Ranking) Relative(e, other *Entry) float64 {
	relative := math.Exp(e.luck - other.luck)
	if r.Price != nil {
		relative *= r.Price(e) / r.Price(other)
	}
	return relative
}

// Add reports whether the entry is the new leader.
func (r *Ranking) Add(e *Entry) bool {
	r.Entries = append(r.Entries, e)
	return r.Leader() == e
}

// Leader is the best entry by its error alone. It is nil if none could be recorded.
func (r *Ranking) Leader() (best *Entry) {
	for _, e := range r.Entries {
		if e.Built == nil {
			continue
		} else if best == nil {
			best = e
			continue
		}
		// Most lose on the held-out rows, which saves scoring them elsewhere.
		if bar := r.Margin * best.Error() * r.Relative(best, e); e.Score.Error() < bar && e.Error() < bar {
			best = e
		}
	}
	return best
}

// Winner is the leader of those whose long runs stay in range, or of all if none does.
func (r *Ranking) Winner() *Entry {
	rest := Ranking{r.Margin, slices.Clone(r.Entries), r.Price}
	for best := rest.Leader(); best != nil; best = rest.Leader() {
		if best.WholeRuns().RunsAway == "" {
			return best
		}
		rest.Entries = slices.DeleteFunc(rest.Entries, func(e *Entry) bool { return e == best })
	}
	return r.Leader()
}

// NewSearch ranks one recipe's own candidates.
func NewSearch() *Ranking { return &Ranking{Margin: 0.99} }

// Unsuited is the error of a recipe that does not apply to the data. It says why.
type Unsuited string

func (u Unsuited) Error() string { return string(u) }

// Deferred is the error of a recipe that has found itself behind, and holds its costliest work back until
// all the others have run. It is then called as a recipe is, unless the leader leaves nothing to find.
type Deferred func(*Job, *Table) (*Entry, error)

func (Deferred) Error() string { return "it was behind the leader" }

// Fatal reports whether a contestant's error must end the training, as one of the journal or of a device
// must. Any other only leaves the contest to its rivals.
func (j *Job) Fatal(err error) bool {
	_, unsuited := errors.AsType[Unsuited](err)
	_, deferred := errors.AsType[Deferred](err)
	_, ofJournal := errors.AsType[fit.JournalError](err)
	return ofJournal || err != nil && !unsuited && !deferred && j.Trainer.Device != nil
}

// TooShort is the error for recordings of which nothing can be forecast.
func TooShort(data dataset.Split) error {
	return Unsuited(fmt.Sprintf("the recordings are too short to learn motion from: the %d training rows and the %d held out "+
		"each need 3 in a row with a value in every column", data.Train.Len(), data.Validation.Len()))
}

// Result is the winner, for a recipe to return.
func (r *Ranking) Result() (*Entry, error) {
	if winner := r.Winner(); winner != nil {
		return winner, nil
	}
	if len(r.Entries) > 0 {
		return nil, Unsuited(r.Entries[0].Err.Error())
	}
	return nil, Unsuited("too few rows in a row have every column")
}
