package snapshot

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Info is a page's forms, links and buttons as data.
type Info struct {
	URL     string    `json:"url"`
	Title   string    `json:"title"`
	Forms   []Form    `json:"forms"`
	Fields  []Control `json:"fields"` // outside any form
	Links   []Control `json:"links"`
	Buttons []Control `json:"buttons"`
}

// Form is a form with its fields.
type Form struct {
	Name   string    `json:"name,omitempty"`
	Action string    `json:"action"`
	Method string    `json:"method"`
	Fields []Control `json:"fields"`
}

// Control is one element that has a ref.
type Control struct {
	Ref      string   `json:"ref"`
	Role     string   `json:"role,omitempty"`
	Name     string   `json:"name"`
	Field    string   `json:"field,omitempty"`
	Value    string   `json:"value,omitempty"`
	URL      string   `json:"url,omitempty"`
	Options  []string `json:"options,omitempty"`
	Checked  *bool    `json:"checked,omitempty"`
	Required bool     `json:"required,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
}

// Info lists the controls of some lines by kind.
func (p *Page) Info(lines []*Line) Info {
	info := Info{URL: p.URL, Title: p.Title, Forms: []Form{}, Fields: []Control{}, Links: []Control{}, Buttons: []Control{}}
	forms := map[*Node]int{}
	for _, line := range lines {
		if line.Ref == "" {
			continue
		}
		n := line.Node
		c := Control{Ref: line.Ref, Name: line.Name, Disabled: line.disabled}
		switch {
		case line.Role == "link":
			if n.Has("href") {
				c.URL = n.Doc.Resolve(n.Attr("href"))
			}
			info.Links = append(info.Links, c)
		case fieldRoles[line.Role] || toggleRoles[line.Role] || n.InputType() == "file":
			c.describeField(line)
			form := n.Form()
			if form == nil {
				info.Fields = append(info.Fields, c)
				continue
			}
			if _, known := forms[form]; !known {
				forms[form] = len(info.Forms)
				method := strings.ToUpper(cmp.Or(form.Attr("method"), "get"))
				info.Forms = append(info.Forms, Form{Name: form.Name(), Action: n.Doc.Resolve(form.Attr("action")), Method: method})
			}
			info.Forms[forms[form]].Fields = append(info.Forms[forms[form]].Fields, c)
		case leafRoles[line.Role] || line.Role == "clickable":
			info.Buttons = append(info.Buttons, c)
		}
	}
	return info
}

func (c *Control) describeField(line *Line) {
	n := line.Node
	c.Role, c.Field, c.Value, c.Required = line.Role, n.Attr("name"), line.value, n.Has("required")
	if checked, isToggle := n.Checked(); isToggle {
		c.Checked = &checked
	}
	for _, option := range n.options() {
		c.Options = append(c.Options, option.Name())
	}
}

// Resolve makes an address in the document absolute.
func (d *Document) Resolve(address string) string {
	base, err := url.Parse(cmp.Or(d.base, d.URL))
	if err != nil {
		return address
	}
	resolved, err := base.Parse(strings.TrimSpace(address))
	if err != nil {
		return address
	}
	return resolved.String()
}

// Table is a table's text, with each merged cell repeated in every place that it spans.
type Table struct {
	Name string     `json:"name,omitempty"`
	Rows [][]string `json:"rows"`
}

func isTable(n *Node) bool {
	role := n.Role()
	return role == "table" || role == "grid" || role == "treegrid"
}

// Tables lists those in or around a node, or with nil all that the page shows.
func (p *Page) Tables(scope *Node) []Table {
	tables := []Table{}
	add := func(n *Node) {
		if isTable(n) {
			if rows := rowsOf(n); len(rows) > 0 {
				tables = append(tables, Table{Name: n.Name(), Rows: rows})
			}
		}
	}
	var scopes []*Node
	if scope != nil {
		scopes = []*Node{scope}
		add(scope)
	}
	if p.eachElement(scopes, add); len(tables) == 0 && scope != nil && scope.Closest(isTable) != nil {
		add(scope.Closest(isTable))
	}
	return tables
}

func rowsOf(table *Node) [][]string {
	const maxColumns = 200
	type span struct {
		text string
		left int
	}
	var rows [][]string
	var above []span
	for row := range table.Descendants() {
		if !row.Rendered() || row.is(isText) || row.Role() != "row" || row.Parent.Closest(isTable) != table {
			continue
		}
		var cells []string
		carry := func() {
			for len(cells) < len(above) && above[len(cells)].left > 0 {
				above[len(cells)].left--
				cells = append(cells, above[len(cells)].text)
			}
		}
		for cell := range row.children() {
			if cell.is(isText|isPseudo) || !cell.Rendered() {
				continue
			}
			carry()
			text := cell.cellValue()
			for range min(spanOf(cell, "colspan"), maxColumns) {
				above = append(above, make([]span, max(0, len(cells)+1-len(above)))...)
				above[len(cells)] = span{text, spanOf(cell, "rowspan") - 1}
				cells = append(cells, text)
			}
		}
		carry()
		if slices.ContainsFunc(cells, func(text string) bool { return text != "" }) {
			rows = append(rows, cells)
		}
	}
	return rows
}

func spanOf(cell *Node, attribute string) int {
	count, _ := strconv.Atoi(cell.Attr(attribute))
	return max(1, count)
}

func (n *Node) cellValue() string {
	words := []string{n.Text()}
	for inner := range n.Descendants() {
		if inner.Line != nil && labelable(inner) {
			words = append(words, inner.Line.value)
		}
	}
	return clean(strings.Join(words, " "))
}
