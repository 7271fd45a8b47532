package snapshot

import (
	"slices"
	"strings"
)

// busyWords only make errand wait longer.
var busyWords = set("loading saving searching sending submitting processing working fetching uploading checking updating")

func saysBusy(text string) bool {
	words := classWords(text)
	return len(words) > 0 && len(words) <= 4 && (busyWords[words[0]] || strings.Contains(strings.ToLower(text), "please wait"))
}

// Unfinished reports whether the page is empty or says that it is busy.
func (p *Page) Unfinished() bool {
	const few = 60
	return len(p.Lines) == 0 && p.URL != "about:blank" || len(p.Lines) < few && slices.ContainsFunc(p.Lines, func(line *Line) bool {
		return line.kind == textLine && (saysBusy(line.Name) || line.Role == "progressbar")
	})
}

// IsBareApp reports whether the page has scripts, and besides its header and menus shows at most a few words.
func (p *Page) IsBareApp() bool {
	const maxLines, maxContentLines, maxLength = 60, 3, 120
	if len(p.Lines) > maxLines {
		return false
	}
	lines, length := 0, 0
	for _, line := range p.content() {
		if line.IsField() || line.Role == "canvas" || line.Role == "video" || line.Role == "iframe" {
			return false
		}
		lines, length = lines+1, length+len(line.Name)
	}
	return lines <= maxContentLines && length <= maxLength && p.has(isScript)
}

// ShowsNoContent reports whether a bare app has yet to fill the place that it has for its content, or says that it is busy.
func (p *Page) ShowsNoContent() bool {
	content := p.content()
	if len(content) == 0 {
		return p.has(func(n *Node) bool {
			if len(p.Lines) == 0 { // an element for the app to draw in, or a script that may make one
				return n.Parent.Tag == "body" && !n.is(isText) && !silentTags[n.Tag] || isScriptFile(n)
			}
			mount := n.Tag == "main" || n.Attr("role") == "main" || n.Parent.Tag == "body" && n.Tag == "div" && n.Has("id")
			return mount && n.is(laidOut) && n.Text() == "" || isScriptFile(n) && len(p.inSight()) <= 3
		})
	}
	trailsOff := func(line *Line) bool {
		return line.kind == textLine && (strings.HasSuffix(line.Name, "…") || strings.HasSuffix(line.Name, "..."))
	}
	busy := func(line *Line) bool {
		return trailsOff(line) || line.Role == "progressbar" || line.isProse() && saysBusy(line.Name)
	}
	return slices.ContainsFunc(content, busy) || p.has(func(n *Node) bool { return n.Rendered() && n.Attr("aria-busy") == "true" })
}

// LoadsScripts reports whether the page has a script in a file of its own.
func (p *Page) LoadsScripts() bool { return p.has(isScriptFile) }

// inSight lists the lines that show something: not what lies under a splash screen, a link that is only for
// screen readers, or a large pane that is still empty.
func (p *Page) inSight() []*Line {
	const maxSpeckSide = 2
	return slices.DeleteFunc(slices.Clone(p.Lines), func(line *Line) bool {
		speck := line.Role == "link" && max(line.Box.W, line.Box.H) <= maxSpeckSide
		emptyPane := line.Role == "clickable" && line.Name == "" && line.Box.area() > p.view.area()/2
		return line.covered || speck || emptyPane
	})
}

// content lists the lines in sight that are no header, menu, footer or picture.
func (p *Page) content() []*Line {
	return slices.DeleteFunc(p.inSight(), func(line *Line) bool { return line.boilerplate || line.Role == "img" })
}

func (p *Page) has(fits func(*Node) bool) bool {
	for n := range p.Root().Descendants() {
		if fits(n) {
			return true
		}
	}
	return false
}

func isScript(n *Node) bool     { return n.Tag == "script" && !strings.Contains(n.Attr("type"), "json") }
func isScriptFile(n *Node) bool { return isScript(n) && n.Has("src") }
