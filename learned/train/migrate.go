package train

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/arx"
)

// Migrate gives a model of format 1 its linear baseline in the form that [Fit] attaches. Such a file
// has it as weights, in the note "baselines". Any other model is returned as it is.
func Migrate(model *learned.Model) (*learned.Model, error) {
	text := model.Note("baselines")
	if text == nil || model.Note(linearNote) != nil {
		return model, nil
	}
	note, err := storedLinear(model, text)
	if err != nil {
		return nil, fmt.Errorf("the model's baselines are damaged: %w", err)
	}
	return model.WithNote(linearNote, note), nil
}

// storedLinear is the file of the last linear model in a note, or nil if there is none. Where there are
// two, it carries the first, which starts from fewer rows.
func storedLinear(model *learned.Model, text []byte) (file []byte, err error) {
	var stored struct{ Linear []arx.Stored }
	if err := json.Unmarshal(text, &stored); err != nil || len(stored.Linear) == 0 {
		return nil, err
	}
	if len(stored.Linear) > 2 {
		return nil, errors.New("there are over two linear models")
	}
	var whole bytes.Buffer
	if _, err := model.WriteTo(&whole); err != nil {
		return nil, err
	}
	contents, err := format.Read(&whole)
	if err != nil {
		return nil, err
	}
	for _, weights := range stored.Linear {
		m, err := weights.Model(contents.Header)
		if err != nil {
			return nil, err
		}
		built, err := m.Build()
		if err != nil {
			return nil, err
		}
		var next bytes.Buffer
		if _, err := built.WithNote(linearNote, file).WriteTo(&next); err != nil {
			return nil, err
		}
		file = next.Bytes()
	}
	return file, nil
}
