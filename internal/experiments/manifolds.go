package experiments

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/manifold"
)

// The measures of a cell of Table 2.
const (
	// byNoise has the error at each of addedNoise.
	byNoise = "by_noise"
	// byTraining has the error with no added noise after each quarter of training but the last, and
	// then that of the finished model.
	byTraining = "by_training"
)

var addedNoise = []float64{0, 0.01, 0.05, 0.1, 0.5}

// published is a row of Table 2 of Lopez and Atzberger (2021): its errors after 1000, 2000 and 3000
// epochs, the final one, and those with noise added.
type published [8]Number

// surface is one half of Table 2.
type surface struct {
	name, title, scenario string
	// published is by latent space: the manifold, R², R⁴ and R¹⁰.
	published [4]published
}

var surfaces = []surface{
	{"torus", "Arm (torus)", "arm-points", [4]published{
		{6.6087e-2, 6.6564e-2, 6.6465e-2, 6.6015e-2, 6.7099e-2, 8.0608e-2, 1.1198e-1, 4.1988e-1},
		{1.6540e-1, 1.2931e-1, 9.9903e-2, 8.0648e-2, 8.5879e-2, 9.7220e-2, 1.2867e-1, 4.5063e-1},
		{8.0006e-2, 7.6302e-2, 7.5875e-2, 7.5626e-2, 7.6347e-2, 9.0536e-2, 1.2649e-1, 4.9187e-1},
		{8.3411e-2, 8.4569e-2, 8.4673e-2, 8.4143e-2, 8.4780e-2, 1.0094e-1, 1.3946e-1, 5.2050e-1},
	}},
	{"klein", "Klein bottle", "klein-points", [4]published{
		{5.7734e-2, 5.7559e-2, 5.7469e-2, 5.7435e-2, 5.9816e-2, 6.9934e-2, 9.6493e-2, 4.0121e-1},
		{1.1802e-1, 9.0728e-2, 8.0578e-2, 7.1026e-2, 1.0120e-1, 1.0932e-1, 1.3154e-1, 4.8837e-1},
		{6.9057e-2, 6.5593e-2, 6.4047e-2, 6.3771e-2, 6.3885e-2, 7.6096e-2, 1.0354e-1, 4.5769e-1},
		{6.8899e-2, 6.9802e-2, 7.0953e-2, 6.8871e-2, 7.4587e-2, 8.8233e-2, 1.2082e-1, 4.8182e-1},
	}},
}

// variant is a row of a surface's tables.
type variant struct {
	label string
	cell
	published *published
}

// cloudSide is the number of points along each side of the paper's cloud.
const cloudSide = 200

func (s surface) variants() []variant {
	vae := func(label, name string, published *published, sets ...string) variant {
		return variant{label, cell{s.name + "-" + name, s.scenario, sets, measurePointVAE}, published}
	}
	// The rows that compare latent spaces have the paper's loss, which sees no added noise.
	plain := func(label, name string, published *published, sets ...string) variant {
		return vae(label, name, published, append(sets, "model.encoder_sigma=0.082", "model.prior_sigma=0.5", "model.stiffness=0", "model.jitter=0")...)
	}
	variants := []variant{
		vae("Manifold, tuned", "tuned", &s.published[0]),
		plain("Manifold, the paper's networks", "paper", &s.published[0], "model.layers=[100, 500, 100]", "model.activation=leaky-relu"),
		plain("Manifold", "plain", &s.published[0]),
	}
	for i, n := range []int{2, 4, 10} {
		variants = append(variants, plain("R"+[]string{"²", "⁴", "¹⁰"}[i], fmt.Sprint("r", n), &s.published[1+i], fmt.Sprint("model.manifold=R", n)))
	}
	if s.name == "klein" {
		cloud := vae("Manifold as a 200×200 cloud, tuned", "cloud", &s.published[0])
		cloud.measure = func(ctx context.Context, t *trial) (measures, error) {
			m, err := manifold.Parse(s.name, nil)
			if err != nil {
				return nil, err
			}
			t.Model.Manifold, t.Model.CloudPoints = manifold.CloudName, angleGrid(cloudSide, m.Ambient(), m.Surface().Point)
			return measurePointVAE(ctx, t)
		}
		variants = slices.Insert(variants, 1, cloud)
	}
	return variants
}

func (s surface) exact() cell { return cell{s.name + "-exact", s.scenario, nil, measureProjection} }

func manifoldCells() (cells []cell) {
	for _, s := range surfaces {
		for _, v := range s.variants() {
			cells = append(cells, v.cell)
		}
		cells = append(cells, s.exact())
	}
	return cells
}

func measurePointVAE(ctx context.Context, t *trial) (measures, error) {
	test, err := newPointTest(t)
	if err != nil {
		return nil, err
	}
	var quarters [3]*learned.Model
	var failure error
	t.Train.Checkpoint = func(done float64, current func() (*learned.Model, error)) {
		if done == 0 { // A torn encoder starts again.
			clear(quarters[:])
		}
		for i, model := range quarters {
			if model == nil && done >= float64(i+1)/4 {
				quarters[i], err = current()
				failure = errors.Join(failure, err)
			}
		}
	}
	final, fitErr := t.fit(ctx)
	if err := errors.Join(fitErr, failure); err != nil {
		return nil, err
	}
	result := measures{}
	if result[byNoise], err = test.errors(reconstruct(final), addedNoise); err != nil {
		return nil, err
	}
	for _, model := range quarters {
		errs := []Number{Number(math.NaN())} // Training that diverges ends early.
		if model != nil {
			if errs, err = test.errors(reconstruct(model), addedNoise[:1]); err != nil {
				return nil, err
			}
		}
		result[byTraining] = append(result[byTraining], errs[0])
	}
	result[byTraining] = append(result[byTraining], result[byNoise][0])
	return result, nil
}

// measureProjection scores the nearest point of the true surface, which no model is shown.
func measureProjection(_ context.Context, t *trial) (measures, error) {
	test, err := newPointTest(t)
	if err != nil {
		return nil, err
	}
	cloud, err := manifold.NewCloud(angleGrid(cloudSide, test.width, test.point), 2)
	if err != nil {
		return nil, err
	}
	errs, err := test.errors(func(estimate, noisy []float64) error { cloud.Project(estimate, noisy); return nil }, addedNoise)
	return measures{byNoise: errs}, err
}

func manifoldReport(r *results) (*Report, error) {
	const (
		noiseNote = "mean‖estimate − clean‖ / mean‖clean‖ over 100,000 unseen points. Every input has the scenario's own noise, and σ is added to that. " +
			"The tuned rows train with jitter and stiffness; the others have the paper's loss, and see no added noise until the test. " +
			"The paper's networks are 100-500-100 leaky ReLU, here started and trained as ours are."
		trainingNote = "The error with no added noise. The published columns are after 1000, 2000 and 3000 epochs, and the lowest of all. " +
			"Our final model is the checkpoint that reconstructs the noisy validation points best."
		format = "%.4f"
	)
	var noises []string
	for _, sigma := range addedNoise {
		noises = append(noises, fmt.Sprint("σ = ", sigma))
	}
	report := &Report{Title: "Manifold latent spaces: Table 2 of Lopez and Atzberger (2021)"}
	for _, s := range surfaces {
		noise, training := []entry{{label: "Exact projection", cell: s.exact().name}}, []entry(nil)
		for _, v := range s.variants() {
			noise = append(noise, entry{v.label, v.name, v.published[3:]})
			training = append(training, entry{v.label, v.name, v.published[:4]})
		}
		report.Tables = append(report.Tables,
			r.table(s.title+", with noise", noiseNote, noises, format, noise, byNoise),
			r.table(s.title+", as training goes on", trainingNote, []string{"25%", "50%", "75%", "final"}, format, training, byTraining))
		if err := drawSurface(r, report, s); err != nil {
			return nil, err
		}
	}
	return report, nil
}
