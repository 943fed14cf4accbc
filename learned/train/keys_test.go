package train

import (
	"bytes"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// withKey is the model with a key set to a value that is valid and is no default.
func withKey(m Model, field reflect.StructField) Model {
	value := reflect.ValueOf(&m).Elem().FieldByIndex(field.Index)
	if value.Kind() == reflect.Pointer {
		value.Set(reflect.New(field.Type.Elem()))
		value = value.Elem()
	}
	switch value.Kind() {
	case reflect.Int:
		value.SetInt(2)
	case reflect.Float64:
		value.SetFloat(0.7)
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Slice:
		length := 3
		if field.Name == "Region" {
			length = 4
		}
		value.Set(reflect.MakeSlice(value.Type(), length, length))
		for i := range length {
			value.Index(i).Set(reflect.ValueOf(4).Convert(value.Type().Elem()))
		}
	case reflect.String:
		value.SetString("relu")
	}
	return m
}

func TestEveryKeyChangesAModelOfATableOrIsRefused(t *testing.T) {
	data := dataset.HoldOut(recipetest.ShortLogs(6, 2))
	file := func(m Model) ([]byte, error) {
		model, err := Fit(t.Context(), data, m, Options{Effort: 0.002, Device: "cpu"})
		return recipetest.FileOf(t, model), err
	}
	for _, base := range []Model{
		{Encoder: "vae", Dynamics: "decay", LatentSpace: LatentSpace{Latent: 1}},
		{Encoder: "linear-vae", Dynamics: "neural-ode", LatentSpace: LatentSpace{Latent: 1}},
		{Encoder: "linear-vae", Dynamics: "none", LatentSpace: LatentSpace{Latent: 1}},
		{Encoder: "dmd", LatentSpace: LatentSpace{Latent: 1}},
	} {
		plain, err := file(base)
		if err != nil {
			t.Fatal(err)
		}
		for _, field := range reflect.VisibleFields(reflect.TypeFor[Model]()) {
			// The keys that name the parts of a model have tests of their own.
			key := field.Tag.Get("toml")
			if key == "" || key == "-" || field.Type.Kind() == reflect.String && key != "activation" {
				continue
			}
			if got, err := file(withKey(base, field)); bytes.Equal(got, plain) {
				t.Errorf("%s with %s dynamics ignores %s", base.Encoder, base.Dynamics, key)
			} else if err != nil && !regexp.MustCompile("no use for "+key+"|^"+key+" (has 3 numbers|is true, but there are no inputs)").MatchString(err.Error()) {
				t.Errorf("%s with %s: %v", base.Encoder, key, err)
			}
		}
	}
}

func TestKeysThatWouldBeIgnoredAreRefusedWithARemedy(t *testing.T) {
	frames, table := recipetest.Orbits(), recipetest.ShortLogs(8, 2)
	torus := LatentSpace{Manifold: "torus"}
	for _, c := range []struct {
		data  dataset.Set
		model Model
		want  string
	}{
		{frames, Model{LatentSpace: torus, VAE: VAE{Decay: 1}}, `encoder "vae" has no use for decay on these frames: leave it out`},
		{frames, Model{Encoder: "cpae", LatentSpace: torus}, `manifold on these frames: leave it out, or choose the encoder "vae"`},
		{frames, Model{VAE: VAE{Horizon: 4, Jitter: 1}}, `jitter on these frames: leave it out, or choose the encoder "vae"`},
		{frames, Model{Dynamics: "linear", Width: 8}, `with dynamics "linear" has no use for width on these frames: leave it out`},
		{frames, Model{Encoder: "cpae", Dynamics: "hybrid"}, `the dynamics "hybrid" on these frames: leave it out, or choose the encoder "cnn" or "flat-cpae"`},
		{frames, Model{Encoder: "cnn", LatentSpace: LatentSpace{CloudPoints: [][]float64{}}}, `cloud on these frames: leave it out, or choose the encoder "vae"`},
		{table, Model{Keypoints: 2}, "keypoints on these tables: leave it out"},
		{table, Model{Encoder: "none", Dynamics: "none"}, `the dynamics "none" on these tables: leave it out, or choose the encoder "field" or "linear-vae" or "vae"`},
	} {
		if _, err := recipeFor(c.model, c.data); err == nil || !strings.HasSuffix(err.Error(), c.want) {
			t.Errorf("got %v, want an error that ends %q", err, c.want)
		}
	}
}
