//go:build clients

package export

import (
	"image"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

// tolerance is how closely a client must agree with Go: in scaled units for a column, in halves
// of the picture for a keypoint, and outright for anything else.
const tolerance = 1e-4

// longRun is the steps over which a model that is not chaotic must agree.
const longRun = 60

// trial is a start and some steps, for testdata/trial.py to take each client through.
type trial struct {
	// Folder holds twin.so, twin.fmu and onnx/.
	Folder string
	// History has a row or a picture for each time, and HistoryInputs a row of inputs.
	History, HistoryInputs [][]float64
	Steps                  []step
	// Start is what the FMU's start parameters are set to, in order.
	Start []float64
	// These are the lengths that the C header gives as macros.
	State, Keypoints int
	Frames           bool
	// Long says that the history is longer than the least.
	Long bool
}

type step struct {
	DT    float64
	Input []float64
	// Parts is the number of runs of step.onnx.
	Parts int
	// Then is the input that is set after the step, if any is.
	Then []float64
}

// trace is what a client saw at the start and after each step. Of pictures it has only the last.
type trace struct {
	States, Outputs, Keypoints, Codes, Distances []float64
	Names                                        []string
}

// agreeEverywhere exports a model to every target and takes them and a Go twin through steps of
// the given numbers of intervals, in turn.
func agreeEverywhere(t *testing.T, model *learned.Model, steps int, intervals ...float64) {
	m, err := contents(model)
	must(t, err)
	folder := t.TempDir()
	source := filepath.Join(folder, "twin.c")
	must(t, C(model, source))
	cc(t, "-O3", "-march=native", "-shared", "-fPIC", "-I", folder, "-o", filepath.Join(folder, "twin.so"), source, "testdata/size.c")
	must(t, ONNX(model, filepath.Join(folder, "onnx")))
	must(t, FMU(model, filepath.Join(folder, "twin.fmu")))
	agreeFrom(t, model, m, folder, m.MinHistory, steps, intervals)
	if m.History > m.MinHistory && steps >= longRun {
		t.Run("from a long history", func(t *testing.T) { agreeFrom(t, model, m, folder, m.History+2, steps, intervals) })
	}
}

// agreeFrom runs the exports in a folder from a history of so many rows.
func agreeFrom(t *testing.T, model *learned.Model, m *format.Model, folder string, rows, steps int, intervals []float64) {
	job := trial{Folder: folder, Long: rows > m.MinHistory, State: m.State, Keypoints: m.Keypoints, Frames: m.Framing != nil, Steps: []step{}}
	for i := 0; i < steps && m.HasDynamics(); i++ {
		dt := intervals[i%len(intervals)] * m.Interval
		job.Steps = append(job.Steps, step{dt, drive(m, i), int(max(1, math.Ceil(dt/m.MaxStep-0.1))), drive(m, i%2*(i+9))[:i%2*len(m.Inputs)]})
	}
	twin := model.NewTwin()
	job.begin(t, twin, m, rows)
	want := job.follow(t, twin, m)
	got := python[struct{ C, ONNX, FMU trace }](t, "trial.py", job)

	outright := func(int) float64 { return tolerance }
	scaled := outright
	if m.Framing == nil {
		scaled = func(i int) float64 { return tolerance * math.Abs(m.Outputs[i%len(m.Outputs)].Scale) }
	}
	pixels := func(int) float64 { return tolerance * float64(max(m.Framing.Crop.Dx(), m.Framing.Crop.Dy())) / 2 }
	// A long run is compared from end to end. A short one is of a rig whose sharp edges magnify
	// the encoder's rounding twentyfold, so its picture is compared for the client's own last state.
	outputsFor := func(client trace) []float64 {
		if m.Framing == nil || steps >= longRun || len(client.States) < m.State {
			return want.Outputs
		}
		return picture(t, m, client.States[len(client.States)-m.State:])
	}
	agree(t, "C's states", got.C.States, want.States, outright)
	agree(t, "C's outputs", got.C.Outputs, outputsFor(got.C), scaled)
	agree(t, "C's keypoints", got.C.Keypoints, want.Keypoints, pixels)
	agree(t, "ONNX's states", got.ONNX.States, want.States, outright)
	agree(t, "ONNX's outputs", got.ONNX.Outputs, outputsFor(got.ONNX), scaled)
	switch {
	case m.Framing == nil:
		agree(t, "the FMU's outputs", got.FMU.Outputs, want.Outputs, scaled)
	case m.Keypoints > 0:
		agree(t, "the FMU's keypoints", got.FMU.Outputs, want.Keypoints, pixels)
	default:
		agree(t, "the FMU's codes", got.FMU.Outputs, want.Codes, outright)
	}
	// A distance is a state's, magnified by the closeness of the training states.
	for client, distances := range map[string][]float64{"C": got.C.Distances, "the FMU": got.FMU.Distances} {
		agree(t, client+"'s distances", distances, want.Distances, func(int) float64 { return 100 * tolerance })
	}
	for client, seen := range map[string][]string{"C": got.C.Names, "ONNX": got.ONNX.Names, "the FMU": got.FMU.Names} {
		if !slices.Equal(seen, want.Names) {
			t.Errorf("%s has the names %q, want %q", client, seen, want.Names)
		}
	}
}

// drive is the input for step i.
func drive(m *format.Model, i int) []float64 {
	input := []float64{}
	for k, c := range m.Inputs {
		input = append(input, c.Offset+c.Scale*math.Sin(float64(i+k+1)/3)/2)
	}
	return input
}

// place puts the twin in motion. A bundled model of frames starts from one of its clips, since it magnifies
// rounding in a state that its rig cannot have.
func place(t *testing.T, twin *learned.Twin, m *format.Model) {
	if text := m.Notes["scenario"]; m.Framing != nil && text != nil {
		s, err := scenario.Parse("bundled", text, nil)
		must(t, err)
		clips, err := s.Test()
		must(t, err)
		must(t, twin.Follow(clips.Runs[0].Slice(0, m.MinHistory)))
		return
	}
	state, err := familiarState(twin, m.State)
	must(t, err)
	for i := range state {
		// A moved code would draw a rig in no pose that it can take, and the encoder magnifies
		// rounding on such pictures.
		if m.Framing == nil || i >= m.Code {
			state[i] += 0.25 * math.Cos(float64(i))
		}
	}
	must(t, twin.SetState(state))
}

// begin has the twin act out a history of so many rows, and then starts it from that.
func (job *trial) begin(t *testing.T, twin *learned.Twin, m *format.Model, count int) {
	place(t, twin, m)
	var frames []image.Image
	var rows [][]float64
	for k := range count {
		if k > 0 {
			must(t, twin.Step(m.Interval, job.HistoryInputs[k-1]))
		}
		seen, input := make([]float64, len(m.Outputs)), drive(m, -k)
		must(t, twin.SetInput(input))
		if job.Frames {
			frame, picture := image.NewRGBA(image.Rectangle{Max: m.Framing.Size}), make([]float32, m.Framing.PictureLen())
			must(t, twin.OutputFrame(frame))
			must(t, m.Framing.NewResampler().Shrink(picture, frame))
			frames, seen = append(frames, frame), widen(picture)
		} else {
			must(t, twin.Output(seen))
			if job.Long {
				// Noise gives the filter something to do.
				seen[0] += 1e-3 * m.Outputs[0].Scale * math.Sin(float64(k*k))
			}
			rows = append(rows, slices.Concat(seen, input))
		}
		job.History, job.HistoryInputs = append(job.History, seen), append(job.HistoryInputs, input)
	}
	if job.Frames {
		must(t, twin.ResetFrames(frames, job.HistoryInputs...))
	} else {
		must(t, twin.Reset(rows...))
	}
	state := make([]float64, m.State)
	must(t, twin.State(state))
	if job.Start = state; !job.Frames && m.MinHistory == 1 && m.Notes[probedNote] == nil {
		job.Start = job.History[0]
	}
}

// follow takes the twin through the steps.
func (job *trial) follow(t *testing.T, twin *learned.Twin, m *format.Model) trace {
	seen := trace{Names: names(slices.Concat(m.Outputs, m.Inputs))}
	state, outputs, keypoints := make([]float64, m.State), make([]float64, len(m.Outputs)), make([]float64, 2*m.Keypoints)
	for i := 0; i <= len(job.Steps); i++ {
		if i > 0 {
			must(t, twin.Step(job.Steps[i-1].DT, job.Steps[i-1].Input))
			if then := job.Steps[i-1].Then; len(then) > 0 {
				must(t, twin.SetInput(then))
			}
		}
		must(t, twin.State(state))
		must(t, twin.Keypoints(keypoints))
		if !job.Frames {
			must(t, twin.Output(outputs))
		}
		seen.States, seen.Codes = append(seen.States, state...), append(seen.Codes, state[:m.Code]...)
		seen.Outputs, seen.Keypoints = append(seen.Outputs, outputs...), append(seen.Keypoints, keypoints...)
		seen.Distances = append(seen.Distances, twin.Distance())
	}
	if job.Frames {
		seen.Outputs = picture(t, m, state)
	}
	return seen
}

// picture is what Go decodes a state to.
func picture(t *testing.T, m *format.Model, state []float64) (pixels []float64) {
	for _, v := range evaluate(t, m.Tapes.Decode, state) {
		pixels = append(pixels, min(max(v, 0), 1))
	}
	return pixels
}

func TestExportsAgreeWithGoOver60Steps(t *testing.T) {
	// The two rows of history, 10.5 and 10.516, lie either side of where this angle wraps.
	wrapped := testmodel.Oscillator{Sight: testmodel.Positions, Driven: true}.Model()
	wrapped.Outputs[0].Column = dataset.Column{Name: "angle", Period: 2, Wraps: true, WrapLow: 10.508}
	wrapped.Inputs[0].Offset, wrapped.Inputs[0].Scale = 3e-9, 1e-9
	codes := testmodel.Oscillator{Sight: testmodel.Frames}.Model()
	codes.Keypoints, codes.Tapes.Keypoints = 0, nil
	uneven := []float64{1, 0.3, 7.7, 1e-3}
	for name, c := range map[string]struct {
		model     *format.Model
		intervals []float64
	}{
		"states":              {testmodel.Oscillator{Driven: true}.Model(), uneven},
		"wrapped angle":       {wrapped, uneven},
		"frames":              {testmodel.Oscillator{Sight: testmodel.Frames, Driven: true}.Model(), uneven},
		"frames, no keypoint": {codes, uneven},
		"discrete":            {testmodel.Oscillator{Discrete: true}.Model(), []float64{1, 3}},
		"feed-through":        {testmodel.Oscillator{Driven: true, FeedThrough: true}.Model(), uneven},
		"clocked":             {testmodel.Oscillator{Sight: testmodel.Positions, Driven: true, FeedThrough: true, Clocked: true}.Model(), uneven},
		"no dynamics":         {testmodel.Oscillator{Still: true}.Model(), nil},
		"awkward names":       {awkwardModel(), uneven},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			agreeEverywhere(t, open(t, c.model), longRun, c.intervals...)
		})
	}
}

func TestBundledModelsAgreeWithGo(t *testing.T) {
	paths, err := filepath.Glob("../../assets/models/*.doppel")
	must(t, err)
	if len(paths) == 0 {
		t.Fatal("found no bundled models")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			model, err := learned.Open(path)
			must(t, err)
			// An FMU of a field has only its probes.
			if info := model.Info(); info.Fields != nil {
				model, err = Probed(model, nil, info.OutputLen/3, info.OutputLen/2)
				must(t, err)
			}
			// The others may be chaotic, and magnify rounding.
			steps := 3
			if filepath.Base(path) == "damped-pendulum.doppel" {
				steps = longRun
			}
			agreeEverywhere(t, model, steps, 1)
		})
	}
}
