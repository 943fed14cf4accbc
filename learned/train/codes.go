package train

import (
	"cmp"
	"errors"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// A table's contestants must start from narrowRows. Those of a field start from one row, as a
// simulation starts from its initial condition.
const narrowRows, fieldRows = 2, 1

// fitRows holds the contest on a table whose rows are its codes.
func fitRows(j *training) (*outcome, error) {
	if j.Data.Train.Interval() == 0 {
		return nil, errors.New("rows need times to learn motion from: give their rate")
	}
	forced, err := j.model.forced(false)
	if err != nil {
		return nil, err
	}
	if forced == nil && j.model.Dynamics != "" {
		forced = namedKind(j.model.Dynamics)
	}
	table, err := recipe.NewTable(j.Data, false, narrowRows)
	if err != nil {
		return nil, err
	}
	return (&contest{job: j.Job, table: table, model: j.model, encoder: recipe.NoEncoder, forced: forced}).run()
}

// encoderFit trains an encoder and its decoder, with any dynamics of its own, and gives their codes.
type encoderFit func(*training) (*recipe.Model, error)

// competing holds the contest on an encoder's codes. Any dynamics of its own take part.
func competing(fit encoderFit) fitter {
	return func(j *training) (*outcome, error) { return j.fitCodes(fit, false) }
}

// unrivalled keeps an encoder's own dynamics, as a published method has them, unless the model chooses others.
func unrivalled(fit encoderFit) fitter {
	return func(j *training) (*outcome, error) { return j.fitCodes(fit, true) }
}

func (j *training) fitCodes(fit encoderFit, unrivalled bool) (*outcome, error) {
	forced, err := j.model.forced(true)
	if err != nil {
		return nil, err
	}
	own := *j
	if forced != nil {
		own.model.Dynamics = ""
	}
	coder, err := fit(&own)
	if err != nil {
		return nil, err
	}
	c := &contest{model: j.model, encoder: coder.Header.Encoder, forced: forced, ownLater: coder.Keypoints != nil}
	if coder.Dynamics == nil && forced == nil && j.model.Dynamics != "" && j.model.Dynamics != NoDynamics {
		c.forced = namedKind(j.model.Dynamics)
	}
	c.ownOnly = coder.Dynamics != nil && forced == nil && (unrivalled || coder.Curved || j.model.Dynamics != "")
	switch frames := j.Data.Train.HasFrames(); {
	case forced != nil && (coder.Codes == nil || coder.Curved):
		return nil, errors.New("the dynamics " + forced.name + " need a flat code and rows with times: leave out manifold and cloud, or choose other dynamics")
	case coder.Codes == nil || c.ownOnly && !frames || j.Context.Err() != nil && coder.Dynamics != nil:
		// A table's linear baseline is of its rows, and not of a code that was made to suit other dynamics.
		return &outcome{model: coder}, nil
	}
	c.job = j.Sub("dynamics").On(*coder.Codes).Share(j.Left())
	if c.table, err = recipe.NewTable(*coder.Codes, true, coldRows(j.Data.Train)); err != nil {
		return nil, err
	}
	if c.table.Rival = coder.Reached; coder.Dynamics != nil && forced == nil {
		c.own = c.table.Bare(coder)
	}
	o, err := c.run()
	if err != nil {
		return nil, err
	}
	c.job.PassNotes()
	return o.through(coder, c.own), nil
}

func coldRows(set dataset.Set) int {
	if isWide(set) {
		return fieldRows
	}
	return narrowRows
}

// through puts the models of a contest on codes behind their encoder. own is the encoder's own
// dynamics as they competed, or nil.
func (o *outcome) through(coder, own *recipe.Model) *outcome {
	whole := *o
	whole.ofCodes = cmp.Or(o.beforeRefit, o.model)
	if whole.model = coder; o.model != own {
		whole.model = coder.With(o.model)
	}
	if o.beforeRefit != nil {
		whole.beforeRefit = coder.With(o.beforeRefit)
		if refitted := *coder; coder.RefitDecoder != nil {
			refitted.Decode = coder.RefitDecoder()
			whole.model = refitted.With(o.model)
		}
	}
	switch {
	case o.linear == nil:
	case coder.Header.Framing != nil:
		// A second copy of the encoder would double the file, so the baseline of frames is of the winner's code.
		whole.linear = o.linear.OnCodeOf(o.model)
	case coder.Dynamics == nil:
		whole.linear = coder.With(o.linear)
	default:
		whole.linear = nil
	}
	return &whole
}

// linearBaseline is the linear contestant on a table's rows, or on the principal components of a wide one.
func (j *training) linearBaseline() *recipe.Model {
	baseline := training{j.Sub("baseline").On(j.Data), Model{Dynamics: contestants[slices.IndexFunc(contestants, func(c contestant) bool { return c.round == linearRound })].name}, j.options}
	fit := fitter(fitRows)
	if isWide(j.Data.Train) {
		fit = competing(func(j *training) (*recipe.Model, error) { return pca.Fit(j.Job, 0) })
		// Each run has a start of its own to fit, and a few hundred fix the system as well as thousands do.
		const mostRuns = 256
		for _, set := range []*dataset.Set{&baseline.Data.Train, &baseline.Data.Validation} {
			set.Runs = numeric.Spaced(set.Runs, mostRuns)
		}
	}
	// Rows that are too few for it have no baseline.
	o, _ := fit(&baseline)
	return cmp.Or(o, new(outcome)).linear
}
