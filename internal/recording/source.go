package recording

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/recording/video"
)

type sourceKind int

const (
	tableSource sourceKind = iota
	videoSource
	imageSource
)

// source is one recording on disk.
type source struct {
	kind sourceKind
	path string
	// images are the files in a folder of frames.
	images []string
	// sidecar is the CSV of the same name beside a video or a folder of frames, if any.
	sidecar string
}

// maxDepth is how far below a named folder recordings are looked for.
const maxDepth = 3

// findSources lists the recordings at paths. They are all tables or all pictures.
func (r *reader) findSources(paths []string) ([]source, error) {
	if len(paths) == 0 {
		return nil, errors.New("no recording is named")
	}
	seen := map[string]bool{}
	excepted, err := new(reader).unseenSources(r.Except, seen)
	if err != nil {
		return nil, err
	}
	for _, s := range excepted {
		if s.sidecar != "" {
			seen[canonical(s.sidecar)] = true
		}
	}
	found, err := r.unseenSources(paths, seen)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has nothing to train on but the test's recordings", paths[0])
	}
	var tables, clips []source
	sidecars := map[string]bool{}
	for _, s := range found {
		if s.kind == tableSource {
			tables = append(tables, s)
		} else {
			clips, sidecars[s.sidecar] = append(clips, s), true
		}
	}
	wantsTables := len(r.Outputs) > 0
	if r.model != nil {
		wantsTables = len(r.model.Outputs)+len(r.model.Fields) > 0
	}
	loose := slices.IndexFunc(tables, func(s source) bool { return !sidecars[filepath.Clean(s.path)] })
	switch {
	case wantsTables && len(tables) == 0:
		return nil, fmt.Errorf("%s is not a table, and the outputs are columns", clips[0].path)
	case r.model != nil && !wantsTables && len(clips) == 0:
		return nil, fmt.Errorf("%s is a table, but the model is of frames: give a video or a folder of images", tables[0].path)
	case wantsTables || len(clips) == 0:
		return tables, nil
	case loose >= 0 && r.model == nil:
		return nil, fmt.Errorf("%s is a table and %s is pictures: name recordings of one kind", tables[loose].path, clips[0].path)
	}
	return clips, nil
}

// unseenSources lists the recordings at paths that are not in seen, and adds them to it. One that
// was read twice could be both trained on and held out.
func (r *reader) unseenSources(paths []string, seen map[string]bool) ([]source, error) {
	var unseen []source
	for _, path := range paths {
		found, err := r.sourcesAt(path)
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			if s.kind != tableSource {
				s.sidecar = sidecarOf(s)
			}
			if key := canonical(s.path); !seen[key] {
				unseen, seen[key] = append(unseen, s), true
			}
		}
	}
	return unseen, nil
}

// canonical is the same for every spelling of a path, as far as the file system will tell.
func canonical(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		path = full
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path
}

func (r *reader) sourcesAt(path string) ([]source, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		kind, err := kindOfFile(path, info)
		return []source{{kind: kind, path: path}}, err
	}
	found, err := r.sourcesIn(filepath.Clean(path), 0)
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s holds no tables, videos or images", path)
	}
	return r.inOneForm(found), err
}

// inOneForm keeps a folder's text and pictures, or failing those its commonest other form, and one
// recording of each name. The rest are usually copies, which could be both trained on and held out, or
// calibrations and summaries.
func (r *reader) inOneForm(found []source) []source {
	form := func(s source) string {
		if sheet.IsBinary(s.path) {
			return strings.ToLower(filepath.Ext(s.path))
		}
		return ""
	}
	counts, main := map[string]int{}, ""
	for _, s := range found {
		if counts[form(s)]++; counts[form(s)] > counts[main] {
			main = form(s)
		}
	}
	if counts[""] > 0 {
		main = ""
	}
	// A clip and the table beside it share a name, and are no copies.
	type name struct {
		stem  string
		table bool
	}
	taken := map[name]bool{}
	return slices.DeleteFunc(found, func(s source) bool {
		own := name{s.stem(), s.kind == tableSource}
		if form(s) != main || taken[own] {
			r.note(s.path, "left out, since its folder has recordings in another form: name it to read it")
			return true
		}
		taken[own] = true
		return false
	})
}

// stem is the path without the extensions of its form. A folder has none.
func (s source) stem() string {
	path := filepath.Clean(s.path)
	if s.kind == videoSource || s.kind == tableSource && (isTable(path) || isPlainText(path)) {
		return strings.TrimSuffix(unpacked(path), filepath.Ext(unpacked(path)))
	}
	return path
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// unpacked is the name of the file in a .gz file, or else name itself.
func unpacked(name string) string {
	if hasExtension(name, ".gz") {
		return name[:len(name)-len(".gz")]
	}
	return name
}

func isTable(name string) bool {
	return hasExtension(unpacked(name), ".csv", ".tsv") || sheet.IsBinary(name)
}

// isPlainText reports whether a file may be a table, but could as well be notes.
func isPlainText(name string) bool { return hasExtension(unpacked(name), ".txt", ".dat", ".lvm") }

func kindOfFile(path string, info fs.FileInfo) (sourceKind, error) {
	switch {
	case isTable(path) || isPlainText(path) || hasExtension(path, ".gz") || !info.Mode().IsRegular():
		return tableSource, nil
	case video.IsVideo(path):
		return videoSource, nil
	case video.IsImage(path):
		return 0, fmt.Errorf("%s is one picture: name the folder that holds the frames", path)
	case hasExtension(path, ".xls", ".ods", ".h5", ".hdf5", ".feather", ".pkl", ".tdms", ".json", ".zip"):
		return 0, fmt.Errorf("%s: %s files are not read: save the table as CSV", path, filepath.Ext(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 1024))
	if bytes.IndexByte(start, 0) >= 0 {
		return videoSource, err
	}
	return tableSource, err
}

// sourcesIn finds the recordings in a folder. Where it has an array for each time, or images
// outnumber all else, it is itself one.
func (r *reader) sourcesIn(dir string, depth int) ([]source, error) {
	if sheet.IsSeries(dir, r.hints()) {
		return []source{{kind: tableSource, path: dir}}, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var (
		found, texts []source
		images       []string
	)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "__MACOSX": // ~$ marks an open workbook's lock.
		case video.IsImage(name):
			images = append(images, name)
		case isFolder(entry, path) && depth < maxDepth:
			inner, err := r.sourcesIn(path, depth+1)
			if err != nil {
				return nil, err
			}
			found = append(found, inner...)
		case isTable(name):
			found = append(found, source{kind: tableSource, path: path})
		case isPlainText(name):
			texts = append(texts, source{kind: tableSource, path: path})
		case video.IsVideo(name):
			found = append(found, source{kind: videoSource, path: path})
		}
	}
	numbered := len(slices.DeleteFunc(slices.Clone(images), func(name string) bool { return !strings.ContainsAny(name, "0123456789") }))
	switch {
	case numbered > 2*len(found), depth == 0 && len(found) == 0 && len(images) > 0:
		return []source{{kind: imageSource, path: dir, images: images}}, nil
	case depth == 0 && len(found) == 0:
		found = texts
	}
	slices.SortFunc(found, func(a, b source) int { return video.CompareNames(a.path, b.path) })
	return found, nil
}

func isFolder(entry fs.DirEntry, path string) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func sidecarOf(s source) string {
	base := s.stem()
	if name := filepath.Base(base); name == "." || name == ".." {
		base, _ = filepath.Abs(base)
	}
	for _, path := range []string{base + ".csv", base + ".CSV"} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}
