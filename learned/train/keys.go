package train

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/convae"
	"github.com/doppel/doppel/learned/train/internal/dmd"
	"github.com/doppel/doppel/learned/train/internal/keypoints"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

// declarations has, for each encoder, what its recipe accepts of a model with these data.
func (m Model) declarations(data dataset.Set) map[string]recipe.Uses {
	components := recipe.Uses{Dynamics: dynamics.OfCodes(), Keys: []string{"latent"}}
	components.Add(dynamics.Kinds[m.Dynamics].Network, "width")
	if data.HasFrames() {
		return map[string]recipe.Uses{
			pca.Name:         components,
			keypoints.Name:   m.keypointOptions(keypoints.Name).Uses(),
			vae.Name:         m.keypointOptions(vae.Name).Uses(),
			convae.CpAEName:  m.convaeOptions(convae.CpAEName).Uses(),
			convae.PlainName: m.convaeOptions(convae.PlainName).Uses(),
		}
	}
	rows := recipe.Uses{Dynamics: dynamics.OfCodes()}
	rows.Add(m.Dynamics == "" || dynamics.Kinds[m.Dynamics].Network, "width")
	timed := data.Runs[0].Times != nil
	return map[string]recipe.Uses{
		recipe.NoEncoder: rows,
		pca.Name:         components,
		fieldEncoder:     m.vaeOptions(vae.Name).Uses(timed),
		vae.Name:         m.vaeOptions(vae.Name).Uses(timed),
		vae.LinearName:   m.vaeOptions(vae.LinearName).Uses(timed),
		dmd.Name:         m.dmdOptions().Uses(),
	}
}

// checkUse refuses a setting that the encoder's recipe has not declared, and so would ignore.
// kind is the word for the data.
func checkUse(model Model, encoder string, data dataset.Set, kind string) error {
	// Any encoder takes a contestant's dynamics, and leaves that contestant's keys to it.
	forced, err := model.forced(encoder != recipe.NoEncoder)
	if err != nil {
		return err
	}
	var spokenFor []string
	if forced != nil {
		model.Dynamics, spokenFor = "", forced.keys
	}
	declared := model.declarations(data)
	accepts := func(encoder, key string) bool {
		uses := declared[encoder]
		return slices.Contains(uses.Keys, key) || key == "dynamics" && slices.Contains(uses.Dynamics, model.Dynamics)
	}
	for _, key := range model.givenKeys() {
		if key == "encoder" || key == "region" && data.HasFrames() || slices.Contains(spokenFor, key) || accepts(encoder, key) {
			continue
		}
		var others []string
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			if accepts(name, key) {
				others = append(others, strconv.Quote(name))
			}
		}
		subject, remedy := fmt.Sprintf("encoder %q", encoder), "leave it out"
		if key == "dynamics" {
			key = fmt.Sprintf("the dynamics %q", model.Dynamics)
		} else if model.Dynamics != "" {
			subject += fmt.Sprintf(" with dynamics %q", model.Dynamics)
		}
		if len(others) > 0 {
			remedy += ", or choose the encoder " + strings.Join(others, " or ")
		}
		return fmt.Errorf("%s has no use for %s on these %s: %s", subject, key, kind, remedy)
	}
	return nil
}

// givenKeys lists the keys whose values are not the default.
func (m Model) givenKeys() (keys []string) {
	value := reflect.ValueOf(m)
	for _, field := range reflect.VisibleFields(value.Type()) {
		if key := field.Tag.Get("toml"); key != "" && key != "-" && !value.FieldByIndex(field.Index).IsZero() {
			keys = append(keys, key)
		}
	}
	if m.Cloud == "" && m.CloudPoints != nil {
		keys = append(keys, "cloud")
	}
	return keys
}
