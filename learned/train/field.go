package train

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

const fieldEncoder = "field"

// settledOnField says why gradient descent is not worth trying on a field's code, if it is not.
func settledOnField(t *recipe.Table, leader *recipe.Entry) string {
	// A small network adds little to a longer code.
	const longestCode = 8
	switch {
	case len(t.Series.Outputs) > longestCode:
		return "the field's code is too long for it"
	case beyondDescent(t, leader):
		return "gradient descent seldom gets so low an error on a field"
	}
	return ""
}

// beyondDescent reports whether a model of a field has an error that gradient descent seldom gets below. It looks
// only some rows ahead, since chaos makes any error large in the end.
func beyondDescent(t *recipe.Table, e *recipe.Entry) bool {
	const floor = 0.01
	return nearError(t, e) < floor && e.WholeRuns().RunsAway == ""
}

// nearError is that of short forecasts.
func nearError(t *recipe.Table, e *recipe.Entry) float64 {
	const rows = 16
	if e.Built == nil {
		return math.Inf(1)
	}
	return t.Judge.Within(rows).Score(e.Built).Error()
}

// snapshotEncoder is the default encoder for a table that needs one, and otherwise empty.
func snapshotEncoder(model Model, data dataset.Set) string {
	switch {
	case data.Runs[0].Times == nil || model.Dynamics == NoDynamics:
		return vae.Name
	case isWide(data):
		return fieldEncoder
	case model.Description() != "":
		return vae.Name
	}
	return ""
}

// fitField lets the codes of a wide table compete: its principal components, and then a VAE.
func fitField(j *training) (*outcome, error) {
	m := j.model
	forced, err := m.forced(true)
	switch variational := m.Manifold != "" || m.HasCloud() || m.Width > 0 || !reflect.ValueOf(m.VAE).IsZero(); {
	case err != nil:
		return nil, err
	case variational || forced == nil && m.Dynamics != "" || j.Data.Train.Runs[0].Times == nil:
		return competing(fitVAE)(j)
	}
	linear := training{j.Sub(pca.Name).Share(0.6), m, j.options}
	best, err := competing(fitPCA)(&linear)
	if linear.PassNotes(); err != nil || forced != nil || best.explained || j.Context.Err() != nil {
		return best, err
	}
	linear.Finish()

	rows, err := recipe.NewField(j.Data, best.model.Header.Outputs, fieldRows)
	if err != nil {
		return nil, err
	}
	leader := rows.Enter(cmp.Or(best.beforeRefit, best.model))
	if beyondDescent(rows, leader) {
		return best, nil
	}
	variational := training{j.Sub(vae.Name).Share(0.2), m, j.options}
	rival, err := variational.rivalVAE(leader)
	if j.Fatal(err) {
		return nil, err
	} else if err != nil {
		best.contest.Contestants = append(best.contest.Contestants, Contestant{Encoder: vae.Name, Absent: err.Error()})
	}
	if err != nil || rival.contest == nil {
		return best, nil
	}
	challenger := rows.Enter(cmp.Or(rival.beforeRefit, rival.model))
	ranking := recipe.Ranking{Margin: clearlyBetter, Entries: []*recipe.Entry{leader, challenger}}
	contestants := slices.Concat(best.contest.Contestants, rival.contest.Contestants)
	loser := challenger
	if ranking.Winner() == challenger {
		variational.PassNotes()
		rival.linear, rival.contest.Winner = best.linear, rival.contest.Winner+len(best.contest.Contestants)
		best, loser = rival, leader
	}
	best.contest.Contestants = contestants
	best.contest.Reason += fmt.Sprintf(" on its code; decoded, that error is %.2g, beside %.2g for the best on the %s code",
		ranking.Winner().Error(), loser.Error(), loser.Header.Encoder)
	return best, nil
}

// rivalVAE holds the contest on the code of a VAE, unless its short trial is far behind the leader.
func (j *training) rivalVAE(leader *recipe.Entry) (*outcome, error) {
	// This is a lead over a VAE's trial that full training will not make up, and this a trial that learned nothing.
	const outOfReach, useless = 4, 0.7
	// The VAE works on principal components, which the rows of fields are already.
	outer := func(m *recipe.Model) *recipe.Model { return m }
	if !dataset.Reduced(j.Data.Train.Outputs) {
		components, err := pca.Find(j.Job, 0)
		if err != nil {
			return nil, err
		}
		coder, err := components.Whole()
		if err != nil {
			return nil, err
		}
		j.Job, outer = j.On(*coder.Codes), coder.Around
	}
	snapshots, err := reduction.Read(j.Job, "")
	if err != nil {
		return nil, err
	}
	trial, err := vae.Choose(j.Job, snapshots, j.model.vaeOptions(vae.Name))
	if err != nil {
		return nil, err
	}
	if trial.Score > min(outOfReach*leader.Error(), useless) {
		return nil, recipe.Unsuited(fmt.Sprintf("its short trial had an error of %.2g", trial.Score))
	}
	rival, err := competing(func(*training) (*recipe.Model, error) {
		v, err := trial.Train()
		if err != nil {
			return nil, err
		}
		return v.Finish()
	})(j)
	if err != nil || rival.contest == nil {
		return rival, err
	}
	if rival.model = outer(rival.model); rival.beforeRefit != nil {
		rival.beforeRefit = outer(rival.beforeRefit)
	}
	return rival, nil
}
