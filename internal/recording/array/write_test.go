package array

import (
	"bytes"
	"io"
	"slices"
	"testing"
)

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	var file bytes.Buffer
	if err := WriteNPZ(&file, Held("rate", []float64{2.5}), Held("t", []float64{1, 2, 3}, 3)); err != nil {
		t.Fatal(err)
	}
	arrays, err := ReadNPZ(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil || len(arrays) != 2 {
		t.Fatalf("read %d arrays: %v", len(arrays), err)
	}
	if a := arrays[0]; a.Name != "rate" || len(a.Shape) != 0 || a.Number(0) != 2.5 {
		t.Errorf("the single number is %+v", a)
	}
	if a := arrays[1]; a.Name != "t" || !slices.Equal(a.Shape, []int{3}) || a.Number(2) != 3 {
		t.Errorf("the list is %+v", a)
	}
	if WriteNPY(io.Discard, Held("short", []float64{1, 2, 3}, 2, 2)) == nil {
		t.Error("three values were written as a matrix of four")
	}
}
