package train

import (
	"iter"
	"math"
	"runtime"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/kernel"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// faithfulCodes yields the codes that give the rows back well, or nearly as well as the longest does, the shortest first.
func faithfulCodes(c *pca.Components) iter.Seq[*pca.Code] {
	const faithful, nearly = 0.01, 1.5
	return func(yield func(*pca.Code) bool) {
		ranks := c.Ranks()
		for i, rank := range ranks {
			// The next is mostly needed too, so it is cut meanwhile if there is a core for it.
			if i%2 == 0 && runtime.GOMAXPROCS(0) > 1 {
				c.Cut(ranks[i:min(i+2, len(ranks))])
			}
			if code := c.Code(rank); (code.Misfit < faithful || code.Misfit <= nearly*c.Longest().Misfit) && !yield(code) {
				return
			}
		}
	}
}

// fitPCA chooses the length of the code, unless the model has. A longer code holds more of each row, but
// leaves the rows sparser in its space and its dynamics harder to learn. So each length gets quick dynamics,
// and is judged by its decoded forecasts.
func fitPCA(j *training) (*recipe.Model, error) {
	const earns, patience, fine = 0.7, 1, 4e-4
	if j.model.Latent != 0 {
		return pca.Fit(j.Job, j.model.Latent)
	}
	components, err := pca.Find(j.Job, 0)
	if err != nil {
		return nil, err
	}
	var (
		best  *pca.Code
		model *recipe.Model
		rows  *recipe.Table
	)
	least := math.Inf(1)
	// try reports whether a code takes the lead with some dynamics.
	try := func(code *pca.Code, dynamics func(*recipe.Job, *recipe.Table) *recipe.Entry) (bool, error) {
		j.Announce("trying a code of " + recipe.Counted(code.Rank, "number"))
		coder, err := code.Model()
		if err == nil && rows == nil {
			rows, err = recipe.NewField(j.Data, coder.Header.Outputs, fieldRows)
		}
		if err != nil {
			return false, err
		}
		score := 1.0
		if e := quickly(dynamics, j.Sub("length"), *coder.Codes); e != nil {
			// Where all lose track in the end, it is short forecasts that tell them apart.
			decoded := rows.Enter(coder.With(e.Model))
			score, coder.Reached = math.Sqrt(decoded.Error()*nearError(rows, decoded)), e.Error()
		}
		better := best == nil || score < earns*least
		if better {
			best, model, least = code, coder, score
		}
		return better, nil
	}
	// A linear equation is linear only on the longest code.
	if _, parameters := dataset.SplitInputs(j.Data.Train.Inputs); len(parameters) > 0 {
		if _, err := try(components.Longest(), kernel.Varying); err != nil {
			return nil, err
		}
	}
	idle := 0
	done := func() bool { return least < fine || idle == patience || best != nil && j.Context.Err() != nil }
	for code := range faithfulCodes(components) {
		if done() {
			break
		}
		if better, err := try(code, oneRowKernel); err != nil {
			return nil, err
		} else if idle++; better {
			idle = 0
		}
		// The next code is not cut for nothing.
		if done() {
			break
		}
	}
	best.Note(j.Job)
	return model, nil
}

func oneRowKernel(j *recipe.Job, t *recipe.Table) *recipe.Entry {
	e, _ := kernel.Fit(j, t, kernel.Settings{Lags: 1}) // With no entry, the code has no score.
	return e
}

// quickly fits dynamics to a field's code with none of their costlier steps. It is nil if there are none.
func quickly(dynamics func(*recipe.Job, *recipe.Table) *recipe.Entry, j *recipe.Job, codes dataset.Split) *recipe.Entry {
	table, err := recipe.NewTable(codes, true, fieldRows)
	if err != nil || !table.Judge.HasTrials() {
		return nil
	}
	table.Quick = true
	return dynamics(j.On(codes), table)
}
