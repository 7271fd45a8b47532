package extract

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/read"
)

const (
	item     = `{"type":"object","properties":{"name":{"type":"string"},"price":{"type":"number"},"url":{"type":"string"}},"required":["name","price"]}`
	products = `{"type":"array","items":{"$ref":"#/$defs/item"},"$defs":{"item":` + item + `}}`
)

var longLink = "https://shop.example/buy?sig=" + strings.Repeat("a1B2c3D4e5", 28)

func page(t *testing.T, html string) *read.Document {
	doc, err := (&read.Reader{Stdin: strings.NewReader("<!doctype html>" + html)}).Read(t.Context(), "-", read.Options{BaseURL: "https://shop.example/"})
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func shop(t *testing.T) *read.Document {
	return page(t, `<main><p>Brass <b>lamp</b>, 1.299,50 €, since 3 March 2027. <a href="`+longLink+`">Buy</a></p><p>Mat, $5. <a href="/mat">Buy</a></p></main>`)
}

func extract(t *testing.T, work Job, schema string) *Result {
	t.Helper()
	var err error
	if work.Schema, err = ParseSchema([]byte(schema)); err != nil {
		t.Fatal(err)
	}
	result, err := Run(t.Context(), work)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func says(replies ...string) *llmtest.Model {
	var steps []llmtest.Step
	for _, reply := range replies {
		steps = append(steps, llmtest.Say(reply))
	}
	return llmtest.Script(steps...).Then(steps[len(steps)-1])
}

func TestReplies(t *testing.T) {
	const mat, lamp = `{"name":"Mat","price":5}`, `{"name":"Brass lamp","price":1299.5}`
	for name, c := range map[string]struct {
		schema   string
		replies  []string
		data     string
		status   job.Status
		flags    string
		requests int
	}{
		"right at once":      {products, []string{`{"extracted":[` + lamp + `,{"name":"Mat","price":5,"url":null}]}`}, "[" + lamp + "," + mat + "]", job.Done, "", 1},
		"bare and fenced":    {products, []string{"Here:\n```json\n[" + mat + "]\n```"}, "[" + mat + "]", job.Done, "", 1},
		"corrected":          {products, []string{"Sure!", `[{"name":"Mat","price":"$5"}]`, "[" + mat + "]"}, "[" + mat + "]", job.Done, "", 3},
		"invented":           {products, []string{`[` + mat + `,{"name":"Sofa","price":129}]`}, `[` + mat + `,{"name":"Sofa","price":129}]`, job.Partial, "/1/name /1/price", 2},
		"taken back":         {products, []string{`[{"name":"Mat","price":6}]`, "[" + mat + "]"}, "[" + mat + "]", job.Done, "", 2},
		"lost in correcting": {products, []string{`[` + lamp + `,{"name":"Mat","price":6}]`, "[" + mat + "]"}, `[` + lamp + `,{"name":"Mat","price":6}]`, job.Partial, "/1/price", 2},
		"invented link":      {item, []string{`{"name":"Mat","price":5,"url":"https://shop.example/mats"}`}, `{"name":"Mat","price":5,"url":"https://shop.example/mats"}`, job.Partial, "/url", 2},
		"miscopied link": {item, []string{`{"name":"Mat","price":5,"url":"` + strings.Replace(longLink, "D4", "04", 2) + `"}`},
			`{"name":"Mat","price":5,"url":"` + longLink + `"}`, job.Done, "/url", 1},
		"one bad record": {products, []string{`[` + mat + `,{"name":"Brass lamp","price":null}]`}, "[" + mat + "]", job.Partial, "", 3},
		"nothing":        {products, []string{`{"extracted":[{"name":null,"price":null}]}`}, "[]", job.Done, "", 1},
		"nothing inside": {`{"type":"object","properties":{"all":{"type":"array"}},"required":["all"]}`, []string{`{"extracted":null}`}, `{"all":[]}`, job.Done, "", 1},
		"nothing fits":   {item, []string{`null`}, "null", job.Failed, "", 1},
		"other forms": {`{"properties":{"kind":{"enum":["light"]},"on":{"type":"string"},"path":{"type":"string"},"new":{"type":"boolean"},"note":{"type":["string","null"]}}}`,
			[]string{`{"kind":"light","on":"2027-03-03","path":"/mat","new":true,"note":null}`}, `{"kind":"light","on":"2027-03-03","path":"/mat","new":true,"note":null}`, job.Done, "", 1},
	} {
		result := extract(t, Job{Document: shop(t), Model: says(c.replies...)}, c.schema)
		var flags []string
		for _, flag := range result.Flags {
			flags = append(flags, flag.Path)
		}
		if string(result.Data) != c.data || result.Status != c.status || strings.Join(flags, " ") != c.flags || result.Requests != c.requests {
			t.Errorf("%s: %s, %s, flags %v, %d requests, warnings %q", name, result.Data, result.Status, flags, result.Requests, result.Warnings)
		}
	}
}

func TestRepliesThatNeverFitAreAnError(t *testing.T) {
	schema, _ := ParseSchema([]byte(item))
	model := says(`{"name":5}`)
	if _, err := Run(t.Context(), Job{Document: shop(t), Schema: schema, Model: model}); err == nil || !strings.Contains(err.Error(), "after 3 attempts") {
		t.Errorf("err = %v", err)
	}
	if advice := model.Requests()[1].Messages[2].Text; !strings.Contains(advice, "/properties/name") {
		t.Errorf("advice = %s", advice)
	}
}

func TestEveryAPITakesTheRequest(t *testing.T) {
	for _, api := range llmtest.APIs {
		fake := llmtest.Serve(t, api, says(`{"extracted":[{"name":"Mat"}]}`, `{"extracted":[{"name":"Mat","price":5}]}`))
		if result := extract(t, Job{Document: shop(t), Model: fake.Open(t)}, products); result.Status != job.Done || len(fake.Rejections()) > 0 {
			t.Errorf("%v: %+v, %v", api, result, fake.Rejections())
		}
	}
}

// copier lists the bolts that it is shown, and can write only so many.
func copier(most int) *llmtest.Model {
	bolts := regexp.MustCompile(`(Bolt \d+)\D+(\d+)`)
	return llmtest.Script().Then(func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		var records []string
		for _, bolt := range bolts.FindAllStringSubmatch(req.Messages[0].Text, -1) {
			records = append(records, fmt.Sprintf(`{"name":%q,"price":%s}`, bolt[1], bolt[2]))
		}
		if len(records) > most {
			return &llm.Reply{Message: llm.Message{Text: "[" + records[0]}, Stop: llm.StopLength}, nil
		}
		return llmtest.Say("["+strings.Join(records, ",")+"]")(ctx, req)
	})
}

func TestLongListKeepsEveryRecordOnceAndInOrder(t *testing.T) {
	html, want := "<table><tr><th>Part<th>Price", ""
	for i := range 3000 {
		html += fmt.Sprintf("<tr><td>Bolt %d<td>%d", i, i%9)
		want += fmt.Sprintf(`,{"name":"Bolt %d","price":%d}`, i, i%9)
	}
	result := extract(t, Job{Document: page(t, html), Model: copier(500)}, products)
	if string(result.Data) != "["+want[1:]+"]" || result.Status != job.Done {
		t.Errorf("%d records, %s", strings.Count(string(result.Data), "Bolt"), result.Status)
	}
}

func TestPagination(t *testing.T) {
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a page led to a private address") }))
	defer private.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.FormValue("page"))
		next := fmt.Sprintf("?page=%d", n+1)
		switch kind := r.URL.Path[1:]; {
		case n < 3:
		case kind == "three":
			next = ""
		case kind == "ring":
			next = "?page=1"
		case kind == "stuck":
			n = 3
		case kind == "broken":
			w.WriteHeader(http.StatusInternalServerError)
		}
		if next != "" {
			next = `<link rel="next" href="` + next + `">`
		}
		fmt.Fprintf(w, `<html>%s<main><p>Bolt %d costs 4</p></main>`, next, n)
	}))
	defer site.Close()
	for _, c := range []struct {
		path         string
		limit, bolts int
		status       job.Status
		hasNext      bool
	}{
		{"three", 0, 3, job.Done, false}, {"ring", 0, 3, job.Done, false}, {"stuck", 0, 3, job.Done, false}, {"three", 2, 2, job.Done, true},
		{"endless", 0, DefaultMaxPages, job.Partial, true}, {"broken", 0, 2, job.Partial, true},
	} {
		reader := &read.Reader{Guard: guard.New(guard.MustParse(guard.Spec{Allow: []string{site.URL}}), guard.Options{})}
		first, err := reader.Read(t.Context(), site.URL+"/"+c.path+"?page=1", read.Options{})
		if err != nil {
			t.Fatal(err)
		}
		result := extract(t, Job{Document: first, Next: reader, MaxPages: c.limit, Model: copier(9)}, products)
		if strings.Count(string(result.Data), "Bolt") != c.bolts || result.Status != c.status || (result.Next != "") != c.hasNext {
			t.Errorf("%+v: %s, %s, next %q", c, result.Data, result.Status, result.Next)
		}
	}
	first := page(t, "<p>Bolt 1 costs 4")
	first.Next = private.URL
	guarded := &read.Reader{Guard: guard.New(guard.MustParse(guard.Spec{}), guard.Options{})}
	if result := extract(t, Job{Document: first, Model: copier(9), Next: guarded}, products); result.Status != job.Partial || !strings.Contains(result.Warnings[0], "refused") {
		t.Errorf("result = %+v", result)
	}
}

func TestFormats(t *testing.T) {
	schema, err := ParseSchema([]byte(`{"type":"object","properties":{"shop":{"type":"string"},"items":{"type":"array","items":{"type":"object","properties":{
		"z":{},"size":{"type":"object","properties":{"w":{},"h":{}}},"=tags":{"type":"array"}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	result := &Result{schema: schema, Found: true, Data: json.RawMessage(`{"shop":"A&B","items":[{"size":{"w":-1.50},"z":"=1+1","=tags":["a"]},{"z":" @x;\"y\"\n"},{"z":"-2"}]}`)}
	check := func(write func(io.Writer) error, want string) {
		t.Helper()
		var out strings.Builder
		if err := write(&out); err != nil || out.String() != want {
			t.Errorf("got %v\n%s\nwant\n%s", err, out.String(), want)
		}
	}
	check(result.WriteCSV, "z,size.w,size.h,'=tags,shop\n'=1+1,-1.50,,\"[\"\"a\"\"]\",A&B\n\"' @x;\"\"y\"\"\n\",,,,A&B\n'-2,,,,A&B\n")
	result.Data = json.RawMessage(`{"items":[{"z":12345678901234567890},{"z":"<"}]}`)
	check(result.WriteLines, "{\"z\":12345678901234567890}\n{\"z\":\"<\"}\n")
	result.Data, result.Found = json.RawMessage(`{"items":[]}`), false
	check(result.WriteCSV, "z,size.w,size.h,'=tags\n")
	check(result.WriteLines, "")
}

func TestSchemas(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF{\r\n\"$schema\":\"https://json-schema.org/draft-07/schema\",\"type\":\"array\"}\r\n": "",
		`{"type":"object","properties":{"replies":{"type":"array","items":{"$ref":"#"}}}}`:           "",
		"{\n\"type\":\"array\",\n}":                     "line 3",
		`{"name":"string"}`:                             `has no "type"`,
		`{"type":"float"}`:                              "has the type float",
		`{"anyOf":[{"$ref":"#"}]}`:                      "without end",
		`{"$ref":"https://example.com/s.json"}`:         "which is not in it",
		`{"type":"string","pattern":"("}`:               "not valid",
		strings.Repeat(`{"items":`, 100):                "nests deeper",
		`{"type":"array"}` + strings.Repeat(" ", 1<<18): "256 KiB",
	} {
		if _, err := ParseSchema([]byte(text)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", text, err, want)
		}
	}
}

// Whatever the schema and the reply, data that is not null fits the schema.
func FuzzRun(f *testing.F) {
	f.Add(products, `[{"name":"Mat","price":5},null,{"name":[]}]`)
	f.Add(`{"type":"object","properties":{"a":{"type":"array"},"b":{"$ref":"#/properties/a"}},"required":["a"]}`, `{"extracted":{"a":[1,"x",[]],"b":null}}`)
	doc := &read.Document{Blocks: []read.Block{{Markdown: "Mat 5"}}}
	f.Fuzz(func(t *testing.T, schemaText, reply string) {
		schema, err := ParseSchema([]byte(schemaText))
		if err != nil {
			return
		}
		result, err := Run(t.Context(), Job{Document: doc, Schema: schema, Model: says(reply)})
		if err != nil {
			return
		}
		if err := validate(schema.whole, result.Data); err != nil && result.Status != job.Failed {
			t.Errorf("%s: %v", result.Data, err)
		}
		_, _, _ = result.WriteJSON(io.Discard), result.WriteLines(io.Discard), result.WriteCSV(io.Discard)
	})
}

func TestValuesStayWithTheirRecord(t *testing.T) {
	const (
		cards   = `<h3>Lamp</h3><p>$10</p><h3>Lamp XL</h3><p>$20</p><h3>Chair</h3><p>$35</p>`
		leading = `<p>$10</p><h3>Lamp</h3><p>$20</p><h3>Lamp XL</h3><p>$35</p><h3>Chair</h3>`
		table   = `<table><tr><th>Item<th>Price<tr><td>Lamp<td>10<tr><td>Lamp XL<td>20<tr><td>Chair<td>35</table>`
	)
	for name, c := range map[string]struct {
		html   string
		prices [3]int
		flags  string
	}{
		"cards":                 {cards, [3]int{10, 20, 35}, ""},
		"price before the name": {leading, [3]int{10, 20, 35}, ""},
		"rows":                  {table, [3]int{10, 20, 35}, ""},
		"columns":               {`<table><tr><th>Lamp<th>Lamp XL<th>Chair<tr><td>10<td>20<td>35</table>`, [3]int{10, 20, 35}, ""},
		"one sentence":          {`<p>The Lamp, Lamp XL and Chair cost 10, 20 and 35.</p>`, [3]int{10, 20, 35}, ""},
		"said once for all":     {`<p>All at $10:</p><ul><li>Lamp<li>Lamp XL<li>Chair</ul>`, [3]int{10, 10, 10}, ""},
		"under headings":        {`<h2>At $10</h2><ul><li>Lamp</ul><h2>At $20</h2><ul><li>Lamp XL<li>Chair</ul>`, [3]int{10, 20, 20}, ""},
		"one speaks of another": {strings.Replace(cards, "<p>$10", "<p>Suits the Chair</p><p>$10", 1), [3]int{10, 20, 35}, ""},
		"contents first":        {`<ul><li>Lamp<li>Lamp XL<li>Chair</ul>` + table, [3]int{10, 20, 35}, ""},
		"swapped cards":         {cards, [3]int{20, 10, 35}, "/0/price /1/price"},
		"swapped rows":          {table, [3]int{35, 20, 10}, "/0/price /2/price"},
		"a neighbour's price":   {strings.Replace(cards, "$20", "Sold out", 1), [3]int{10, 10, 35}, "/1/price"},
	} {
		reply := fmt.Sprintf(`[{"name":"Lamp","price":%d},{"name":"Lamp XL","price":%d},{"name":"Chair","price":%d}]`, c.prices[0], c.prices[1], c.prices[2])
		result := extract(t, Job{Document: page(t, "<main>"+c.html), Model: says(reply)}, products)
		var flags []string
		for _, flag := range result.Flags {
			if flag.Problem == Misplaced {
				flags = append(flags, flag.Path)
			}
		}
		if got := strings.Join(flags, " "); got != c.flags || (result.Status == job.Done) != (c.flags == "") {
			t.Errorf("%s: %s with the flags %v", name, result.Status, result.Flags)
		}
	}
}

func TestEveryDigitAndSignCounts(t *testing.T) {
	shown := newExcerpt("Order 12345678901234567, balance -50.00, fee -$8, now -20%", "")
	for number, want := range map[json.Number]bool{"12345678901234567": true, "12345678901234568": false, "-50": true, "50": false, "-8": true, "20": true} {
		if shown.shows(number) != want {
			t.Errorf("%s shown = %v", number, !want)
		}
	}
}
