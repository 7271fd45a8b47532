package document

import (
	"slices"
	"testing"
)

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"snake_case, 2 * 3, a < b, AT&T, see [1].": "snake_case, 2 * 3, a < b, AT&T, see [1].",
		"*a* _b_ `c` ~~d~~":                        "\\*a\\* \\_b\\_ \\`c\\` \\~\\~d\\~\\~",
		"[a](http://b) <b> &lt;":                   `\[a\](http://b) \<b> \&lt;`,
		"# a\n1. b\n- c\n> d\n===":                 "\\# a\n1\\. b\n\\- c\n\\> d\n\\===",
		"#1 and -5 and 1.5":                        "#1 and -5 and 1.5",
	} {
		if got := NewParagraph(text).Markdown; got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := Printable("a\x1b[31m\r\nb\xff\u009b"); got != "a\nb\uFFFD" {
		t.Errorf("Printable gave %q", got)
	}
}

func TestPathsAndMarkers(t *testing.T) {
	doc := Document{Blocks: []Block{NewHeading(1, "A"), NewHeading(3, "B"), NewParagraph("x"), NewHeading(2, "C"), NewParagraph("y")}}
	for i := range doc.Blocks {
		doc.Blocks[i].Page = 1 + i/3
	}
	doc.SetPaths()
	if x, y := doc.Blocks[2].Path, doc.Blocks[4].Path; !slices.Equal(x, []string{"A", "B"}) || !slices.Equal(y, []string{"A", "C"}) {
		t.Errorf("paths are %v and %v", x, y)
	}
	if got := doc.Text(); got != "[page 1]\n\nA\n\nB\n\nx\n\n[page 2]\n\nC\n\ny" {
		t.Errorf("text is %q", got)
	}
}
