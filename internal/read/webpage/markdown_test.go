package webpage

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/errand/errand/internal/read/document"
)

const address = "https://example.com/docs/page?x=1"

func parse(t testing.TB, source string) *Page {
	t.Helper()
	page, err := Parse(source, address)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

var conversions = []struct{ name, html, want string }{
	{"emphasis", `<p>a <b> bold </b><i></i>and <em>it</em><b>a</b><b>b</b> <del>old</del>`, "a **bold** and *it***ab** ~~old~~"},
	{"links", `<a href="../a b">1</a> <a href="//other.org/(x">2</a> <a href="#top">3</a> <a href="?y=2">4</a> <a href=" JavaScript:x()">5</a> <a href="\50%">6</a>`,
		"[1](https://example.com/a%20b) [2](https://other.org/%28x) [3](https://example.com/docs/page?x=1#top) [4](https://example.com/docs/page?y=2) 5 [6](https://example.com/50%25)"},
	{"base", `<base href="/v2/"><p>Look!<a href="a">here</a>`, `Look\![here](https://example.com/v2/a)`},
	{"link around blocks", `<a href="/p"><h2>Name</h2><p>About</p></a>`, "## [Name](https://example.com/p)\n\n[About](https://example.com/p)"},
	{"picture", `<p>See <img alt="a chart" src="data:," data-src="c.png"> <img src="spacer.gif">here`, "See ![a chart](https://example.com/docs/c.png) here"},
	{"heading", `<h2><div>Two</div><div>parts</div><a href="#x">¶</a></h2>`, "## Two parts"},
	{"lists", `<ol start=9><li>a<ul><li>b<li>c</ul><li><p>d<p>e</ol>`, "9. a\n   - b\n   - c\n10. d\n\n    e"},
	{"countdown", `<ol reversed><li>b<li>a</ol>`, "2. b\n1. a"},
	{"icons in cells", `<table><tr><th>a<th>b<th>c<th>d<tr><td><svg><title>Yes</title></svg><td><span aria-label="No"></span><td><i class="fa fa-check"></i><td><button title=Edit></button></table>`,
		"| a | b | c | d |\n| --- | --- | --- | --- |\n| Yes | No | ✓ |  |"},
	{"numbers that touch", `<span>4.5</span><span>120</span> reviews, <span>4</span><span>2</span> sold`, "4.5 120 reviews, 42 sold"},
	{"own styles", `<span style="display: block">a</span>b <span style="text-decoration: line-through">$59</span>`, "a\n\nb ~~$59~~"},
	{"table by roles", `<div role=table><div role=row><b role=columnheader>a</b><span role=columnheader>b</span></div><div><div role=row><span role=cell>5</span><span role=cell>6</span></div></div></div>`,
		"| **a** | b |\n| --- | --- |\n| 5 | 6 |"},
	{"quotation", `<blockquote>a<br>b</blockquote>c<br><br>d`, "> a  \n> b\n\nc\n\nd"},
	{"inline code", "<p><code>a*b</code> <code>`</code>", "`a*b` `` ` ``"},
	{"code", "<pre><code class=language-go>if a &lt; b {\n\t```\n}\n</code><button>Copy</button></pre>", "````go\nif a < b {\n\t```\n}\n````"},
	{"code by lines", `<pre><span class=line><span class=ln>1</span>a</span><span class=line></span><span class=line>  b</span></pre>`, "```\na\n\n  b\n```"},
	{"code beside numbers", `<table><tr><td class=linenos><pre>1</pre><td><pre>x = 1</pre></table>`, "```\nx = 1\n```"},
	{"boxes", `<span>Price</span><span>$</span><span>10</span><span>.99</span> <span>w</span><span>ord</span> 10<sup>6</sup>`, "Price $10.99 word 10^6"},
	{"formula", `<p><math><mi>x</mi><annotation encoding="application/x-tex">x_1</annotation></math><span aria-hidden=true>x1</span>`, "$x_1$"},
	{"hidden", `<p>a<span hidden>b</span><p style="DISPLAY: none">c</p><template>d</template><script>e</script><svg><text>f</text></svg>`, "a"},
	{"shadow root", `<x-y><template shadowrootmode=open><p>inside</p></template></x-y>`, "inside"},
	{"table", `<table><caption>Cap</caption><tr><th>a<th>b<tr><td>x|y<td><ul><li>1<li><a href=/2>2</a></ul></table>`,
		"Cap\n\n| a | b |\n| --- | --- |\n| x\\|y | 1<br>[2](https://example.com/2) |"},
	{"merged cells", `<table><tr><th rowspan=2>City<th colspan=2>2025<tr><th>Q1<th>Q2<tr><td rowspan=2>Oslo<td>1<td rowspan=2>2<tr><td>3<tr><td>Rome<td colspan=2>shut</table>`,
		"| City | 2025 / Q1 | 2025 / Q2 |\n| --- | --- | --- |\n| Oslo | 1 | 2 |\n| Oslo | 3 | 2 |\n| Rome | shut | shut |"},
	{"layout table", `<table><tr><td><h1>Title</h1><p>Text<td>Side</table>`, "# Title\n\nText\n\nSide"},
	{"unclosed tags", strings.Repeat("<div><font>", 600) + "deep<p>end", "deep\n\nend"},
}

func TestMarkdown(t *testing.T) {
	for _, c := range conversions {
		if got := parse(t, c.html).Document(true).Markdown(); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

func TestMergedCellsCannotSwellThePage(t *testing.T) {
	source := "<table>" + strings.Repeat(`<tr><th colspan=1000 rowspan=1000>cell<td colspan=99999>x`, 300)
	if size := len(parse(t, source).Document(true).Markdown()); size > 10*len(source) {
		t.Errorf("%d bytes became %d", len(source), size)
	}
}

func TestTooManyTags(t *testing.T) {
	if _, err := Parse(strings.Repeat("<p>", maxTags+1), ""); err == nil || !strings.Contains(err.Error(), "the limit is") {
		t.Errorf("got %v", err)
	}
}

func TestLinksHaveContext(t *testing.T) {
	doc := parse(t, `<nav><a href="/">Home</a></nav><main><p>The ferry leaves from the northern pier every morning, and the full
		<a href="times">timetable</a> is posted each spring.<p>Tickets are sold on board, in cash or by card, at no extra cost.
		<table><tr><th>Port<th>Map<tr><td>Bergen<td><a href="/map">open</a></table></main>`).Document(false)
	want := []document.Link{
		{URL: "https://example.com/", Text: "Home"},
		{URL: "https://example.com/docs/times", Text: "timetable", Main: true,
			Before: "the northern pier every morning, and the full", After: "is posted each spring. Tickets are sold on board,"},
		{URL: "https://example.com/map", Text: "open", Main: true, Before: "or by card, at no extra cost. Port Map Bergen"},
	}
	if len(doc.Links) != len(want) {
		t.Fatalf("links are %+v", doc.Links)
	}
	for i, link := range doc.Links {
		if link != want[i] {
			t.Errorf("got %+v, want %+v", link, want[i])
		}
	}
}

func TestMetadata(t *testing.T) {
	doc := parse(t, `<html lang=de><title> Ein  Titel </title><meta property=og:site_name content=Blatt><link rel=canonical href=/c>
		<script type="application/ld+json">/*<![CDATA[*/{"@graph": [{"author": [{"name": "A"}, {"name": "B"}], "datePublished": "2025-01-02"}]}/*]]>*/</script>
		<script type="application/ld+json">{broken</script><svg><title>icon</title></svg>`).Document(false)
	got := strings.Join([]string{doc.Title, doc.Meta["language"], doc.Meta["site"], doc.Meta["canonical"], doc.Meta["author"], doc.Meta["published"]}, "|")
	if got != "Ein Titel|de|Blatt|https://example.com/c|A, B|2025-01-02" || len(doc.JSONLD) != 1 {
		t.Errorf("got %s and %s", got, doc.JSONLD)
	}
}

func TestNextPage(t *testing.T) {
	for source, want := range map[string]string{
		`<link rel=next href=/2>`:                              "https://example.com/2",
		`<a href=/0>« Previous</a> <a href=/2>Next page »</a>`: "https://example.com/2",
		`<a href=/2>下一页</a>`:                                   "https://example.com/2",
		`<p class=pagination><a href=/1>1</a> <span class=current>2</span> <a href=/3>3</a>`:   "https://example.com/3",
		`<ul class=pager><li class=disabled><a href=/9>Next</a></ul>`:                          "",
		`<a href=#slide>Next</a> <a href=//other.org>Next</a> <a href=/n>Next year's plan</a>`: "",
		`<a href="?x=1" rel=next>Next</a>`:                                                     "",
	} {
		if got := parse(t, source).Document(false).Next; got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestNeedsScripts(t *testing.T) {
	const script = `<script src=app.js></script>`
	prose := "<p>" + strings.Repeat("Real words stand here. ", 50)
	for source, want := range map[string]bool{
		`<div id=root></div>` + script: true,
		`<noscript>You need to enable JavaScript to run this app.</noscript><div id=x></div>` + script:           true,
		`<nav>Home Shop About us</nav><h1>Your orders this month</h1><p>Loading…</p><footer>©</footer>` + script: true,
		`<h1>Price of the day</h1><p id=p>—</p><script>p.textContent = "5"</script>`:                             true,
		prose + `<p id=rest>Loading…</p><script>document.querySelector("#rest").innerHTML = text</script>`:       true,
		prose + `<footer id=year></footer><script>document.getElementById("year").textContent = 1</script>`:      false,
		`<div id=root></div>`:                         false,
		`<p>We open at nine today.` + script:          false,
		prose + `<p>Loading comments…` + script:       false,
		`<noscript>` + prose + `</noscript>` + script: false,
	} {
		if got := parse(t, source).NeedsScripts(); got != want {
			t.Errorf("%.90s: got %v", source, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range conversions[:len(conversions)-1] {
		f.Add(c.html)
	}
	f.Add(styled("", storyBody))
	f.Fuzz(func(t *testing.T, source string) {
		page, err := Parse(strings.ToValidUTF8(source, "?"), address)
		if err != nil {
			return
		}
		page.NeedsScripts()
		page.Refresh()
		for _, whole := range []bool{false, true} {
			doc := page.Document(whole)
			out := doc.Markdown() + doc.Text()
			for _, link := range doc.Links {
				out += link.Before + link.Text + link.After + link.URL
			}
			if !utf8.ValidString(out) || strings.ContainsAny(out, "\x00\x1b\r") {
				t.Errorf("unprintable output %q", out)
			}
		}
	})
}

func TestAPlaceholderInALongArticle(t *testing.T) {
	article := "<script src=app.js></script><article>" + strings.Repeat("<p>"+strings.Repeat("Real words stand here. ", 20)+"</p>", 3)
	for rest, want := range map[string]bool{
		`<p>Price: <span>Loading…</span></p></article>`:  true,
		`<p>Loading comments…</p></article>`:             false,
		`<h2>Loading an image</h2><pre>Loading...</pre>`: false,
		`</article><footer>Loading…</footer>`:            false,
	} {
		page := parse(t, article+rest)
		if page.Document(true); page.AwaitsScripts() != want {
			t.Errorf("%s: got %v", rest, !want)
		}
	}
}

func TestFramesAreNamed(t *testing.T) {
	for source, want := range map[string]bool{
		`<frameset><frame src=body></frameset>`:                    true,
		`<h1>Report</h1><iframe src=body></iframe>`:                true,
		`<h1>Report</h1><iframe hidden src=body></iframe>`:         false,
		strings.Repeat("word ", 99) + `<iframe src=body></iframe>`: false,
	} {
		if notes := strings.Join(parse(t, source).Document(false).Notes, ""); strings.Contains(notes, "https://example.com/docs/body") != want {
			t.Errorf("%.60s: %q", source, notes)
		}
	}
}
