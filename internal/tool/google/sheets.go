package google

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

const (
	maxShownBytes   = 10_000
	maxWrittenCells = 50_000
	// A spreadsheet's numbers are exact to 15 digits.
	maxExactDigits = 15
)

type sheets struct {
	api   *client
	base  string
	names map[string]string
}

// rows keeps each cell's JSON as it came.
type rows [][]json.RawMessage

type valueRange struct {
	Range  string `json:"range,omitempty"`
	Values rows   `json:"values"`
}

type sheetArgs struct {
	Sheet, Range, Title string
	Rows                rows
}

func (s *sheets) tools() []tool.Tool {
	const (
		place = `"sheet":{"type":"string"},"range":{"type":"string"}`
		cells = `"rows":{"type":"array","minItems":1,"items":{"type":"array","items":{"type":["string","number","boolean","null"]}}}`
		lane  = "google sheets"
	)
	which := "sheet is its URL or ID"
	if len(s.names) > 0 {
		which += ", or a name: " + strings.Join(slices.Sorted(maps.Keys(s.names)), ", ")
	}
	return []tool.Tool{
		define(s.api, lane, definition{name: "sheets_read", properties: place, required: `"sheet"`,
			description: "Read a Google Sheet. " + which + ". range is like Tab!A1:D50; default: the first tab."}, s.read),
		define(s.api, lane, definition{name: "sheets_append", properties: place + "," + cells, required: `"sheet","rows"`, writes: true,
			description: "Add rows at the end of a Google Sheet. range names the tab."}, s.append),
		define(s.api, lane, definition{name: "sheets_update", properties: place + "," + cells, required: `"sheet","range","rows"`, writes: true,
			description: `Overwrite cells. null keeps a cell and "" clears it. Text never becomes a formula.`}, s.update),
		define(s.api, lane, definition{name: "sheets_create", properties: `"title":{"type":"string"},` + cells, required: `"title"`, writes: true,
			description: "Create a Google Sheet."}, s.create),
	}
}

// target is a range of one spreadsheet.
type target struct {
	id, cells string
	tabs      []string // if they were looked up
}

func (t target) url() string { return "https://docs.google.com/spreadsheets/d/" + t.id + "/edit" }

// locate reads a name, ID or URL. A range that names no tab is on the tab that the URL points at, or else on the first.
func (s *sheets) locate(ctx context.Context, args sheetArgs) (target, error) {
	given := strings.TrimSpace(args.Sheet)
	for name, address := range s.names {
		if strings.EqualFold(name, given) {
			given = address
			break
		}
	}
	t := target{id: given, cells: strings.TrimSpace(args.Range)}
	if _, rest, isURL := strings.Cut(given, "/d/"); isURL {
		t.id = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	if t.id == "" || strings.Trim(strings.ToLower(t.id), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return t, badArgs{fmt.Errorf("%.100q is not a spreadsheet's URL or ID; ask the person for it", args.Sheet)}
	}
	if strings.Contains(t.cells, "!") {
		return t, nil
	}
	_, gid, _ := strings.Cut(given, "gid=")
	gid = gid[:strings.IndexAny(gid+"#", "#&")]

	var file struct {
		Sheets []struct {
			Properties struct {
				SheetID int64
				Title   string
				Hidden  bool
			}
		}
	}
	err := s.api.do(ctx, request{method: http.MethodGet, url: s.base + "/" + t.id, query: url.Values{"fields": {"sheets.properties(sheetId,title,hidden)"}}}, &file)
	if err != nil {
		return t, err
	}
	tab := ""
	for _, sheet := range file.Sheets {
		p := sheet.Properties
		t.tabs = append(t.tabs, p.Title)
		if gid == fmt.Sprint(p.SheetID) || gid == "" && tab == "" && !p.Hidden {
			tab = p.Title
		}
	}
	// A tab called Q1 would be taken for the cell, were it not quoted.
	if at := slices.IndexFunc(t.tabs, func(title string) bool { return strings.EqualFold(title, t.cells) || quoteTab(title) == t.cells }); at >= 0 {
		t.cells = quoteTab(t.tabs[at])
		return t, nil
	}
	switch {
	case tab == "":
		return t, fmt.Errorf("the address points at a tab that is gone; the tabs are %q", t.tabs)
	case t.cells == "":
		t.cells = quoteTab(tab)
	case !isCells(t.cells):
		return t, badArgs{fmt.Errorf("%.100q is neither a tab nor cells like A1:D9; the tabs are %q", t.cells, t.tabs)}
	default:
		t.cells = quoteTab(tab) + "!" + t.cells
	}
	return t, nil
}

func quoteTab(title string) string { return "'" + strings.ReplaceAll(title, "'", "''") + "'" }

// isCells reports whether text is like B2, A1:D9, A:C or 2:5.
func isCells(text string) bool {
	ends := strings.Split(strings.ReplaceAll(strings.ToUpper(text), "$", ""), ":")
	for _, end := range ends {
		column := strings.TrimRight(end, "0123456789")
		if end == "" || len(column) > 3 || strings.Trim(column, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" || len(ends) == 1 && (column == end || column == "") {
			return false
		}
	}
	return len(ends) <= 2
}

func (s *sheets) values(t target) string {
	return s.base + "/" + t.id + "/values/" + url.PathEscape(t.cells)
}

func (s *sheets) read(ctx context.Context, args sheetArgs) (tool.Result, error) {
	t, err := s.locate(ctx, args)
	if err != nil {
		return tool.Result{}, err
	}
	var got valueRange
	if err := s.api.do(ctx, request{method: http.MethodGet, url: s.values(t)}, &got); err != nil {
		return tool.Result{}, err
	}
	head := fmt.Sprintf("%s has %s", got.Range, textutil.Counted(len(got.Values), "row"))
	if len(t.tabs) > 1 {
		head += fmt.Sprintf("; the tabs are %q", t.tabs)
	}
	result := show(t, head, got)
	result.Summary = "read " + got.Range
	return result, nil
}

// RAW keeps page text from being taken for a formula, a date or a number. The reply holds the cells as they now are.
func writeQuery() url.Values {
	return url.Values{"valueInputOption": {"RAW"}, "includeValuesInResponse": {"true"}}
}

type updates struct {
	UpdatedRange              string
	UpdatedRows, UpdatedCells int
	UpdatedData               valueRange
}

func (s *sheets) append(ctx context.Context, args sheetArgs) (tool.Result, error) {
	t, err := s.prepare(ctx, args)
	if err != nil {
		return tool.Result{}, err
	}
	query := writeQuery()
	query.Set("insertDataOption", "INSERT_ROWS")
	var reply struct{ Updates updates }
	err = s.api.do(ctx, request{method: http.MethodPost, url: s.values(t) + ":append", query: query, body: valueRange{Values: args.Rows}, once: true}, &reply)
	return written(t, "appended "+textutil.Counted(reply.Updates.UpdatedRows, "row"), reply.Updates), err
}

func (s *sheets) update(ctx context.Context, args sheetArgs) (tool.Result, error) {
	if strings.TrimSpace(args.Range) == "" {
		return tool.Result{}, badArgs{errors.New("range must say where to write, like Tab!B2")}
	}
	t, err := s.prepare(ctx, args)
	if err != nil {
		return tool.Result{}, err
	}
	var reply updates
	err = s.api.do(ctx, request{method: http.MethodPut, url: s.values(t), query: writeQuery(), body: valueRange{Values: args.Rows}}, &reply)
	return written(t, "updated "+textutil.Counted(reply.UpdatedCells, "cell"), reply), err
}

func (s *sheets) create(ctx context.Context, args sheetArgs) (tool.Result, error) {
	if args.Rows != nil {
		if err := args.Rows.check(); err != nil {
			return tool.Result{}, err
		}
	}
	var file struct {
		SpreadsheetID string
		Properties    struct{ Title string }
	}
	body := map[string]any{"properties": map[string]string{"title": args.Title}}
	if err := s.api.do(ctx, request{method: http.MethodPost, url: s.base, body: body, once: true}, &file); err != nil {
		return tool.Result{}, err
	}
	t := target{id: file.SpreadsheetID, cells: "A1"}
	created := fmt.Sprintf("created %q", file.Properties.Title)
	var reply updates
	if args.Rows != nil {
		if err := s.api.do(ctx, request{method: http.MethodPut, url: s.values(t), query: writeQuery(), body: valueRange{Values: args.Rows}}, &reply); err != nil {
			return tool.Result{}, fmt.Errorf("%s at %s, but its rows failed (add them with sheets_append): %w", created, t.url(), err)
		}
	}
	result := show(t, created+" at "+t.url(), reply.UpdatedData)
	result.Summary = created
	return result, nil
}

func (s *sheets) prepare(ctx context.Context, args sheetArgs) (target, error) {
	if err := args.Rows.check(); err != nil {
		return target{}, err
	}
	return s.locate(ctx, args)
}

// check refuses rows that are empty or too many, and turns into text each whole number that a spreadsheet would round.
func (r rows) check() error {
	total := 0
	for _, row := range r {
		for i, cell := range row {
			if string(cell) != "null" {
				total++
			}
			if digits := strings.TrimPrefix(string(cell), "-"); len(digits) > maxExactDigits && strings.Trim(digits, "0123456789") == "" {
				row[i] = json.RawMessage(`"` + string(cell) + `"`)
			}
		}
	}
	if total == 0 || total > maxWrittenCells {
		return badArgs{fmt.Errorf("rows holds %d cells; one call writes 1 to %d", total, maxWrittenCells)}
	}
	return nil
}

func written(t target, what string, reply updates) tool.Result {
	summary := what + " at " + reply.UpdatedRange
	result := show(t, summary+", which now holds:", reply.UpdatedData)
	result.Summary = summary
	return result
}

// show writes each row as its number and a JSON array, so that no cell's text can pass for another cell.
func show(t target, head string, got valueRange) tool.Result {
	first := 1
	start, _, _ := strings.Cut(got.Range[strings.LastIndex(got.Range, "!")+1:], ":")
	_, _ = fmt.Sscan(strings.TrimLeft(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"), &first)

	text, seen := []string{head}, []string{head}
	size := 0
	for i, row := range got.Values {
		if len(row) == 0 {
			continue
		}
		if size > maxShownBytes {
			text = append(text, fmt.Sprintf("[more: rows %d to %d; read them with a range]", first+i, first+len(got.Values)-1))
			break
		}
		plain := make([]string, len(row))
		for j, cell := range row {
			if json.Unmarshal(cell, &plain[j]) != nil {
				plain[j] = string(cell)
			}
		}
		line := fmt.Sprintf("%d %s", first+i, plainjson.Encode(plain)) // a quote may be of this form too
		text, seen, size = append(text, line), append(seen, strings.Join(plain, "\t"), line), size+len(line)
	}
	return tool.Result{Text: strings.Join(text, "\n"), Seen: []tool.SeenText{{URL: t.url(), Text: strings.Join(seen, "\n")}}}
}
