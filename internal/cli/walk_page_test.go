package cli

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image"
	_ "image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var redraw = flag.Bool("redraw", false, "write the walks' pictures and numbers into the manual, in place of checking them")

const repository = "../.."

// walk is a page of the manual whose commands have been run.
type walk struct {
	*testing.T
	page, printed string
	// dir is the folder that the commands work in.
	dir string
}

var (
	// A step is a block of commands, and any block of what they print that comes before the next.
	walkStep    = regexp.MustCompile("(?ms)^```(sh|text)\n(.*?)^```$")
	walkPicture = regexp.MustCompile(`\]\((images/walk-[a-z]+/([^)]+))\)`)
	walkNumber  = regexp.MustCompile(`\b\d+(\.\d+)?(e[-+]?\d+)?\b`)
)

// followWalk runs the sh blocks of docs/walk-NAME.md in one shell, as a reader would in a checkout.
// A text block shows some of the lines that the commands above it print, and the picture
// images/walk-NAME/PATH is the file out/NAME/PATH that they draw.
func followWalk(t *testing.T, name string, needs ...string) walk {
	for _, program := range append(needs, "sh", "go") {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("the walk needs %s", program)
		}
	}
	t.Parallel()
	path, root := filepath.Join(repository, "docs", "walk-"+name+".md"), t.TempDir()
	w := walk{T: t, dir: filepath.Join(root, "out", name)}
	w.page = string(w.read(path))
	w.must(os.CopyFS(filepath.Join(root, "examples"), os.DirFS(filepath.Join(repository, "examples"))))
	w.must(os.WriteFile(filepath.Join(root, "go.mod"), []byte("module walk\n\ngo 1.22\n"), 0o666))

	const divider = "=== the next block ==="
	blocks, script := walkStep.FindAllStringSubmatch(w.page, -1), "set -e\n"
	for _, block := range blocks {
		if block[1] == "sh" {
			script += fmt.Sprintf("echo '%s'\n%s", divider, block[2])
		}
	}
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	shell.Dir = root
	all, err := shell.CombinedOutput()
	if t.Logf("%s", all); err != nil {
		t.Fatalf("the commands of %s failed: %v", path, err)
	}

	w.printed = string(all)
	printed := strings.Split(w.printed, divider+"\n")
	redrawn := walkStep.ReplaceAllStringFunc(w.page, func(block string) string {
		match := walkStep.FindStringSubmatch(block)
		if match[1] == "sh" {
			printed = printed[1:]
			return block
		}
		lines, err := excerpt(match[2], printed[0], *redraw)
		if err != nil {
			t.Errorf("%s: %v", path, err)
			return block
		}
		return "```text\n" + lines + "```"
	})
	for _, match := range walkPicture.FindAllStringSubmatch(w.page, -1) {
		w.comparePicture(filepath.Join(repository, "docs", match[1]), w.file(match[2]))
	}
	if *redraw {
		w.must(os.WriteFile(path, []byte(redrawn), 0o666))
	}
	return w
}

// excerpt gives the printed lines that have the words of the shown ones, in order. Blank lines and "…" stand for
// any. Training rounds differently on each kind of processor, so numbers need agree only within a factor of 2.
func excerpt(shown, printed string, anyNumbers bool) (string, error) {
	words := func(line string) string {
		return strings.Join(strings.Fields(walkNumber.ReplaceAllString(line, "#")), " ")
	}
	var found strings.Builder
	for want := range strings.Lines(shown) {
		got := want
		for first := true; words(want) != "" && words(want) != "…" && (first || words(got) != words(want)); first = false {
			if printed == "" {
				return "", fmt.Errorf("the commands do not print %q", want)
			}
			got, printed, _ = strings.Cut(printed, "\n")
		}
		wanted := walkNumber.FindAllString(want, -1)
		for i, text := range walkNumber.FindAllString(got, -1) {
			a, errA := strconv.ParseFloat(text, 64)
			b, errB := strconv.ParseFloat(wanted[i], 64)
			if errors.Join(errA, errB) != nil || !anyNumbers && (a > 2*b || b > 2*a) {
				return "", fmt.Errorf("the page shows %q, but the commands print %q: make pictures brings it up to date", want, got)
			}
		}
		found.WriteString(strings.TrimRight(got, " \n") + "\n")
	}
	return found.String(), nil
}

func (w walk) comparePicture(path string, drawn []byte) {
	if *redraw {
		w.must(os.MkdirAll(filepath.Dir(path), 0o777))
		w.must(os.WriteFile(path, drawn, 0o666))
	}
	size := func(file []byte) image.Point {
		config, _, err := image.DecodeConfig(bytes.NewReader(file))
		w.must(err)
		return image.Pt(config.Width, config.Height)
	}
	if got, shown := size(drawn), size(w.read(path)); got != shown {
		w.Errorf("%s has the size %v, but the commands draw it at %v: make pictures draws it again", path, shown, got)
	}
}

// claim checks that the page says something, and that it is true of what was measured.
func (w walk) claim(words string, holds bool, measured ...float64) {
	w.Helper()
	if !strings.Contains(strings.Join(strings.Fields(w.page), " "), words) {
		w.Errorf("the page no longer says %q", words)
	} else if !holds {
		w.Errorf("the page says %q, which is untrue: %.4g", words, measured)
	}
	w.Logf("%s: %.4g", words, measured)
}

// file is one that the commands wrote.
func (w walk) file(name string) []byte { return w.read(filepath.Join(w.dir, name)) }

func (w walk) read(path string) []byte {
	w.Helper()
	data, err := os.ReadFile(path)
	w.must(err)
	return data
}

func (w walk) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func TestAWalkThatHasDriftedIsCaught(t *testing.T) {
	const printed = "reading\nRMSE x0   0.0021\nRMSE x1   2e-05\ndone\n"
	for shown, holds := range map[string]bool{
		"RMSE x0 0.003\n…\n\ndone\n": true,
		"RMSE x1 3e-05\n":            true,
		"RMSE x0 0.005\n":            false,
		"MSE x0 0.0021\n":            false,
		"done\nreading\n":            false,
	} {
		if _, err := excerpt(shown, printed, false); (err == nil) != holds {
			t.Errorf("for %q the error is %v", shown, err)
		}
	}
}
