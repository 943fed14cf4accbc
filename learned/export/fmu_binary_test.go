package export

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/internal/testmodel"
)

// unpack unpacks an FMU into a new folder.
func unpack(t *testing.T, path string) string {
	t.Helper()
	archive, err := zip.OpenReader(path)
	must(t, err)
	defer archive.Close()
	folder := t.TempDir()
	must(t, os.CopyFS(folder, archive))
	return folder
}

func TestACompilersPathMayHaveSpaces(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for a compiler is no .exe")
	}
	program := filepath.Join(t.TempDir(), "Program Files", "my cc")
	must(t, writeFiles("", []file{{program, nil}}))
	must(t, os.Chmod(program, 0o755))
	for command, options := range map[string][]string{
		program: nil, program + " -O2  -g": {"-O2", "-g"}, `"` + program + `" -I 'a b'`: {"-I", "a b"},
	} {
		if c, err := findCompiler(command); err != nil || c.path != program || !slices.Equal(c.options, options) {
			t.Errorf("%s gives %+v (%v)", command, c, err)
		}
	}
}

func TestTwoCompilersForOneSystemAreRefused(t *testing.T) {
	needCompiler(t)
	path := filepath.Join(t.TempDir(), "twin.fmu")
	if err := FMUFor(open(t, testmodel.Oscillator{Still: true}.Model()), path, "cc", "cc -g"); err == nil || !strings.Contains(err.Error(), "both build binaries/") {
		t.Errorf("got %v", err)
	}
}

func TestACompilersOwnErrorIsGiven(t *testing.T) {
	needCompiler(t)
	folder := t.TempDir()
	must(t, writeFiles(folder, []file{{"math.h", []byte("#error a broken header\n")}}))
	err := FMUFor(open(t, testmodel.Oscillator{Still: true}.Model()), filepath.Join(folder, "twin.fmu"), "cc -I '"+folder+"'")
	if err == nil || !strings.Contains(err.Error(), "a broken header") {
		t.Errorf("got %v", err)
	}
}

const mingw = "x86_64-w64-mingw32-gcc"

func TestOneFMUHoldsLinuxAndWindowsBinariesTheSameEveryTime(t *testing.T) {
	if _, err := exec.LookPath(mingw); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux and " + mingw)
	}
	var files [2][]byte
	path := filepath.Join(t.TempDir(), "twin.fmu")
	for i := range files {
		must(t, FMUFor(open(t, testmodel.Oscillator{}.Model()), path, "cc", mingw))
		files[i], _ = os.ReadFile(path)
	}
	held := listing(t, unpack(t, path))
	if !strings.HasPrefix(held["binaries/linux64/twin.so"], "\x7fELF") || !strings.HasPrefix(held["binaries/win64/twin.dll"], "MZ") {
		t.Error("a binary is missing, or under another's name")
	}
	if !bytes.Equal(files[0], files[1]) {
		t.Error("two exports of one model differ")
	}
}
