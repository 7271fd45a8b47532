package snapshot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// tab stands in for a browser: it makes of HTML the capture that Chrome would send, and keeps refs from look to look.
//
// Its layout is crude. A block is 20 pixels high for each line in it, and a character 8 wide. Styles come from the
// style attribute alone, where left, top, width and height set an element's box. Three attributes are its own:
// node="7" makes an element the same node at every look, whereas all others are new each time; on="click" gives it
// listeners; and fact="focus" is a fact for Node.Note.
type tab struct {
	testing.TB
	url    string
	refs   *Refs
	lastID int32
	page   *Page
}

func newTab(t testing.TB) *tab {
	return &tab{TB: t, url: "https://shop.example/", refs: NewRefs(&Issuer{}), lastID: 1000}
}

// look shows the tab with this body.
func (t *tab) look(body string) *Page {
	t.Helper()
	return t.build(t.capture(body))
}

func (t *tab) build(data []byte) *Page {
	t.Helper()
	var capture Capture
	if err := capture.ParseValidJSON(data); err != nil {
		t.Fatal(err)
	}
	docs, err := capture.Decode()
	if err != nil {
		t.Fatal(err)
	}
	docs[0].Identify("load")
	for n := range docs[0].Root().Descendants() {
		n.Listens(strings.Fields(n.Attr("on")))
		n.Note(n.Attr("fact"))
	}
	t.page = Build(docs[0], viewWidth, t.refs)
	return t.page
}

// change shows another body, and gives the diff as a model would read it.
func (t *tab) change(body string) string {
	t.Helper()
	before := t.page
	return withoutRefs(RenderChanges(Diff(before, t.look(body)), 2000))
}

// ref is that of the first control whose line, with its near text, has all the parts.
func (t *tab) ref(parts ...string) string {
	t.Helper()
lines:
	for _, line := range t.page.Lines {
		for _, part := range parts {
			if line.Ref == "" || !strings.Contains(line.String(), part) {
				continue lines
			}
		}
		return line.Ref
	}
	t.Fatalf("no control with %q in:\n%s", parts, t.page.Render(View{}))
	return ""
}

var refPattern = regexp.MustCompile(`\be\d{6}\b`)

func withoutRefs(text string) string { return refPattern.ReplaceAllString(text, "e") }

// same compares a text with one that may begin on a new line, as reads best in a table of cases.
func same(t testing.TB, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); withoutRefs(got) != want {
		t.Errorf("got:\n%s\nwant:\n%s", withoutRefs(got), want)
	}
}

// each writes a format once for each item.
func each(format string, items ...any) string {
	var out strings.Builder
	for _, item := range items {
		fmt.Fprintf(&out, format, item)
	}
	return out.String()
}

func numbered(format string, count int) string {
	var out strings.Builder
	for n := range count {
		fmt.Fprintf(&out, format, n+1)
	}
	return out.String()
}

const viewWidth, viewHeight, lineHeight, letterWidth = 1280, 720, 20, 8

var (
	initialStyles = map[string]string{
		"visibility": "visible", "cursor": "auto", "pointer-events": "auto", "opacity": "1", "position": "static",
		"overflow": "visible", "text-decoration-line": "none", "background-color": "rgba(0, 0, 0, 0)",
	}
	inlineTags      = set("a b i s del sup sub span label img svg canvas")
	inlineBlockTags = set("button input select textarea")
	unrenderedTags  = set("head script style option datalist")
)

// captureWriter collects the arrays of one document.
type captureWriter struct {
	tab     *tab
	table   []string
	indexes map[string]int
	nodes   map[string][]any
	rare    map[string]map[string][]int
	layout  map[string][]any
	x, y    float64
	paint   int
}

func (t *tab) capture(body string) []byte {
	t.Helper()
	root, err := html.Parse(strings.NewReader(`<html node="901"><body node="902">` + body))
	if err != nil {
		t.Fatal(err)
	}
	w := &captureWriter{
		tab: t, indexes: map[string]int{}, nodes: map[string][]any{}, layout: map[string][]any{}, rare: map[string]map[string][]int{},
	}
	w.node(root, -1, initialStyles, true)
	nodes := map[string]any{}
	for name, values := range w.nodes {
		nodes[name] = values
	}
	for name, values := range w.rare {
		nodes[name] = values
	}
	document := map[string]any{"documentURL": w.index(t.url), "title": -1, "baseURL": -1, "frameId": -1, "nodes": nodes, "layout": w.layout}
	data, err := json.Marshal(map[string]any{"documents": []any{document}, "strings": w.table})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func (w *captureWriter) index(text string) int {
	if _, known := w.indexes[text]; !known {
		w.indexes[text] = len(w.table)
		w.table = append(w.table, text)
	}
	return w.indexes[text]
}

func (w *captureWriter) mark(name string, node, value int) {
	if w.rare[name] == nil {
		w.rare[name] = map[string][]int{}
	}
	w.rare[name]["index"] = append(w.rare[name]["index"], node)
	w.rare[name]["value"] = append(w.rare[name]["value"], value)
}

func appendAll(arrays map[string][]any, values map[string]any) {
	for name, value := range values {
		arrays[name] = append(arrays[name], value)
	}
}

func (w *captureWriter) node(n *html.Node, parent int, inherited map[string]string, rendered bool) {
	at := len(w.nodes["parentIndex"])
	attrs, attrIndexes := map[string]string{}, []int{}
	for _, attr := range n.Attr {
		attrs[attr.Key] = attr.Val
		attrIndexes = append(attrIndexes, w.index(attr.Key), w.index(attr.Val))
	}
	w.tab.lastID++
	id, _ := strconv.Atoi(cmp.Or(attrs["node"], strconv.Itoa(int(w.tab.lastID))))
	kind, name, value := 1, strings.ToUpper(n.Data), -1
	switch n.Type {
	case html.DocumentNode:
		kind, name, id = 9, "#document", 900
	case html.TextNode:
		kind, name, value = 3, "#text", w.index(n.Data)
	}
	appendAll(w.nodes, map[string]any{
		"parentIndex": parent, "nodeType": kind, "nodeName": w.index(name), "nodeValue": value, "backendNodeId": id, "attributes": attrIndexes,
	})
	w.states(n, at, attrs)

	style := inherited
	if n.Type != html.TextNode {
		style = styleOf(n.Data, attrs, inherited)
	}
	if rendered && style["display"] != "none" {
		w.layOut(n, at, style)
		return
	}
	for child := range n.ChildNodes() {
		w.node(child, at, style, false)
	}
}

func (w *captureWriter) states(n *html.Node, at int, attrs map[string]string) {
	if n.Type == html.ElementNode && n.Data == "input" {
		w.mark("inputValue", at, w.index(attrs["value"]))
	}
	for attr, name := range map[string]string{"checked": "inputChecked", "selected": "optionSelected", "onclick": "isClickable"} {
		if _, has := attrs[attr]; has {
			w.mark(name, at, 0)
		}
	}
}

func styleOf(tag string, attrs, inherited map[string]string) map[string]string {
	style := maps.Clone(initialStyles)
	for _, name := range []string{"visibility", "cursor", "pointer-events"} {
		style[name] = inherited[name]
	}
	_, hidden := attrs["hidden"]
	switch {
	case hidden || unrenderedTags[tag]:
		style["display"] = "none"
	case inlineTags[tag]:
		style["display"] = "inline"
	case inlineBlockTags[tag]:
		style["display"] = "inline-block"
	default:
		style["display"] = "block"
	}
	for rule := range strings.SplitSeq(attrs["style"], ";") {
		name, value, _ := strings.Cut(rule, ":")
		style[name] = value
	}
	return style
}

func (w *captureWriter) layOut(n *html.Node, at int, style map[string]string) {
	var styles []int
	for _, name := range Styles {
		styles = append(styles, w.index(style[name]))
	}
	isText := n.Type == html.TextNode
	outOfFlow := !isText && (style["position"] == "absolute" || style["position"] == "fixed")
	if outOfFlow {
		w.paint++
	}
	box := make([]float64, 4)
	appendAll(w.layout, map[string]any{"nodeIndex": at, "styles": styles, "bounds": box, "text": -1, "paintOrders": w.paint})
	if isText {
		copy(box, []float64{w.x, w.y, float64(letterWidth * len([]rune(strings.TrimSpace(n.Data)))), lineHeight})
		w.x += box[2]
		return
	}

	given := func(name string, otherwise float64) float64 {
		if pixels, err := strconv.ParseFloat(strings.TrimSuffix(style[name], "px"), 64); err == nil {
			return pixels
		}
		return otherwise
	}
	flowX, flowY := w.x, w.y
	block := style["display"] == "block"
	if block {
		w.endLine()
	}
	w.x, w.y = given("left", w.x), given("top", w.y)
	left, top := w.x, w.y
	for child := range n.ChildNodes() {
		w.node(child, at, style, n.Data != "canvas")
	}
	if block {
		w.endLine()
		copy(box, []float64{left, top, given("width", viewWidth), given("height", w.y-top)})
		w.x, w.y = 0, top+box[3]
	} else {
		copy(box, []float64{left, top, given("width", max(w.x-left, 2*letterWidth)), given("height", lineHeight)})
		w.x = left + box[2]
	}
	if outOfFlow {
		w.x, w.y = flowX, flowY
	}
	if n.Type == html.DocumentNode {
		box[3] = viewHeight
	}
}

func (w *captureWriter) endLine() {
	if w.x > 0 {
		w.x, w.y = 0, w.y+lineHeight
	}
}
