package export

import (
	"bytes"
	"cmp"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// compiler is a C compiler's program, with its own options.
type compiler struct {
	// name is the program as the user gave it, and path where it is.
	name, path string
	options    []string
}

// word is one word of a command, which has spaces only within quotes.
var word = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)

// findCompiler reads a command such as "cc -march=native". A path with spaces needs no quotes.
func findCompiler(command string) (compiler, error) {
	command = cmp.Or(strings.TrimSpace(command), "cc")
	spans := word.FindAllStringIndex(command, -1)
	unquoted := func(from, to int) string { return strings.Trim(command[spans[from][0]:spans[to][1]], `"'`) }
	for last := len(spans) - 1; last >= 0; last-- {
		c := compiler{name: unquoted(0, last)}
		found, err := exec.LookPath(c.name)
		if err != nil {
			continue
		}
		for i := last + 1; i < len(spans); i++ {
			c.options = append(c.options, unquoted(i, i))
		}
		c.path, err = filepath.Abs(found)
		return c, err
	}
	program, _, _ := strings.Cut(command, " -")
	return compiler{}, fmt.Errorf("an FMU needs a C compiler, and %q was not found: install gcc or clang, or name one in CC", strings.Trim(program, `"'`))
}

// run runs the compiler in a folder, and returns what it says.
func (c compiler) run(folder string, args ...string) (string, error) {
	command := exec.Command(c.path, slices.Concat(c.options, args)...)
	command.Dir = folder
	said, err := command.CombinedOutput()
	return strings.TrimSpace(string(said)), err
}

// build makes the shared library, named as in the archive. It is for any processor of its family,
// since an FMU is made to be passed on.
func (c compiler) build(sources []file, name string) (file, error) {
	folder, err := os.MkdirTemp("", "doppel-fmu-")
	if err != nil {
		return file{}, err
	}
	defer os.RemoveAll(folder)
	if err := writeFiles(folder, sources); err != nil {
		return file{}, err
	}

	// Relative names keep the temporary folder out of the binary.
	library, args := name+".so", []string{"-fPIC", "-fvisibility=hidden"}
	// A compiler that cannot name its target is taken to be like a Unix one.
	switch target, _ := c.run(folder, "-dumpmachine"); {
	case strings.Contains(target, "mingw") || strings.Contains(target, "windows-gnu"):
		// The DLL must need no other, and be the same every time.
		library, args = name+".dll", []string{"-static", "-Wl,--no-insert-timestamp"}
	case strings.Contains(target, "windows") || strings.Contains(target, "cygwin"):
		library, args = name+".dll", nil
	case strings.Contains(target, "apple"):
		library = name + ".dylib"
	}
	args = append(args, "-std=c99", "-O3", "-shared", "-DFMI2_OVERRIDE_FUNCTION_PREFIX", "-o", library)
	for _, source := range sources {
		if filepath.Ext(source.name) == ".c" {
			args = append(args, source.name)
		}
	}
	if said, err := c.run(folder, append(args, "-lm")...); err != nil {
		// The first lines may say only which file included which.
		lines := strings.Split(said, "\n")
		reason := lines[max(0, slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "error") }))]
		return file{}, fmt.Errorf("%s could not build the FMU: %s", c.name, cmp.Or(reason, err.Error()))
	}
	data, err := os.ReadFile(filepath.Join(folder, library))
	if err != nil {
		return file{}, fmt.Errorf("%s did not build the FMU: %w", c.name, err)
	}
	platform, extension := platformOf(data)
	if platform == "" {
		return file{}, fmt.Errorf("%s built a library for a system that FMI 2.0 does not know: export to C instead", c.name)
	}
	return file{"binaries/" + platform + "/" + name + extension, data}, nil
}

// platformOf reads from a library's own header FMI's name for its system, and its extension there.
func platformOf(library []byte) (platform, extension string) {
	sized := func(system string, wide bool) string {
		if wide {
			return system + "64"
		}
		return system + "32"
	}
	r := bytes.NewReader(library)
	if f, err := elf.NewFile(r); err == nil && (f.OSABI == elf.ELFOSABI_NONE || f.OSABI == elf.ELFOSABI_LINUX) {
		return sized("linux", f.Class == elf.ELFCLASS64), ".so"
	}
	if f, err := macho.NewFile(r); err == nil {
		return sized("darwin", f.Magic == macho.Magic64), ".dylib"
	}
	if _, err := macho.NewFatFile(r); err == nil {
		return "darwin64", ".dylib"
	}
	if f, err := pe.NewFile(r); err == nil && f.OptionalHeader != nil {
		_, wide := f.OptionalHeader.(*pe.OptionalHeader64)
		return sized("win", wide), ".dll"
	}
	return "", ""
}
