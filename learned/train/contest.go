package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// clearlyBetter is the share of a simpler contestant's error that another must get below.
const clearlyBetter = 0.95

// tolerated is the multiple of a model's error below which the same model, tuned or refitted, takes its place.
const tolerated = 1.1

// outcome is what a contest comes to.
type outcome struct {
	// model is the winner. beforeRefit is the same before its last fit took in the held-out rows, or
	// nil if it had no such fit.
	model, beforeRefit *recipe.Model
	// ofCodes is the winner as the judge saw it, on the table of an encoder's codes. It is nil with no encoder.
	ofCodes *recipe.Model
	// linear is the linear baseline, or nil.
	linear *recipe.Model
	// contest is nil where nothing competed.
	contest *Contest
	// explained says that the winner leaves gradient descent nothing to find: see [contest.settled].
	explained bool
}

// contest finds the dynamics of one table.
type contest struct {
	job   *recipe.Job
	table *recipe.Table
	model Model
	// encoder names the code that the table holds.
	encoder string
	// forced is the only contestant that may win, if the model chose one. own is an encoder's own
	// dynamics, which stand for the descent round, and with ownOnly have no rivals but the baselines.
	forced  *contestant
	own     *recipe.Model
	ownOnly bool
	// ownLater says that such dynamics are yet to be trained, if the closed forms leave room for them.
	ownLater bool

	ranking recipe.Ranking
	results []result
}

// result is how one contestant did: its entry, or why it has none.
type result struct {
	contestant
	job   *recipe.Job
	entry *recipe.Entry
	err   error
}

// roundShares are the rounds' parts in the progress of a contest.
var roundShares = [rounds]float64{0.01, 0.05, 0.15, 0.4, 0.25, 0.1}

func (c *contest) run() (*outcome, error) {
	c.ranking.Margin, c.ranking.Price = clearlyBetter, c.price
	for r := range rounds {
		if err := c.play(r); err != nil {
			return nil, err
		}
	}
	if c.own != nil {
		c.add(result{contestant: contestant{name: c.own.Header.Dynamics, round: descentRound}, entry: c.table.Enter(c.own)})
	}
	c.job.SkipTo(0.9)
	c.job.Announce("calibrating")
	c.tune()
	c.crossValidate()
	winner, refitted, err := c.refittedWinner()
	if err != nil {
		return nil, err
	}
	if winner.job != nil {
		winner.job.PassNotes()
	}
	if h := cmp.Or(refitted, winner.entry).Built.Info(); c.encoder == recipe.NoEncoder && h.History > h.MinHistory {
		c.job.Note(fmt.Sprintf("a start needs %d of the latest rows, and is best from %d (%.3g s)", h.MinHistory, h.History, float64(h.History-1)*h.Interval))
	}
	o := &outcome{contest: c.record(winner), explained: c.settled(winner.entry, descentRound) != ""}
	if linear := c.linear(); linear != nil {
		o.linear = linear.Model
	}
	if refitted == nil {
		o.model = c.table.Finish(winner.entry)
	} else {
		o.model, o.beforeRefit, o.contest.Refitted = c.table.Finish(refitted), winner.entry.Model, true
	}
	return o, nil
}

// price multiplies an entry's error for what held-out pieces cannot show. A small model holds better beyond the
// data, so one with a hundred times the numbers must be a tenth better.
func (c *contest) price(e *recipe.Entry) float64 {
	const forSize, overflow, onlyNoise = 0.02, 2, 0.8
	p := math.Pow(float64(e.Size), forSize)
	if e.Overflows() {
		return overflow * p
	} else if c.leavesOnlyNoise(e) {
		return onlyNoise * p
	}
	return p
}

// leavesOnlyNoise reports whether an entry follows whole recordings to within a small white noise. It then
// has the system's slow states too. On a very short log, which of two close models passes that test is chance.
func (c *contest) leavesOnlyNoise(e *recipe.Entry) bool {
	const fewest = 50
	return c.table.Judge.HeldOut() >= fewest && e.Score.Error() < recipe.SmallError && e.WholeRuns().AtNoise
}

// tune gives a better start and filter to each entry that may win by that.
func (c *contest) tune() {
	const mostGain = 1.5
	leader := c.ranking.Winner()
	parallel.For(len(c.results), func(i int) {
		r := &c.results[i]
		if r.entry == nil || r.round == trivialRound || c.ownOnly {
			return
		}
		if c.forced == nil && r.entry.Error() < mostGain*leader.Error() || c.forced != nil && r.name == c.forced.name {
			// A filter may suit the held-out piece alone.
			if tuned := c.table.Tune(c.job.Context, r.entry); tuned.Error() < tolerated*r.entry.Error() {
				r.entry = tuned
			}
		}
	})
	c.ranking.Entries = c.entries(rounds)
}

// crossValidate tests the leader harder, and any that then takes its place.
func (c *contest) crossValidate() {
	var tested []*recipe.Entry
	for e := c.ranking.Winner(); e != nil && !e.Exact && c.forced == nil && !c.ownOnly && !slices.Contains(tested, e); e = c.ranking.Winner() {
		c.table.CrossValidate(c.job, e)
		tested = append(tested, e)
	}
}

// entries lists those of the rounds up to last.
func (c *contest) entries(last round) (entries []*recipe.Entry) {
	for _, r := range c.results {
		if r.entry != nil && r.round <= last {
			entries = append(entries, r.entry)
		}
	}
	return entries
}

// linear is the linear contestant's entry, if it has one yet.
func (c *contest) linear() *recipe.Entry {
	if i := slices.IndexFunc(c.results, func(r result) bool { return r.round == linearRound }); i >= 0 {
		return c.results[i].entry
	}
	return nil
}

// play runs the contestants of a round side by side.
func (c *contest) play(r round) error {
	var playing []result
	field := contestants
	if c.forced != nil && contestantNamed(c.forced.name) == nil {
		field = append(slices.Clip(field), *c.forced)
	}
	field = append(slices.Clip(field), c.deferred(r)...)
	table := *c.table
	table.Leader, table.Linear, table.Forced = c.ranking.Winner(), c.linear(), c.forced != nil
	table.ClosedForm = (&recipe.Ranking{Margin: clearlyBetter, Entries: c.entries(closedFormRound)}).Winner()
	for _, one := range field {
		switch settled := c.settled(table.Leader, r); {
		case one.round != r:
		case r <= linearRound || c.forced != nil && one.name == c.forced.name:
			playing = append(playing, result{contestant: one})
		case c.forced != nil || c.ownOnly || (c.own != nil || c.ownLater) && r >= descentRound:
		case one.only != nil && !one.only(c):
		case settled != "":
			c.add(result{contestant: one, err: recipe.Unsuited(settled)})
		default:
			playing = append(playing, result{contestant: one})
		}
	}
	jobs := make([]*recipe.Job, len(playing))
	for i := range playing {
		playing[i].job = c.job.Sub(playing[i].name).Share(roundShares[r] / float64(len(playing)))
		jobs[i] = playing[i].job
	}
	err := c.job.SideBySide(jobs, func(i int, job *recipe.Job) error {
		p := &playing[i]
		// A baseline takes no settings that were meant for another recipe.
		model := c.model
		if c.forced == nil || p.name != c.forced.name {
			model = Model{}
		}
		if p.entry, p.err = p.fit(job, &table, model); job.Fatal(p.err) {
			return p.err
		}
		return nil
	})
	for _, p := range playing {
		c.add(p)
	}
	return err
}

// deferred takes those that held their work back out of the results, if this is the round in which they go on.
func (c *contest) deferred(r round) (field []contestant) {
	c.results = slices.DeleteFunc(c.results, func(own result) bool {
		rest, ok := errors.AsType[recipe.Deferred](own.err)
		if ok = ok && r == deferredRound; ok {
			field = append(field, contestant{name: own.name, round: r, fit: func(j *recipe.Job, t *recipe.Table, _ Model) (*recipe.Entry, error) { return rest(j, t) }})
		}
		return ok
	})
	return field
}

func (c *contest) add(r result) {
	if r.entry != nil && r.entry.Built == nil {
		r.entry, r.err = nil, recipe.Unsuited(r.entry.Err.Error())
	}
	if c.results = append(c.results, r); r.entry != nil {
		c.ranking.Add(r.entry)
	}
}

// settled says why the leader leaves a round nothing to find, if it does.
func (c *contest) settled(leader *recipe.Entry, r round) string {
	// A map that no line follows also leaves errors that look like noise, but large ones.
	switch {
	case leader == nil || r <= linearRound:
	case leader.Exact:
		return "the leader is exact, but for rounding"
	case leader.WholeRuns().AtNoise && (r >= descentRound || leader.Error() < recipe.SmallError):
		return "the leader's errors are white noise"
	case c.job.Context.Err() != nil:
		return "training was stopped"
	case r >= descentRound && c.table.IsOfField():
		return settledOnField(c.table, leader)
	}
	return ""
}

// winner is the contestant that was chosen, or else the judge's.
func (c *contest) winner() (result, error) {
	if c.ownOnly {
		own := c.results[len(c.results)-1]
		return own, own.err
	}
	if c.forced != nil {
		chosen := c.results[slices.IndexFunc(c.results, func(r result) bool { return r.name == c.forced.name })]
		if _, unsuited := errors.AsType[recipe.Unsuited](chosen.err); unsuited {
			chosen.err = fmt.Errorf("the dynamics %q cannot be fitted: %w", chosen.name, chosen.err)
		}
		return chosen, chosen.err
	}
	if !c.table.Judge.HasTrials() || !c.ownLater && !slices.ContainsFunc(c.results, func(r result) bool { return r.round > trivialRound && r.entry != nil }) {
		if c.own != nil {
			return c.results[len(c.results)-1], c.results[len(c.results)-1].err
		}
		return result{}, recipe.TooShort(c.job.Data)
	}
	best := c.ranking.Winner()
	return c.results[slices.IndexFunc(c.results, func(r result) bool { return r.entry == best })], nil
}

// refittedWinner is the winner with its refit, which may be nil. A refit that comes out worse casts doubt on
// its winner, which may then lose its place.
func (c *contest) refittedWinner() (winner result, refitted *recipe.Entry, err error) {
	var tried []*recipe.Entry
	for winner, err = c.winner(); err == nil && !slices.Contains(tried, winner.entry); winner, err = c.winner() {
		if refitted, err = c.refit(winner.entry); refitted != nil || err != nil {
			break
		}
		tried = append(tried, winner.entry)
	}
	return winner, refitted, err
}

// refit is the winner fitted to the held-out rows too, or nil if it cannot be or comes out worse on them.
func (c *contest) refit(winner *recipe.Entry) (*recipe.Entry, error) {
	lastFit := winner.LastFit
	if winner.Refit != nil {
		lastFit = func() (*recipe.Model, error) { return winner.Refit(c.table.All), nil }
	}
	if lastFit == nil || c.job.Context.Err() != nil {
		return nil, nil
	}
	c.job.Announce("fitting the winner to all rows")
	m, err := lastFit()
	if m == nil {
		return nil, err
	}
	e := c.table.Enter(m)
	if e.Built == nil {
		return nil, nil
	}
	if e.Score.Error() >= tolerated*winner.Score.Error() {
		// The best of many fits may only have been lucky on the held-out rows.
		winner.Doubt(math.Sqrt(winner.Error() * e.Error()))
		return nil, nil
	}
	if e.WholeRuns().RunsAway != "" {
		return nil, nil
	}
	return e, nil
}
