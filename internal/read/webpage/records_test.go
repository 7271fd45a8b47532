package webpage

import (
	"fmt"
	"strings"
	"testing"
)

func TestAShortListKeepsItsDatelines(t *testing.T) {
	page := "<title>Issues</title><nav>"
	for i := range 2 * plainClasses {
		page += fmt.Sprintf(`<a class="menu-%c" href="/%d">Section %[2]d</a>`, 'A'+i, i)
	}
	page += `</nav><div role="main"><div class="list">`
	for i, title := range []string{"The wish list shows the wrong currency sign", "The stock report cuts off long names"} {
		page += fmt.Sprintf(`<div class="item"><div class="title"><a href="/i/%d">%s</a></div>
			<div class="meta"><a href="/i/%[1]d">#%[1]d</a> opened <relative-time datetime="2024-02-23">23 Feb</relative-time> by <a href="/ada">ada</a></div></div>`, i+3, title)
	}
	p, err := Parse(page, "https://example.com/issues")
	if err != nil {
		t.Fatal(err)
	}
	s := p.survey()
	for _, b := range p.blocks {
		b.keep = strings.HasPrefix(b.text, "The ")
	}
	s.keepDatelines()
	for _, b := range p.blocks {
		if b.keep == strings.Contains(b.text, "Section") {
			t.Errorf("%q: kept is %v", b.text, b.keep)
		}
	}
}
