package errand_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	tomlBlock   = regexp.MustCompile("(?s)```toml\n(.*?)```")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	linkTarget  = regexp.MustCompile(`(?:\]\(|src=")([^)"\s]+)`)
	headingLine = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	notInAnchor = regexp.MustCompile(`[^\p{L}\p{N}_ -]`)
)

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	for _, page := range append(docPages(t), "README.md") {
		for _, link := range localLinks(t, page) {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(page), file)
			if file == "" {
				target = page
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", page, link)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	listed := localLinks(t, "docs/README.md")
	for _, page := range docPages(t) {
		if name := strings.TrimPrefix(filepath.ToSlash(page), "docs/"); name != "README.md" && !slices.Contains(listed, name) {
			t.Errorf("docs/README.md does not list %s", name)
		}
	}
}

func TestTheSettingsInTheDocsAreValid(t *testing.T) {
	examples := 0
	for _, page := range docPages(t) {
		for _, block := range tomlBlock.FindAllStringSubmatch(pageText(t, page), -1) {
			if strings.Contains(block[1], "[expect]") { // a bench's fixture
				continue
			}
			examples++
			if _, err := config.Parse("", []byte(block[1]), func(string) string { return "" }); err != nil {
				t.Errorf("%s: %v, in:\n%s", page, err, block[1])
			}
		}
	}
	if examples == 0 {
		t.Error("no example was found")
	}
}

func docPages(t *testing.T) []string {
	guides, _ := filepath.Glob("docs/*.md")
	reference, _ := filepath.Glob("docs/reference/*.md")
	if len(guides) == 0 || len(reference) == 0 {
		t.Fatal("the docs were not found")
	}
	return append(guides, reference...)
}

func pageText(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// prose is a page without its blocks of code.
func prose(t *testing.T, page string) string {
	return fencedCode.ReplaceAllString(pageText(t, page), "")
}

func localLinks(t *testing.T, page string) (links []string) {
	for _, match := range linkTarget.FindAllStringSubmatch(inlineCode.ReplaceAllString(prose(t, page), ""), -1) {
		if !strings.Contains(match[1], "://") {
			links = append(links, match[1])
		}
	}
	return links
}

// anchors names a page's headings as GitHub does. A repeated heading gets a number.
func anchors(t *testing.T, page string) (names []string) {
	seen := map[string]int{}
	for _, match := range headingLine.FindAllStringSubmatch(prose(t, page), -1) {
		name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name] == 0 {
			names = append(names, name)
		} else {
			names = append(names, fmt.Sprintf("%s-%d", name, seen[name]))
		}
		seen[name]++
	}
	return names
}
