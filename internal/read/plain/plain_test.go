package plain

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/sheet"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const want = "| name | price |\n| --- | --- |\n| Tea, green | 1,50 |\n| Milk |  |"
	for name, text := range map[string]string{
		"commas":     "name,price\n\"Tea, green\",\"1,50\"\nMilk,\n",
		"semicolons": "name;price\nTea, green;1,50\nMilk;",
		"tabs":       "name\tprice\nTea, green\t1,50\nMilk\t",
		"stated":     "sep=|\nname|price\nTea, green|1,50\nMilk",
		"spaced":     "name, price\n\"Tea, green\", \"1,50\"\n Milk , ",
		"margins":    ";;;\n;name;price;\n\n;Tea, green;1,50;\n;Milk;;\n;;;",
		"title":      "Prices;\n\nname;price\nTea, green;1,50\nMilk;",
	} {
		doc, err := CSV(text)
		if err != nil {
			t.Fatal(name, err)
		}
		if got := strings.TrimPrefix(doc.Markdown(), "Prices\n\n"); got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestCSVFaults(t *testing.T) {
	if _, err := CSV("a,b\n1,\"open\n2,x\n"); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("an unclosed quote: %v", err)
	}
	doc, err := CSV("a,b\n5\" disk,\"two\nlines\"\n1,2,3\n4,5\n")
	if err != nil || !strings.Contains(doc.Markdown(), `| 5" disk | two<br>lines |`) || len(doc.Notes) != 1 {
		t.Errorf("got %+v, %v", doc, err)
	}
	if sheet.LooksLikeCSV("Hello, world\nGood, thanks\nBye, then\n") || !sheet.LooksLikeCSV("a,b\n1,2\n3,4\n") {
		t.Error("prose and CSV are mixed up")
	}
}

func TestJSON(t *testing.T) {
	for text, want := range map[string]string{
		`{"z":12345678901234567890,"a":["\u00e9<\"",{}],"e":"\u001b"}`: "{\n  \"z\": 12345678901234567890,\n  \"a\": [\n    \"é<\\\"\",\n    {}\n  ],\n  \"e\": \"\\u001b\"\n}",
		"{\"a\": 1}\n{\"a\": 2}\n":                                     "{\"a\":1}\n{\"a\":2}",
	} {
		if doc, err := JSON(text, ""); err != nil || doc.Text() != want {
			t.Errorf("%s: got %+v, %v", text, doc, err)
		}
	}
	if _, err := JSON("{\n\"a\": 1,\n}", ""); err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("a trailing comma: %v", err)
	}
	for _, depth := range []int{MaxDepth + 1, 50000} {
		if _, err := JSON(strings.Repeat("[", depth)+strings.Repeat("]", depth), ""); !errors.Is(err, ErrTooDeep) {
			t.Errorf("depth %d: %v", depth, err)
		}
	}
}

var feeds = map[string]string{
	"rss": `<?xml version="1.0" encoding="ISO-8859-1"?><rss xmlns:atom="http://www.w3.org/2005/Atom"><channel><title>News</title><atom:link href="/self" rel="self"/>
		<item><title>Tea &amp;amp; cake</title><link>/tea</link><pubDate>Monday</pubDate><description><![CDATA[<p>It is <b>hot</b>.]]></description></item></channel></rss>`,
	"atom": `<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><title type="html">Tea &amp;amp; cake</title><link rel="edit" href="/e"/><link href="/tea"/>
		<updated>Monday</updated><content type="xhtml"><div>It is&nbsp;<b>hot</b>.</div></content></entry></feed>`,
	"rdf": `<rdf:RDF xmlns="http://purl.org/rss/1.0/"><channel><title>News</title></channel>
		<item><title>Tea & cake</title><link>/tea</link><dc:date>Monday</dc:date><description>It is &lt;b>hot&lt;/b>.</description></item></rdf:RDF>`,
	"json": `{"version":"https://jsonfeed.org/version/1.1","title":"News","items":[{"title":"Tea & cake","url":"/tea","date_published":"Monday","content_html":"It is <b>hot</b>."}]}`,
}

func TestFeeds(t *testing.T) {
	for name, text := range feeds {
		read := XML
		if name == "json" {
			read = JSON
		}
		doc, err := read(text, "https://example.com/feed")
		if err != nil {
			t.Fatal(name, err)
		}
		if got := doc.Markdown(); got != "# News\n\n## [Tea & cake](https://example.com/tea)\n\nMonday\n\nIt is **hot**." {
			t.Errorf("%s: got %q", name, got)
		}
	}
	if _, err := XML(feeds["rss"][:200], ""); err == nil {
		t.Error("a feed that is cut short was read")
	}
	if _, err := XML("<rss>"+strings.Repeat("<a>", 1000), ""); !errors.Is(err, ErrTooDeep) {
		t.Errorf("deep nesting: %v", err)
	}
}

func TestMarkdownFile(t *testing.T) {
	const text = "Title\n=====\n\n```sh\n# a comment\n\nls\n```\n\n## Use ##\n\n  indented *as is*"
	doc := Text(text, true)
	if want := []document.Section{{Level: 1, Text: "Title"}, {Level: 2, Text: "Use"}}; doc.Markdown() != text || !reflect.DeepEqual(doc.Outline(), want) {
		t.Errorf("got %q with %v", doc.Markdown(), doc.Outline())
	}
}

func FuzzFormats(f *testing.F) {
	for _, text := range feeds {
		f.Add(text)
	}
	f.Add("sep=;\nT\na;\"b\"\n1;2")
	f.Add(`{"a":["\u00e9\\",1e9,{}]}`)
	f.Add("# a\n```\nb\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = document.Printable(text)
		Text(text, true)
		sheet.LooksLikeCSV(text)
		_, _ = CSV(text)
		_, _ = XML(text, "https://example.com/")
		if doc, err := JSON(text, ""); err == nil && doc.Kind == "json" && json.Valid([]byte(text)) {
			if !reflect.DeepEqual(decoded(t, text), decoded(t, doc.Text())) {
				t.Errorf("%q became %q", text, doc.Text())
			}
		}
	})
}

func decoded(t *testing.T, text string) (value any) {
	decoder := json.NewDecoder(bytes.NewBufferString(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}
