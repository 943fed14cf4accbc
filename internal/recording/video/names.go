package video

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// IsImage reports whether a file is named as a still picture that can be read.
func IsImage(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"}, strings.ToLower(filepath.Ext(name)))
}

var (
	digitRun = regexp.MustCompile(`\d+`)
	// number has a sign or a hyphen, a whole part, a fraction and an exponent. Some solvers write 0.25 as 0p25.
	number = regexp.MustCompile(`([-+]?)(\d+)(?:[.,p](\d+))?(e[-+]\d+)?`)
)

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

// pattern is what a name has in common with the rest of its series. No name has a slash of its own.
func pattern(name string) string { return number.ReplaceAllString(strings.ToLower(stem(name)), "/") }

// largestFamily picks the most images whose names differ only in their numbers, in natural order.
func largestFamily(dir string, images []string) ([]string, error) {
	families := map[string][]string{}
	keys := make(map[string]string, len(images))
	for _, name := range images {
		family := pattern(name)
		families[family], keys[name] = append(families[family], name), sortKey(stem(name))
	}
	ranked := slices.SortedFunc(maps.Values(families), func(a, b []string) int {
		return cmp.Or(len(b)-len(a), hasNumber(b[0])-hasNumber(a[0]), strings.Compare(a[0], b[0]))
	})
	series := ranked[0]
	if len(ranked) > 1 && 2*len(ranked[1]) > len(series) && hasNumber(ranked[1][0]) >= hasNumber(series[0]) {
		return nil, manySeries(dir, series[0], ranked[1][0])
	}
	slices.SortFunc(series, func(a, b string) int { return cmp.Or(strings.Compare(keys[a], keys[b]), strings.Compare(a, b)) })
	return series, nil
}

func manySeries(dir, a, b string) error {
	return fmt.Errorf("%s holds more than one series of images, such as %s and %s: give each a folder, and number its frames", dir, a, b)
}

func hasNumber(name string) int { return len(digitRun.FindAllString(stem(name), 1)) }
