package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func wantOnly(t *testing.T, path, contents string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != contents {
		t.Errorf("the file holds %q (%v), want %q", got, err, contents)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the folder holds %v, want only the file", entries)
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.doppel")
	if err := WriteBytes(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	broken := errors.New("broken")
	err := Write(path, func(w io.Writer) error {
		w.Write(make([]byte, 1<<16))
		return broken
	})
	if err != broken {
		t.Errorf("got %v, want the error of fill", err)
	}
	wantOnly(t, path, "old")
}

func TestDraftHasTheExtension(t *testing.T) {
	path := filepath.Join(t.TempDir(), "clip.mp4")
	if err := Replace(path, func(draft string) error { return os.WriteFile(draft, []byte(filepath.Ext(draft)), 0o666) }); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, path, ".mp4")
}

func TestLinkAndPermissionsSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and Unix permissions")
	}
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.WriteFile(target, []byte("old"), 0o600), os.Symlink(target, link), WriteBytes(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, target, "new")
	if info, _ := os.Stat(target); info.Mode().Perm() != 0o600 {
		t.Errorf("the permissions became %v", info.Mode())
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "missing", "out.csv")
	if err := WriteBytes(path, nil); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "draft") {
		t.Errorf("a missing folder gives %v", err)
	}
	if err := WriteBytes(folder, nil); err == nil || !strings.Contains(err.Error(), "is a folder") {
		t.Errorf("a folder gives %v", err)
	}
}
