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
	excepted, err := unseenSources(r.Except, seen)
	if err != nil {
		return nil, err
	}
	for _, s := range excepted {
		if s.sidecar != "" {
			seen[canonical(s.sidecar)] = true
		}
	}
	found, err := unseenSources(paths, seen)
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
		wantsTables = len(r.model.Outputs) > 0
	}
	loose := slices.IndexFunc(tables, func(s source) bool { return !sidecars[filepath.Clean(s.path)] })
	switch {
	case wantsTables && len(tables) == 0:
		return nil, fmt.Errorf("%s is pictures, but the outputs are columns: give a table", clips[0].path)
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
func unseenSources(paths []string, seen map[string]bool) ([]source, error) {
	var unseen []source
	for _, path := range paths {
		found, err := sourcesAt(path)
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

func sourcesAt(path string) ([]source, error) {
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
	found, err := sourcesIn(filepath.Clean(path), 0)
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s holds no CSV files, videos or images", path)
	}
	return found, err
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

func kindOfFile(path string, info fs.FileInfo) (sourceKind, error) {
	switch {
	case hasExtension(path, ".csv", ".tsv", ".txt", ".dat") || !info.Mode().IsRegular():
		return tableSource, nil
	case video.IsVideo(path):
		return videoSource, nil
	case video.IsImage(path):
		return 0, fmt.Errorf("%s is one picture: name the folder that holds the frames", path)
	case hasExtension(path, ".xlsx", ".xls", ".ods", ".mat", ".npy", ".npz", ".h5", ".parquet", ".json", ".gz", ".zip"):
		return 0, fmt.Errorf("%s: %s files are not read: save the table as CSV", path, filepath.Ext(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1024))
	if bytes.IndexByte(start, 0) >= 0 {
		return videoSource, err
	}
	return tableSource, err
}

// sourcesIn finds the recordings in a folder. Where images outnumber all else, it is itself one.
func sourcesIn(dir string, depth int) ([]source, error) {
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
		case strings.HasPrefix(name, ".") || name == "__MACOSX":
		case video.IsImage(name):
			images = append(images, name)
		case isFolder(entry, path) && depth < maxDepth:
			inner, err := sourcesIn(path, depth+1)
			if err != nil {
				return nil, err
			}
			found = append(found, inner...)
		case hasExtension(name, ".csv", ".tsv"):
			found = append(found, source{kind: tableSource, path: path})
		case hasExtension(name, ".txt", ".dat"):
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
	base := filepath.Clean(s.path)
	if s.kind == videoSource {
		base = strings.TrimSuffix(base, filepath.Ext(base))
	} else if name := filepath.Base(base); name == "." || name == ".." {
		base, _ = filepath.Abs(base)
	}
	for _, path := range []string{base + ".csv", base + ".CSV"} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}
