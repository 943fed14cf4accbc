package train

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/doppel/doppel/learned/train/internal/convae"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/keypoints"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// The errors here are those of pictures, as shares of the mean picture's squared error.
const (
	// A code that leaves less than wellDrawn has all that moves, and one that leaves more than badlyDrawn has missed a part.
	wellDrawn, badlyDrawn = 0.05, 0.2
	// A forecast that leaves less than wellForecast is not worth another code's contest, and one that leaves
	// more than lostPhase is of little use.
	wellForecast, lostPhase = 0.1, 0.5
	// outOfReach is a lead over a short trial that full training will not make up.
	outOfReach = 10
)

// frameContest lets the codes of frames compete, each with its best dynamics. Errors of different
// codes do not compare, so the forecasts are drawn, and judged by their pixels.
type frameContest struct {
	*training
	footage *footage.Set
	// reading is the job that read the frames, and that trains the keypoints.
	reading *training
	forced  *contestant
	// left is the share of the progress that no stage has taken yet.
	left float64

	// finalists have the leader first.
	finalists   []finalist
	contestants []Contestant
}

// finalist is the winner on one code.
type finalist struct {
	*outcome
	footage.Score
	name string
	// place is its index among all the contestants.
	place    int
	runsAway bool
	// job holds its notes.
	job *recipe.Job
}

// ofFrames makes a fitter of a plan for the contest.
func ofFrames(plan func(*frameContest) error) fitter {
	return func(j *training) (*outcome, error) {
		forced, err := j.model.forced(true)
		if err := cmp.Or(err, footage.CheckTimes(j.Data)); err != nil {
			return nil, err
		}
		c := &frameContest{training: j, forced: forced, left: 1}
		c.reading = c.stage("frames", 0.3)
		c.reading.Expect(footage.Cost(j.Data) + keypoints.Cost)
		c.footage, err = footage.Read(c.reading.Job)
		if c.reading.PassNotes(); err != nil {
			return nil, err
		}
		// A stop leaves the best so far.
		if err := plan(c); err != nil && (j.Context.Err() == nil || c.finalists == nil) {
			return nil, err
		}
		return c.result(), nil
	}
}

// stage is a sub-job that takes a part of the progress that is left.
func (c *frameContest) stage(key string, part float64) *training {
	share := part * c.left
	c.left -= share
	return &training{c.Sub(key).Share(share), c.model, c.options}
}

// allCodes runs each code, cheapest first, unless what is known by then shows that it cannot win.
// Any setting of the keypoints' own chooses them.
func (c *frameContest) allCodes() error {
	search, err := c.beginKeypoints()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(c.model.givenKeys(), func(key string) bool {
		return key != "region" && (c.forced == nil || key != "dynamics" && !slices.Contains(c.forced.keys, key))
	}) {
		return c.finishKeypoints(search)
	}
	components := sync.OnceValues(func() (*pca.Frames, error) { return pca.OfFrames(c.Sub("axes"), c.footage, 0) })
	// linear enters the components if they draw the frames with less than an error.
	entered := false
	linear := func(bar float64) error {
		p, err := components()
		if err != nil || p.Misfit >= bar {
			// Frames that have no components leave the verdict to say that nothing moves.
			return nil
		}
		entered = true
		return c.enterRival(pca.Name, p.Model)
	}

	if search.Lost() {
		if err := linear(wellDrawn); err != nil {
			return err
		}
	}
	if c.finalists != nil && search.Misfit() > outOfReach*c.leader().Forecast {
		c.pass(keypoints.Name, fmt.Sprintf("its short trial left %.2g of the frames' variance", search.Misfit()))
	} else if err := c.finishKeypoints(search); err != nil {
		return err
	}
	if c.Context.Err() != nil || c.leader().Forecast < wellForecast {
		return nil
	}
	if !entered {
		// Where the leader's forecasts hold, another code can gain only by drawing much better.
		bar := c.leader().Drawn
		if c.leader().Forecast > lostPhase {
			bar = c.leader().Forecast
		}
		if err := linear(bar / 2); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(c.finalists, func(f finalist) bool { return f.Drawn < badlyDrawn }) {
		return nil
	}
	return c.enterRival(convae.CpAEName, c.flatCode)
}

// flatCode is the published CpAE, unless its short trials are far behind the leader.
func (c *frameContest) flatCode(j *recipe.Job) (*recipe.Model, error) {
	return convae.Code(j, c.footage, min(1, c.leader().Forecast))
}

// enterRival enters a code whose failure is only recorded, unless it is [recipe.Job.Fatal].
func (c *frameContest) enterRival(name string, code func(*recipe.Job) (*recipe.Model, error)) error {
	err := c.enterCode(name, code)
	if err != nil && !c.Fatal(err) && c.Context.Err() == nil {
		c.pass(name, err.Error())
		return nil
	}
	return err
}

// onlyComponents is the plan of the encoder "pca".
func (c *frameContest) onlyComponents() error {
	p, err := pca.OfFrames(c.Sub("axes"), c.footage, c.model.Latent)
	if err != nil {
		return err
	}
	return c.enterCode(pca.Name, p.Model)
}

func (c *frameContest) beginKeypoints() (*keypoints.Search, error) {
	m := c.model
	if c.forced != nil {
		m.Dynamics = ""
	}
	return keypoints.Begin(c.reading.Job, c.footage, m.keypointOptions(c.encoder()))
}

// finishKeypoints enters the keypoints' plain code, and then their own dynamics on a refined one. Where
// those are the likely winner they are trained first, so that a closed form that is far behind can stop early.
func (c *frameContest) finishKeypoints(search *keypoints.Search) error {
	// Forecasts that have less than so many times the error of drawing leave other dynamics nothing to find.
	const nearly = 1.15
	coder, err := search.Finish()
	if c.reading.PassNotes(); err != nil {
		return err
	}
	c.reading.Finish()
	ownOnly := coder.Curved() || c.forced == nil && c.model.Dynamics != ""
	if ownOnly && c.forced == nil {
		own, err := c.learnMotion(coder)
		if err != nil {
			return err
		}
		own.job.PassNotes()
		return c.enter(c.stage("baseline", 1), own.model)
	}
	plain, err := coder.Model()
	if err != nil {
		return err
	}
	var own *ownMotion
	share := 0.1
	if c.forced == nil && coder.SuitsNetwork() {
		if own, err = c.learnMotion(coder); err != nil {
			return err
		}
		if share = 0.7; own.entry.Built != nil && own.entry.WholeRuns().RunsAway == "" {
			plain.Reached = own.entry.Error()
		}
	}
	if err := c.enter(c.stage("plain", share), plain); err != nil {
		return err
	}
	if own == nil {
		// Settings for the network ask for it to be tried.
		asked := c.model.Width > 0 || c.model.Horizon > 0
		if leader := c.leader(); c.forced != nil || c.Context.Err() != nil || !asked && !leader.runsAway && leader.Forecast < nearly*leader.Drawn {
			return nil
		}
		if own, err = c.learnMotion(coder); err != nil {
			return err
		}
	}
	return c.enterMotion(own)
}

// ownMotion is keypoints with their own dynamics, and those as the judge of tables finds them.
type ownMotion struct {
	job   *recipe.Job
	model *recipe.Model
	entry *recipe.Entry
}

func (c *frameContest) learnMotion(coder *keypoints.Coder) (*ownMotion, error) {
	j := c.stage("motion", 0.9).Job
	coder, err := coder.WithMotion(j)
	if err != nil {
		return nil, err
	}
	model, err := coder.Model()
	if err != nil {
		return nil, err
	}
	table, err := recipe.NewTable(*model.Codes, true, narrowRows)
	if err != nil {
		return nil, err
	}
	j.Finish()
	return &ownMotion{j, model, table.Enter(table.Bare(model))}, nil
}

// enterMotion makes a finalist of the keypoints' own dynamics, once their plain code is one.
func (c *frameContest) enterMotion(own *ownMotion) error {
	header, entry := own.model.Header, own.entry
	if entry.Built == nil {
		return nil
	}
	// The refiner moves a code so little that the baseline of the plain one serves.
	plain := c.finalists[slices.IndexFunc(c.finalists, func(f finalist) bool { return f.model.Header.Encoder == header.Encoder })]
	record := &Contest{Contestants: []Contestant{{Encoder: header.Encoder, Dynamics: header.Dynamics, Error: new(entry.Error()), RunsAway: entry.WholeRuns().RunsAway}}}
	// The two codes are so alike that their errors compare too, and those rest on far more frames than pixels do.
	if rival := c.contestants[plain.place]; !plain.runsAway && entry.Error() >= clearlyBetter**rival.Error {
		c.contestants = append(c.contestants, record.Contestants...)
		return nil
	}
	return c.add(own.job, own.model, &outcome{model: own.model, ofCodes: entry.Model, linear: plain.linear, contest: record})
}

// enterCode enters a code that has a stage of its own.
func (c *frameContest) enterCode(name string, code func(*recipe.Job) (*recipe.Model, error)) error {
	j := c.stage(name, 0.5)
	coding := j.Sub("code").Share(0.5)
	coder, err := code(coding)
	coding.PassNotes()
	if coding.Finish(); err != nil {
		return err
	}
	return c.enter(j, coder)
}

// enter holds the contest of tables on a code, and makes its winner a finalist.
func (c *frameContest) enter(j *training, coder *recipe.Model) error {
	o, err := competing(func(*training) (*recipe.Model, error) { return coder, nil })(j)
	if err != nil {
		return err
	}
	return c.add(j.Job, coder, o)
}

// add scores an outcome's forecasts, and puts it in the lead if it is clearly better. As among
// tables, one that stays in range beats any that runs away.
func (c *frameContest) add(j *recipe.Job, coder *recipe.Model, o *outcome) error {
	j.Finish()
	f := finalist{outcome: o, job: j}
	if o.contest != nil {
		winner := o.contest.Contestants[o.contest.Winner]
		f.name, f.place, f.runsAway = winner.Dynamics+" on "+winner.Encoder, len(c.contestants)+o.contest.Winner, winner.RunsAway != ""
		built, err := o.ofCodes.Build()
		if err != nil {
			return err
		}
		if f.Score, err = c.footage.Score(coder, built); err != nil {
			return err
		}
		c.contestants = append(c.contestants, o.contest.Contestants...)
	}
	c.finalists = append(c.finalists, f)
	// A stop during an encoder's own dynamics leaves them unjudged.
	if leader := c.leader(); o.contest == nil || leader.runsAway && !f.runsAway || leader.runsAway == f.runsAway && f.Forecast < clearlyBetter*leader.Forecast {
		c.finalists[0], c.finalists[len(c.finalists)-1] = f, leader
	}
	// The recipes for tables show nothing as they work, so the leader stands for them.
	leader := c.leader().model
	c.Preview(func() *recipe.Model { return leader })
	c.Announce("comparing the forecast frames")
	return nil
}

func (c *frameContest) leader() finalist { return c.finalists[0] }

// pass records why a code was not finished.
func (c *frameContest) pass(encoder, why string) {
	c.contestants = append(c.contestants, Contestant{Encoder: encoder, Absent: why})
}

// result is the leader, with the record of all the contests.
func (c *frameContest) result() *outcome {
	winner := c.leader()
	if winner.job.PassNotes(); winner.contest == nil {
		return winner.outcome
	}
	record := winner.contest
	record.Contestants, record.Winner = c.contestants, winner.place
	var others []string
	for _, f := range c.finalists[1:] {
		others = append(others, fmt.Sprintf("%.2g for %s", f.Forecast, f.name))
	}
	if others != nil {
		record.Reason = fmt.Sprintf("its forecast frames have %.2g of the mean frame's squared error, beside %s", winner.Forecast, strings.Join(others, " and "))
	}
	return winner.outcome
}
