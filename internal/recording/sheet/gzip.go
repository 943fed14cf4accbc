package sheet

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/doppel/doppel/internal/recording/array"
)

// unpacker reads a gzip file of size bytes, and refuses one that is on course to pass the limit.
type unpacker struct {
	path string
	file *os.File
	size int64

	stream   *gzip.Reader
	unpacked int64
}

const (
	// trialBytes is how much is unpacked before the whole is judged by it.
	trialBytes = 4 << 20
	// Measurements shrink by far less than oddRatio. A file that shrinks like them is held to the
	// limits on rows and values alone, since a quiet start could overstate its size.
	oddRatio = 100
)

func (u *unpacker) Read(p []byte) (n int, err error) {
	if u.stream == nil {
		if u.stream, err = gzip.NewReader(u.file); errors.Is(err, gzip.ErrHeader) {
			return 0, fmt.Errorf("%s is not a gzip file: if it has been unpacked already, take .gz off its name", u.path)
		}
	}
	if err == nil {
		n, err = u.stream.Read(p)
	}
	if err != nil && err != io.EOF {
		return n, fmt.Errorf("%s is not a whole gzip file (%v): unpack what there is with gzip -dc", u.path, err)
	}
	before := u.unpacked
	if u.unpacked += int64(n); before/trialBytes < u.unpacked/trialBytes {
		if whole := u.estimate(); whole > array.MaxBytes && whole > oddRatio*u.size {
			return n, fmt.Errorf("%s %w", u.path, array.ErrTooLarge)
		}
	}
	return n, err
}

// estimate is the size of the whole, if it all shrank as much as the part that has been read.
func (u *unpacker) estimate() int64 {
	packed, _ := u.file.Seek(0, io.SeekCurrent)
	return int64(float64(u.unpacked) * float64(u.size) / float64(max(packed, 1)))
}

// unpackedSize is about how many bytes of text a gzip file of size bytes holds.
func unpackedSize(path string, size int64) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	u := &unpacker{path: path, file: file, size: size}
	_, err = io.Copy(io.Discard, io.LimitReader(u, trialBytes))
	return u.estimate(), err
}
