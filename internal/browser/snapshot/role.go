package snapshot

import "strings"

var (
	// leafRoles are controls that are named by what they contain.
	leafRoles = set("button link checkbox radio switch menuitem menuitemcheckbox menuitemradio option tab treeitem")
	// fieldRoles are controls that hold a value.
	fieldRoles = set("textbox searchbox combobox listbox spinbutton slider scrollbar")
	// groupRoles get a line with their content indented below it.
	groupRoles  = set("form dialog alertdialog navigation menu menubar tablist radiogroup tree grid iframe")
	toggleRoles = set("checkbox radio switch menuitemcheckbox menuitemradio")
	// textRoles put their word before their text.
	textRoles  = set("heading alert status")
	otherRoles = set("img image row cell gridcell columnheader rowheader listitem list table article main banner contentinfo " +
		"complementary region group search toolbar tabpanel tooltip progressbar meter separator application document log treegrid")
)

var tagRoles = map[string]string{
	"button": "button", "textarea": "textbox", "option": "option", "form": "form", "dialog": "dialog", "nav": "navigation",
	"iframe": "iframe", "frame": "iframe", "img": "img", "li": "listitem", "tr": "row", "td": "cell", "th": "columnheader",
	"table": "table", "ul": "list", "ol": "list", "main": "main", "aside": "complementary", "article": "article", "fieldset": "group",
	"progress": "progressbar", "meter": "meter", "canvas": "canvas", "output": "status",
	"h1": "heading", "h2": "heading", "h3": "heading", "h4": "heading", "h5": "heading", "h6": "heading",
}

var inputRoles = map[string]string{
	"button": "button", "submit": "button", "reset": "button", "image": "button", "file": "button",
	"checkbox": "checkbox", "radio": "radio", "range": "slider", "number": "spinbutton", "search": "searchbox", "hidden": "",
}

// Role is the node's ARIA role, or empty if it has none to speak of.
func (n *Node) Role() string {
	for role := range strings.FieldsSeq(n.Attr("role")) {
		role = strings.ToLower(role)
		if leafRoles[role] || fieldRoles[role] || groupRoles[role] || textRoles[role] || otherRoles[role] {
			return role
		}
		if role == "none" || role == "presentation" {
			if native := n.nativeRole(); isControl(native) || native == "iframe" {
				return native // what takes focus keeps its role
			}
			return ""
		}
	}
	return n.nativeRole()
}

func isControl(role string) bool { return role != "" && (leafRoles[role] || fieldRoles[role]) }

func (n *Node) nativeRole() string {
	switch n.Tag {
	case "a", "area":
		if n.Has("href") || n.Has("xlink:href") || n.is(clickListener) && !n.inEditable() {
			return "link"
		}
	case "input":
		role, known := inputRoles[n.InputType()]
		switch {
		case n.Has("list") && (!known || role == "searchbox"):
			return "combobox"
		case role == "checkbox" && n.Has("switch"):
			return "switch"
		case known:
			return role
		}
		return "textbox"
	case "select":
		if size := n.Attr("size"); size != "1" && (n.Has("multiple") || size != "" && size != "0") {
			return "listbox"
		}
		return "combobox"
	case "summary":
		if n.Parent.Tag == "details" {
			return "button"
		}
	case "video", "audio":
		return n.Tag
	}
	if n.editable() {
		return "textbox"
	}
	return tagRoles[n.Tag]
}

func (n *Node) editable() bool {
	if value, ok := n.Lookup("contenteditable"); ok {
		return !strings.EqualFold(value, "false") && value != "inherit"
	}
	return n.is(inDesignMode)
}

func (n *Node) inEditable() bool { return n.Closest((*Node).editable) != nil }

// IsCodeEditor recognises the editors that draw their own text and take keys through a hidden field.
func (n *Node) IsCodeEditor() bool {
	if n.Tag != "div" && n.Tag != "pre" {
		return false
	}
	for class := range strings.FieldsSeq(n.Attr("class")) {
		if class == "monaco-editor" || class == "CodeMirror" || class == "cm-editor" || class == "ace_editor" {
			return n.editorInput() != nil
		}
	}
	return false
}

func (n *Node) editorInput() *Node {
	for inner := range n.Descendants() {
		if inner.Tag == "textarea" || inner.Attr("role") == "textbox" {
			return inner
		}
	}
	return nil
}

// hint is how strongly something other than its role suggests that an element takes input.
type hint int

const (
	noHint hint = iota
	weakHint
	strongHint
)

var (
	handlerAttributes = set("onclick onmousedown onmouseup ondblclick oncontextmenu onpointerdown ondragover ondrop ng-click data-action hx-get hx-post hx-put hx-delete")
	stateAttributes   = set("aria-expanded aria-pressed aria-checked aria-selected aria-haspopup")
	controlClasses    = set("btn button clickable dropzone drop-zone drop-area drop-target droppable ui-sortable-handle ui-draggable ui-droppable ui-selectee")
)

// hintOf weighs the signals after native tag, role and editability. inherited says that the parent shows a pointer.
func (n *Node) hintOf(inherited bool) hint {
	switch n.Tag {
	case "html", "body", "#document", "form", "details", "iframe":
		return noHint
	case "label":
		if n.Doc.controls[n] != nil {
			return noHint
		}
	}
	if n.is(delegated) || n.is(pointer) && !inherited {
		return strongHint
	}
	found := noHint
	if n.is(clickListener|otherListener) && !n.is(delegatesAll) {
		found = weakHint
	}
	for i := 0; i+1 < len(n.attrs); i += 2 {
		switch name, value := n.Doc.str(n.attrs[i]), n.Doc.str(n.attrs[i+1]); {
		case name == "draggable" && value == "true", name == "ondrop":
			return strongHint
		case name == "tabindex" && !strings.HasPrefix(value, "-"), handlerAttributes[name], stateAttributes[name] && value != "":
			found = weakHint
		case name == "role" && value == "gridcell" && (n.Has("aria-label") || n.Has("aria-labelledby")):
			found = weakHint // a cell with a name of its own is there to be chosen, as a calendar's day is
		case name == "class":
			for class := range strings.FieldsSeq(value) {
				if controlClasses[class] {
					found = weakHint
				}
			}
		}
	}
	return found
}
