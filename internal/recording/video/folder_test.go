package video

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// saveTagged writes a picture with a white square at a corner, and an EXIF orientation.
func saveTagged(t *testing.T, path string, size, corner image.Point, tag byte) {
	t.Helper()
	picture := image.NewGray(image.Rectangle{Max: size})
	for i := range 64 {
		picture.Pix[picture.PixOffset(corner.X*(size.X-8)+i%8, corner.Y*(size.Y-8)+i/8)] = 255
	}
	exif := append([]byte("MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"), tag, 0, 0, 0, 0, 0, 0)
	var plain bytes.Buffer
	var data []byte
	if filepath.Ext(path) == ".png" {
		png.Encode(&plain, picture)
		chunk := append([]byte("eXIf"), exif...)
		data = slices.Concat(plain.Next(33), []byte{0, 0, 0, byte(len(exif))}, binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk)), plain.Bytes())
	} else {
		jpeg.Encode(&plain, picture, nil)
		data = slices.Concat(plain.Next(2), []byte{0xff, 0xe1, 0, byte(8 + len(exif))}, []byte("Exif\x00\x00"), exif, plain.Bytes())
	}
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

func wantWhiteTopLeft(t *testing.T, f *Folder, indices ...int) {
	t.Helper()
	for frame, err := range f.Read(indices) {
		if err != nil || frame.Rect.Size() != image.Pt(32, 16) || frame.RGBAAt(4, 4).R < 240 {
			t.Errorf("%v of %v are not upright: %v", indices, f.names, err)
		}
	}
}

func TestEXIFOrientationIsApplied(t *testing.T) {
	dir, wide, tall := t.TempDir(), image.Pt(32, 16), image.Pt(16, 32)
	// For tags 1 to 8, the stored size, and the stored corner that is shown at the top left.
	for i, stored := range [][2]image.Point{
		{wide, {0, 0}}, {wide, {1, 0}}, {wide, {1, 1}}, {wide, {0, 1}}, {tall, {0, 0}}, {tall, {0, 1}}, {tall, {1, 1}}, {tall, {1, 0}},
	} {
		for _, form := range []string{"jpg", "png"} {
			saveTagged(t, filepath.Join(dir, fmt.Sprint(i+1, ".", form)), stored[0], stored[1], byte(i+1))
			// A frame that was turned and tagged to match stays as its tag says.
			for _, names := range [][]string{{fmt.Sprint(i+1, ".", form)}, {"1.jpg", fmt.Sprint(i+1, ".", form)}} {
				f, err := OpenFolder(dir, names)
				if err != nil {
					t.Fatal(err)
				}
				wantWhiteTopLeft(t, f, len(names)-1)
			}
		}
	}
}

func TestPhonePointingDownDoesNotTurnThePicture(t *testing.T) {
	dir, names := t.TempDir(), []string{}
	for i, tag := range []byte{1, 3, 3, 6, 1, 8} {
		names = append(names, fmt.Sprint(i, ".jpg"))
		saveTagged(t, filepath.Join(dir, names[i]), image.Pt(32, 16), image.Point{}, tag)
	}
	f, err := OpenFolder(dir, names)
	if err != nil || f.Tilted != 4 {
		t.Fatalf("got %+v, %v", f, err)
	}
	wantWhiteTopLeft(t, f, 0, 1, 2, 3, 4, 5)
}
