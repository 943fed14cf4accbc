// Package manual holds the test of the manual's links. Package cli runs its walks.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"
)

var (
	fenced  = regexp.MustCompile("(?ms)^```.*?^```")
	code    = regexp.MustCompile("`[^`\n]*`")
	link    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
)

// anchors are those that GitHub gives to a page's headings.
func anchors(page string) map[string]bool {
	all, earlier := map[string]bool{}, map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		name := strings.Map(func(r rune) rune {
			switch {
			case r == ' ':
				return '-'
			case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
				return unicode.ToLower(r)
			}
			return -1
		}, strings.TrimSpace(match[1]))
		if earlier[name]++; earlier[name] > 1 {
			name = fmt.Sprint(name, "-", earlier[name]-1)
		}
		all[name] = true
	}
	return all
}

// follow gives the files that a page links to, and those of its relative links that lead nowhere.
func follow(t *testing.T, root fs.FS, name string) (reached, broken []string) {
	page, err := fs.ReadFile(root, name)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range link.FindAllSubmatch(code.ReplaceAll(fenced.ReplaceAll(page, nil), nil), -1) {
		target := string(match[1])
		if strings.Contains(target, "://") {
			continue
		}
		file, anchor, _ := strings.Cut(target, "#")
		if file == "" {
			file = path.Base(name)
		}
		file = path.Join(path.Dir(name), file)
		_, err := fs.Stat(root, file)
		if text, _ := fs.ReadFile(root, file); err != nil || anchor != "" && !anchors(string(text))[anchor] {
			broken = append(broken, target)
		}
		reached = append(reached, file)
	}
	return reached, broken
}

func TestEveryLinkResolvesAndEveryPageIsLinked(t *testing.T) {
	root, linked := os.DirFS("../.."), map[string]bool{}
	pages, err := fs.Glob(root, "docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range append(pages, "README.md", "CHANGELOG.md") {
		reached, broken := follow(t, root, name)
		for _, target := range broken {
			t.Errorf("%s: the link to %s leads nowhere", name, target)
		}
		for _, file := range reached {
			linked[file] = linked[file] || name == "README.md" || path.Ext(file) != ".md"
		}
	}
	err = fs.WalkDir(root, "docs", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !linked[name] && !strings.HasPrefix(entry.Name(), ".") {
			t.Errorf("%s is neither a page that the README lists, nor a file that a page links to", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	root := fstest.MapFS{
		"a.md":      {Data: []byte("# The plant's `keys`\n## Limits\n## Limits\n```sh\n# remark\n```\n")},
		"docs/b.md": {Data: []byte("[1](../a.md#the-plants-keys) [2](../a.md#limits-1) `f[0](x)` [3](../a.md#remark) [4](a.md) [5](#limits)")},
	}
	if _, broken := follow(t, root, "docs/b.md"); fmt.Sprint(broken) != "[../a.md#remark a.md #limits]" {
		t.Errorf("the broken links are %q", broken)
	}
}
