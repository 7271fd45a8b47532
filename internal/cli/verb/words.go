package verb

import (
	"slices"
	"strings"
)

// hints are the command line's words for what results say in those of MCP. Longer ones come first.
var hints = [][2]string{
	{`browser_snapshot {"full":true}`, "snapshot --full"},
	{`browser_take_screenshot {"refs":true}`, "screenshot --annotate"},
	{"browser_tabs selects it", "`tab N` goes to it"},
	{"browser_handle_dialog", "`dialog accept` or `dialog dismiss`"},
	{"browser_file_upload", "`upload FILE`"},
	{"browser_mouse_click_xy", "mouse click X Y"},
	{"browser_mouse_drag_xy", "mouse drag X Y X Y"},
	{"browser_mouse_move_xy", "mouse move X Y"},
	{"browser_mouse_wheel", "mouse wheel"},
	{"browser_network_requests", "`network`"},
	{"browser_network_request", "`network request N`"},
	{"browser_console_messages", "`console`"},
	{"browser_navigate_back", "`back`"},
	{"browser_navigate_forward", "`forward`"},
	{"browser_navigate", "`open`"},
	{"browser_take_screenshot", "screenshot"},
	{"browser_select_option", "`select`"},
	{"browser_fill_form", "`fill`"},
	{"browser_type", "`fill`"},
	{"browser_press_key", "`press`"},
	{"browser_wait_for", "`wait`"},
	{"browser_evaluate", "`eval`"},
	{"browser_page_info", "`info`"},
	{"browser_pdf_save", "`pdf`"},
	{"browser_resize", "`set viewport`"},
	{"browser_emulate_media", "`set media`"},
	{"browser_tabs", "`tab`"},
	{"browser_drop", "`call drop`"},
}

// Reword gives one of errand's own lines in the command line's words. What it quotes from a page stays as it is.
func Reword(line string) string {
	if !strings.Contains(line, "browser_") {
		return line
	}
	var out strings.Builder
	quoted := false
	for i := 0; i < len(line); i++ {
		switch rest := line[i:]; {
		case quoted && line[i] == '\\' && len(rest) > 1:
			out.WriteByte('\\')
			i++
		case line[i] == '"':
			quoted = !quoted
		case !quoted && i > 0 && line[i-1] == ' ' && strings.HasPrefix(rest, "browser_"):
			if at := slices.IndexFunc(hints, func(hint [2]string) bool { return strings.HasPrefix(rest, hint[0]) }); at >= 0 {
				out.WriteString(hints[at][1])
				i += len(hints[at][0]) - 1
				continue
			}
			name := rest[len("browser_"):]
			if _, err := lookUp(name[:len(name)-len(strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz_"))]); err == nil {
				i += len("browser_") // the verb has the tool's name
			}
		}
		out.WriteByte(line[i])
	}
	return out.String()
}

// IsMarker reports whether a line is a remark of errand's, such as "[dialog] …" or "[more: …]".
func IsMarker(line string) bool {
	rest, bracketed := strings.CutPrefix(line, "[")
	kind := strings.IndexAny(rest, "]:")
	return bracketed && kind > 1 && strings.Trim(rest[:kind], "abcdefghijklmnopqrstuvwxyz ") == ""
}

// HasRef reports whether a line of a snapshot shows a control.
func HasRef(line string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(line, " "), "[e")
	return found && rest != "" && rest[0] >= '0' && rest[0] <= '9'
}
