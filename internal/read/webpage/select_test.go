package webpage

import (
	"fmt"
	"strings"
	"testing"
)

// In these pages, each word that begins with "keep" must be read, and none that begins with "drop".

const sentence = "The harbour board met on Tuesday to discuss the new pier, and agreed that work should begin before the winter storms arrive. "

func repeat(n int, format string) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(format, "%d", fmt.Sprint(i)))
	}
	return out.String()
}

// styled wraps content in a site's template, with classes enough that the forests decide.
func styled(head, content string) string {
	menu := ""
	for i := range 30 {
		menu += fmt.Sprintf(`<li class="item-%c%c"><a href="/s%d">dropmenu %d</a></li>`, 'a'+i%26, 'a'+i/26, i, i)
	}
	return `<!doctype html><title>Harbour news and goods</title>` + head +
		`<div class="cookie-banner"><p>We use cookies to improve your dropconsent experience. By going on you agree to our privacy policy.</p><button>Accept</button></div>
		<header class="site-header"><nav class="menu"><ul>` + menu + `</ul></nav></header><div class="page">` + content +
		`<aside class="sidebar"><h3>Popular</h3><ul>` + repeat(5, `<li><a href="/p%d">Ten dropside things to do by the sea, part %d</a>`) + `</ul></aside></div>
		<footer class="site-footer"><a href="/about">About</a><p>© 2025 dropfooter Ltd. All rights reserved.</footer>`
}

var storyBody = `<article class="post"><h1>Harbour news keeptitle</h1><p class="byline">By Ann keepauthor</p><div class="entry-content">` +
	repeat(4, "<p>"+sentence+sentence+"keepfirst%d.</p>") +
	`<h1>keepsecond heading</h1><p>keepshort.</p><ul><li>keepitem one<li>keepitem two</ul>
	<div class="ad-slot">Advertisement dropadvert</div><p style="display:none">` + sentence + `drophidden</p>
	<figure><img src="p.jpg" alt="keepalt"><figcaption>keepcaption of the pier</figcaption></figure>
	<table><tr><th>Year<th>Cost<tr><td>2025<td>keepcell</table><pre>keepcode --now</pre>` +
	repeat(3, "<p>"+sentence+"keeplast%d.</p>") + `</div><div class="share-buttons"><a href="/t">Share on dropshare</a></div></article>`

func TestKindsOfPage(t *testing.T) {
	const articleHead = `<meta property="og:type" content="article"><meta property="article:published_time" content="2025-01-01">`
	pages := map[string]string{
		"story": styled(articleHead, storyBody+`<section id="comments">`+repeat(3, `<div class="comment"><b>Bo</b><p>`+sentence+`dropcomment%d</div>`)+`</section>`),
		"product": styled(`<meta property="og:type" content="product">`, `<main><h1>Harbour goods keepname</h1><div class="price">$19.99 keepprice</div>
			<p>In stock keepstock</p><div class="product-description"><p>`+sentence+`keepdescription</p><ul><li>Waxed keepfeature cotton<li>Brass zip</ul>
			<table><tr><th>Weight<td>keepweight</table></div></main>`),
		"forum": styled("", `<main><h1>Harbour news keeptopic</h1>`+repeat(5, `<div class="post"><div class="author"><a href="/u%d">keepuser%d</a></div>
			<div class="message-body"><p>`+sentence+`keeppost%d</p></div></div>`)+`<div class="post"><div class="author">keepuser</div><div class="message-body"><p>keepthanks!</p></div></div></main>`),
		"listing": styled("", `<main><h1>Harbour goods</h1><ul class="product-grid">`+
			repeat(20, `<li class="product-card"><h3><a href="/p%d">Rope keepname%d</a></h3><span class="price">$1%d.00 keepprice%d</span></li>`)+`</ul></main>`),
		"manual": styled("", `<main class="docs"><h1>Harbour keepmanual</h1>`+repeat(4, `<section><h2>keepheading%d</h2><p>`+sentence+`</p><pre>keepcode%d()</pre></section>`)+`</main>`),
		"plain": `<div id="nav"><a href="/">dropmenu</a></div><h1>keepone</h1><p>keepshort</p><h1>keeptwo</h1><p><a href="/x">keeplink</a></p>
			<ul><li>keepitem</ul><div class="ad">dropadvert</div><footer>dropfooter</footer>`,
		"plain story":   `<header><a href="/">drophome</a></header><nav>dropmenu</nav>` + storyBody + `<aside>dropside</aside>`,
		"unmarked menu": `<div><a href="/a">dropa</a> | <a href="/b">dropb</a> | <a href="/c">dropc</a></div><div><h1>keeptitle</h1>` + repeat(3, "<p>"+sentence+"keep%d") + `</div>`,
		"about cookies": `<main><h1>keeptitle</h1><section id="cookies"><h2>keepheading</h2><p>keeptext</section></main>`,
		"innocent names": `<header><h1>keeptitle</h1><p>keepintro</p></header><div class="account-summary">keepbalance</div><ul class="menu"><li>keepsoup $5<li>keepfish $9</ul>
			<p class="share-price">keepshare 12.5<div class="latest">keepnews</div><div class="banner">keepclosed today</div><div class="sideBar ad"><p>dropadvert</div>`,
		"only links":     `<h1>keepindex</h1><ul>` + repeat(5, `<li><a href="/%d">keepfile%d</a>`) + `</ul>`,
		"only a menu":    `<nav><a href="/">keepall</a></nav>`,
		"one huge pre":   `<nav>dropmenu</nav><pre>` + repeat(3000, "line keep%d\n") + `</pre>`,
		"tabs":           `<main><p>keepshown<div role="tabpanel" hidden>keeptab</div><div hidden>drophidden</div></main>`,
		"without spaces": styled(articleHead, `<div class="x"><h1>港口新闻 keeptitle</h1>`+repeat(5, "<p>港务局星期二开会讨论新码头的建设，并同意在冬季风暴到来之前动工。居民们表示欢迎，但也担心交通问题。 keep%d</p>")+`</div>`),
	}
	for name, source := range pages {
		got := parse(t, source).Document(false).Markdown()
		words := map[string]bool{}
		for _, word := range strings.FieldsFunc(got, notLetterOrDigit) {
			words[word] = true
		}
		for _, word := range strings.FieldsFunc(source, notLetterOrDigit) {
			if strings.HasPrefix(word, "keep") && !words[word] || strings.HasPrefix(word, "drop") && words[word] {
				t.Errorf("%s: wrong about %s", name, word)
				words[word] = !words[word]
			}
		}
	}
}

func notLetterOrDigit(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }

func TestBodyLeavesOutAStorysFraming(t *testing.T) {
	doc := parse(t, styled(`<meta property="og:type" content="article">`, storyBody)).Document(false)
	if body := doc.Body(); !strings.HasPrefix(body, sentence) || strings.Contains(body, "keepcaption") || !strings.Contains(doc.Text(), "keeptitle") {
		t.Errorf("body is %q", body)
	}
}

func TestForestMatchesTheFeatures(t *testing.T) {
	s, m := parse(t, storyBody).survey(), loadModel()
	o := s.opinion(make([]float32, len(s.blocks)))
	if n := len(o.storyFeatures()); n != storyFeatureCount {
		t.Errorf("there are %d story features", n)
	}
	// The last feature is of use to some tree, so a stale fit shows in the highest number used.
	highest := 0
	for f := m.general; len(f) > 0; f = f[treeBytes:] {
		for node := range treeSplits {
			highest = max(highest, int(f[node*splitBytes])|int(f[node*splitBytes+1])<<8)
		}
	}
	if n := len(o.features(nil, 0)); highest != n-1 {
		t.Errorf("forest.bin was fitted on %d features, and there are %d: fit it again (fit_test.go)", highest+1, n)
	}
}
