package googletest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Formula is a cell that Google would compute.
type Formula string

type spreadsheet struct{ tabs []*tab }

type tab struct {
	title string
	rows  [][]any
}

// AddSheet makes an empty spreadsheet and returns its ID. The nth tab, from 0, has the gid 100n. With none given, there is Sheet1.
func (s *Server) AddSheet(tabs ...string) (id string) {
	s.locked(func() { id = s.addFile(tabs) })
	return id
}

func (s *Server) addFile(tabs []string) string {
	if len(tabs) == 0 {
		tabs = []string{"Sheet1"}
	}
	id, file := "1"+rand.Text(), &spreadsheet{}
	for _, title := range tabs {
		file.tabs = append(file.tabs, &tab{title: title})
	}
	s.files[id] = file
	return id
}

// Rows returns a tab's cells: each a string, float64, bool, Formula or nil.
func (s *Server) Rows(id, title string) (rows [][]any) {
	s.locked(func() {
		for _, row := range s.files[id].tab(title).rows {
			rows = append(rows, slices.Clone(row))
		}
	})
	return rows
}

func (f *spreadsheet) tab(title string) *tab {
	if at := slices.IndexFunc(f.tabs, func(t *tab) bool { return t.title == title }); at >= 0 {
		return f.tabs[at]
	}
	return nil
}

func (s *Server) createFile(_ *http.Request, body object) (int, object) {
	return http.StatusOK, object{"spreadsheetId": s.addFile(nil), "properties": body["properties"]}
}

func (s *Server) describeFile(r *http.Request, _ object) (int, object) {
	file := s.files[r.PathValue("id")]
	if file == nil {
		return refuse(http.StatusNotFound, "Requested entity was not found.")
	}
	var tabs []object
	for i, t := range file.tabs {
		tabs = append(tabs, object{"properties": object{"sheetId": 100 * i, "title": t.title}})
	}
	return http.StatusOK, object{"sheets": tabs}
}

// area is a range. Rows and columns count from 0, and the last ones belong to it.
type area struct {
	*tab
	top, left, bottom, right int
}

func (a area) String() string {
	return fmt.Sprintf("'%s'!%c%d:%c%d", strings.ReplaceAll(a.title, "'", "''"), 'A'+a.left, a.top+1, 'A'+a.right, a.bottom+1)
}

// parse reads A1 notation. As at Google, a bare Q1 is the cell, even if a tab has that name.
func (f *spreadsheet) parse(text string) (area, bool) {
	title, cells := text, ""
	if at := strings.LastIndex(text, "!"); at >= 0 && !strings.HasSuffix(text, "'") {
		title, cells = text[:at], text[at+1:]
	} else if _, _, isCell := corner(strings.Split(text, ":")[0], 0, 0); isCell {
		title, cells = f.tabs[0].title, text
	}
	if len(title) > 1 && title[0] == '\'' {
		title = strings.ReplaceAll(title[1:len(title)-1], "''", "'")
	}
	a := area{tab: f.tab(title), bottom: 999, right: 25}
	if a.tab == nil || cells == "" {
		return a, a.tab != nil
	}
	first, last, _ := strings.Cut(cells, ":")
	var startOK, endOK bool
	a.top, a.left, startOK = corner(first, 0, 0)
	a.bottom, a.right, endOK = corner(cmp.Or(last, first), a.bottom, a.right)
	return a, startOK && endOK
}

func corner(text string, row, column int) (int, int, bool) {
	if text != "" && 'A' <= text[0] && text[0] <= 'Z' {
		if column, text = int(text[0]-'A'), text[1:]; text == "" {
			return row, column, true
		}
	}
	number, err := strconv.Atoi(text)
	return number - 1, column, err == nil && number > 0
}

// values leaves out trailing empty cells and rows, and has no "values" if that leaves nothing.
func (a area) values() object {
	rows, used := [][]string{}, 0
	for _, row := range a.rows[min(a.top, len(a.rows)):min(a.bottom+1, len(a.rows))] {
		cells := []string{}
		for _, cell := range row[min(a.left, len(row)):min(a.right+1, len(row))] {
			cells = append(cells, fmt.Sprint(cmp.Or(cell, "")))
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if rows = append(rows, cells); len(cells) > 0 {
			used = len(rows)
		}
	}
	if used == 0 {
		return object{"range": a.String()}
	}
	return object{"range": a.String(), "values": rows[:used]}
}

func (s *Server) locate(id, cells string) (area, int, object) {
	file := s.files[id]
	if file == nil {
		status, refusal := refuse(http.StatusNotFound, "Requested entity was not found.")
		return area{}, status, refusal
	}
	a, ok := file.parse(cells)
	if !ok {
		status, refusal := refuse(http.StatusBadRequest, "Unable to parse range: "+cells)
		return a, status, refusal
	}
	return a, http.StatusOK, nil
}

func (s *Server) readValues(r *http.Request, _ object) (int, object) {
	a, status, refusal := s.locate(r.PathValue("id"), r.PathValue("range"))
	if refusal != nil {
		return status, refusal
	}
	return status, a.values()
}

func (s *Server) writeValues(r *http.Request, body object) (int, object) {
	cells, appends := strings.CutSuffix(r.PathValue("range"), ":append")
	a, status, refusal := s.locate(r.PathValue("id"), cells)
	option := r.FormValue("valueInputOption")
	rows, _ := body["values"].([]any)
	switch {
	case refusal != nil:
		return status, refusal
	case appends != (r.Method == http.MethodPost):
		return refuse(http.StatusNotFound, "Method not found.")
	case option != "RAW" && option != "USER_ENTERED":
		return refuse(http.StatusBadRequest, "'valueInputOption' is required but not specified")
	case appends && r.FormValue("insertDataOption") != "INSERT_ROWS":
		return refuse(http.StatusBadRequest, "this fake refuses an append that could overwrite cells")
	}
	width := 0
	for _, row := range rows {
		values, _ := row.([]any)
		width = max(width, len(values))
	}
	if appends {
		a.top = len(a.rows)
	} else if single := a.top == a.bottom && a.left == a.right; !single && (a.top+len(rows)-1 > a.bottom || a.left+width-1 > a.right) {
		return refuse(http.StatusBadRequest, "Requested writing within range ["+cells+"], but tried writing beyond it")
	}
	a.bottom, a.right = a.top+len(rows)-1, a.left+width-1
	updates := object{"updatedRange": a.String(), "updatedRows": len(rows), "updatedCells": a.fill(rows, option)}
	if r.FormValue("includeValuesInResponse") == "true" {
		updates["updatedData"] = a.values()
	}
	if appends {
		return http.StatusOK, object{"updates": updates}
	}
	return http.StatusOK, updates
}

func (a area) fill(rows []any, option string) (written int) {
	for i, row := range rows {
		values, _ := row.([]any)
		for len(a.rows) <= a.top+i {
			a.rows = append(a.rows, nil)
		}
		line := &a.rows[a.top+i]
		for j, value := range values {
			if value == nil {
				continue
			}
			if text, _ := value.(string); option == "USER_ENTERED" && strings.HasPrefix(text, "=") {
				value = Formula(text)
			}
			for len(*line) <= a.left+j {
				*line = append(*line, nil)
			}
			(*line)[a.left+j] = value
			written++
		}
	}
	return written
}
