package video

import (
	"bufio"
	"cmp"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

// IsImage reports whether a file is named as a still picture that can be read.
func IsImage(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"}, strings.ToLower(filepath.Ext(name)))
}

var digitRun = regexp.MustCompile(`\d+`)

// CompareNames orders file names as people do: 2 before 10, in any letter case.
func CompareNames(a, b string) int {
	return cmp.Or(strings.Compare(sortKey(a), sortKey(b)), strings.Compare(a, b))
}

// sortKey writes each number's length before it, so that numbers sort as text.
func sortKey(name string) string {
	return digitRun.ReplaceAllStringFunc(strings.ToLower(name), func(digits string) string {
		digits = strings.TrimLeft(digits, "0")
		return fmt.Sprintf("%03d%s", len(digits), digits)
	})
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

// Series picks the frames out of a folder's images, in order: the largest family whose names
// differ only in their numbers.
func Series(dir string, images []string) ([]string, error) {
	families := map[string][]string{}
	keys := make(map[string]string, len(images))
	for _, name := range images {
		family := digitRun.ReplaceAllString(strings.ToLower(stem(name)), "0")
		families[family], keys[name] = append(families[family], name), sortKey(stem(name))
	}
	ranked := slices.SortedFunc(maps.Values(families), func(a, b []string) int {
		return cmp.Or(len(b)-len(a), hasNumber(b[0])-hasNumber(a[0]), strings.Compare(a[0], b[0]))
	})
	series := ranked[0]
	if len(ranked) > 1 && 2*len(ranked[1]) > len(series) && hasNumber(ranked[1][0]) >= hasNumber(series[0]) {
		return nil, fmt.Errorf("%s holds more than one series of images, such as %s and %s: give each a folder, and number its frames", dir, series[0], ranked[1][0])
	}
	slices.SortFunc(series, func(a, b string) int { return cmp.Or(strings.Compare(keys[a], keys[b]), strings.Compare(a, b)) })
	for i := 1; i < len(series); i++ {
		if keys[series[i]] == keys[series[i-1]] {
			return nil, fmt.Errorf("%s holds two images with one number, %s and %s", dir, series[i-1], series[i])
		}
	}
	return series, nil
}

func hasNumber(name string) int { return len(digitRun.FindAllString(stem(name), 1)) }

// Folder is a sequence of image files as [dataset.Frames].
type Folder struct {
	dir   string
	names []string
	size  image.Point
}

// OpenFolder checks that the named images in dir can be read and are of one size.
func OpenFolder(dir string, names []string) (*Folder, error) {
	if len(names) > MaxFrames {
		return nil, tooManyFrames(dir)
	}
	f := &Folder{dir: dir, names: names}
	for i, name := range names {
		path := filepath.Join(dir, name)
		var config image.Config
		err := withImage(path, func(r *bufio.Reader) (err error) {
			config, _, err = image.DecodeConfig(r)
			return err
		})
		if err != nil {
			return nil, err
		}
		if i == 0 {
			f.size = image.Pt(config.Width, config.Height)
		}
		if err := cmp.Or(checkSize(path, f.size), f.checkSame(path, image.Pt(config.Width, config.Height))); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *Folder) checkSame(path string, size image.Point) error {
	if size != f.size {
		return fmt.Errorf("%s is %d×%d, but %s is %d×%d: frames must be of one size", path, size.X, size.Y, f.names[0], f.size.X, f.size.Y)
	}
	return nil
}

func withImage(path string, decode func(*bufio.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := decode(bufio.NewReader(file)); err != nil {
		return fmt.Errorf("%s cannot be read as an image: %w", path, err)
	}
	return nil
}

// Len is the number of frames.
func (f *Folder) Len() int { return len(f.names) }

// Size is that of every frame.
func (f *Folder) Size() image.Point { return f.size }

// Slots places each frame on an even grid. That is 0, 1, 2 … unless the numbers in the names
// count evenly and some are missing, which shows dropped frames.
func (f *Folder) Slots() []int {
	even := make([]int, len(f.names))
	numbers := make([]int, len(f.names))
	for i, name := range f.names {
		even[i] = i
		if runs := digitRun.FindAllString(stem(name), -1); runs != nil {
			numbers[i], _ = strconv.Atoi(runs[len(runs)-1])
		}
	}
	if len(numbers) < 3 {
		return even
	}
	steps := make([]int, len(numbers)-1)
	for i := range steps {
		steps[i] = numbers[i+1] - numbers[i]
	}
	usual := slices.Sorted(slices.Values(steps))[(len(steps)-1)/2]
	slots := make([]int, len(numbers))
	for i, step := range steps {
		// Names that are clock times (…59, …100) jump without a frame being lost.
		if usual <= 0 || step <= 0 || step%usual != 0 || step == 40+usual && numbers[i+1]%100 < usual {
			return even
		}
		slots[i+1] = slots[i] + step/usual
	}
	return slots
}

// Read yields the frames at indices, which increase. A frame is valid until the next.
func (f *Folder) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		if err := checkIndices(f.dir, indices, f.Len()); err != nil {
			yield(nil, err)
			return
		}
		frame := image.NewRGBA(image.Rectangle{Max: f.size})
		for _, i := range indices {
			if err := f.decode(frame, filepath.Join(f.dir, f.names[i])); err != nil {
				yield(nil, err)
				return
			}
			if !yield(frame, nil) {
				return
			}
		}
	}
}

func (f *Folder) decode(frame *image.RGBA, path string) error {
	var picture image.Image
	err := withImage(path, func(r *bufio.Reader) (err error) {
		picture, _, err = image.Decode(r)
		return err
	})
	if err != nil {
		return err
	}
	op := draw.Src
	if o, ok := picture.(interface{ Opaque() bool }); !ok || !o.Opaque() {
		draw.Draw(frame, frame.Rect, image.White, image.Point{}, draw.Src)
		op = draw.Over
	}
	draw.Draw(frame, frame.Rect, picture, picture.Bounds().Min, op)
	return f.checkSame(path, picture.Bounds().Size())
}
