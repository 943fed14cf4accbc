package duel

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
)

// writeArchive writes runs of one length as the NumPy arrays "train" and "test". It streams them,
// as the double pendulum's frames come to 3.5 GB.
func writeArchive(ctx context.Context, path string, train, test []dataset.Run) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	add := func(name string, runs []dataset.Run) error {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
		if err != nil {
			return err
		}
		return writeArray(ctx, w, runs)
	}
	return errors.Join(cmp.Or(add("train", train), add("test", test)), archive.Close(), file.Close())
}

// writeArray writes tables as float32 [runs, rows, columns], and frames as bytes [runs, frames, height, width, 3].
func writeArray(ctx context.Context, w io.Writer, runs []dataset.Run) error {
	kind, row, write := "<f4", fmt.Sprint(runs[0].Outputs.Columns), writeRows
	if frames := runs[0].Frames; frames != nil {
		kind, row, write = "|u1", fmt.Sprintf("%d, %d, 3", frames.Size().Y, frames.Size().X), writeFrames
	}
	// Version 1 of the format: a magic string, the header's length, and a header padded to 128 bytes in all.
	const headerLength = 118
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d, %s)}", kind, len(runs), runs[0].Len(), row)
	_, err := fmt.Fprintf(w, "\x93NUMPY\x01\x00%c\x00%-*s\n", headerLength, headerLength-1, header)
	for i := 0; i < len(runs) && err == nil; i++ {
		err = cmp.Or(ctx.Err(), write(w, runs[i]))
	}
	return err
}

func writeRows(w io.Writer, run dataset.Run) error {
	values := make([]float32, len(run.Outputs.Values))
	for i, v := range run.Outputs.Values {
		values[i] = float32(v)
	}
	return binary.Write(w, binary.LittleEndian, values)
}

func writeFrames(w io.Writer, run dataset.Run) error {
	size := run.Frames.Size()
	rgb := make([]byte, 0, 3*size.X*size.Y*run.Len())
	for frame, err := range run.Frames.Read(dataset.Range(0, run.Len())) {
		if err != nil {
			return err
		}
		for pixel := range slices.Chunk(frame.Pix, 4) {
			rgb = append(rgb, pixel[0], pixel[1], pixel[2])
		}
	}
	_, err := w.Write(rgb)
	return err
}
