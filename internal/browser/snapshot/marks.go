package snapshot

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Marks are what sets a row apart from its siblings without words: a class of its own, or a coloured dot.

// passingClasses are parts of class names that follow the pointer or a row's position, and say nothing of its content.
var passingClasses = set("hover hovered focus focused ripple touched untouched odd even first last")

func isLastingClass(class string) bool {
	return !slices.ContainsFunc(classWords(class), func(word string) bool { return passingClasses[word] })
}

// noteRowClasses keeps for each of some sibling rows the classes that not all of them have.
func (d *Document) noteRowClasses(rows []*Node) {
	const maxClasses, maxLength = 2, 30
	if !slices.ContainsFunc(rows, func(n *Node) bool { return n.classAt != rows[0].classAt }) {
		return
	}
	counts := map[string]int{}
	for _, n := range rows {
		for class := range strings.FieldsSeq(n.class()) {
			counts[class]++
		}
	}
	own := make([][]string, len(rows))
	for i, n := range rows {
		for class := range strings.FieldsSeq(n.class()) {
			readable := len(class) <= maxLength && !strings.ContainsAny(class, "0123456789:[")
			if readable && counts[class] < len(rows) && len(own[i]) < maxClasses && isLastingClass(class) {
				own[i] = append(own[i], class)
			}
		}
	}
	// If every row has some, those that most have are the ordinary case, and if no two share one, they are only names.
	allHaveSome := !slices.ContainsFunc(own, func(classes []string) bool { return len(classes) == 0 })
	someShare := slices.ContainsFunc(own, func(classes []string) bool { return len(classes) > 0 && counts[classes[0]] > 1 })
	if allHaveSome && !someShare && len(rows) > 2 {
		return
	}
	for i, classes := range own {
		if allHaveSome {
			classes = slices.DeleteFunc(classes, func(class string) bool { return counts[class]*2 > len(rows) })
		}
		if len(classes) > 0 {
			d.marksOf(rows[i]).classes = classes
		}
	}
}

type rowMarks struct {
	classes []string
	dot     string // its colour
	written bool
}

func (d *Document) marksOf(row *Node) *rowMarks {
	if d.marks[row] == nil {
		d.marks[row] = &rowMarks{}
	}
	return d.marks[row]
}

// dotOf is the colour of a row's dot, if it has one.
func dotOf(row *Node) string {
	if marks := row.Doc.marks[row]; marks != nil {
		return marks.dot
	}
	return ""
}

// noteDot records n as its row's dot, if it is a small, empty, coloured square or disc.
func noteDot(n *Node, s scope) {
	const minSize, maxSize = 4, 14
	small := n.Box.W >= minSize && n.Box.W <= maxSize && math.Abs(float64(n.Box.W-n.Box.H)) < 1.5
	if !small || s.row == nil || s.faded || s.inToggle || n.Size() > 1 || n.value != "" || !n.visible() || labelable(n) {
		return
	}
	if colour := colourName(n.Doc.str(n.background)); colour != "" {
		n.Doc.marksOf(s.row).dot = colour
	}
}

// colourName is the everyday name of a computed colour. White and what can't be read have none.
func colourName(computed string) string {
	var r, g, b float64
	_, numbers, _ := strings.Cut(computed, "(")
	if _, err := fmt.Sscanf(numbers, "%g, %g, %g", &r, &g, &b); err != nil || min(r, g, b) > 235 {
		return ""
	}
	if max(r, g, b)-min(r, g, b) < 25 {
		return "grey"
	}
	hue := math.Mod(math.Atan2(math.Sqrt(3)*(g-b), 2*r-g-b)*180/math.Pi+360, 360)
	for _, band := range []struct {
		end  float64
		name string
	}{{15, "red"}, {42, "orange"}, {70, "yellow"}, {175, "green"}, {255, "blue"}, {300, "purple"}, {345, "pink"}} {
		if hue < band.end {
			return band.name
		}
	}
	return "red"
}

// writeMarks puts each row's marks on its first line with words.
func writeMarks(lines []*Line) {
	for _, line := range lines {
		if line.row == nil || len(line.row.Doc.marks) == 0 {
			continue
		}
		marks := line.row.Doc.marks[line.row]
		if marks == nil || marks.written || !line.hasWords() {
			continue
		}
		marks.written = true
		classes := slices.DeleteFunc(slices.Clone(marks.classes), func(class string) bool {
			return line.Node == line.row && line.kind == controlLine && stateClasses[lastWord(class)] // its state has it
		})
		if len(classes) > 0 {
			line.marks = " class=" + Quote(strings.Join(classes, " "))
		}
		if marks.dot != "" {
			line.marks += " dot=" + marks.dot
		}
	}
}

// ClassChange says which classes an element has gained and lost between two looks, in the words of a diff.
func ClassChange(before, after *Node) string {
	was, is := strings.Fields(before.class()), strings.Fields(after.class())
	var out strings.Builder
	list := func(classes, others []string, verb string) {
		for _, class := range classes {
			if !slices.Contains(others, class) && isLastingClass(class) {
				fmt.Fprintf(&out, " (class %s %s)", Quote(Shorten(class, 40)), verb)
			}
		}
	}
	list(is, was, "added")
	list(was, is, "removed")
	return out.String()
}

// ClassChangeAround is the first ClassChange among the few elements inside a control, its parent and its row.
func ClassChangeAround(before, after *Node) string {
	const maxNodes = 12
	var pairs [][2]*Node
	if before.Size() == after.Size() && before.Size() <= maxNodes {
		for i := int32(1); before.index+i < before.end; i++ {
			pairs = append(pairs, [2]*Node{&before.Doc.nodes[before.index+i], &after.Doc.nodes[after.index+i]})
		}
	}
	if before.Parent != nil && after.Parent != nil && before.Parent.Tag != "body" {
		pairs = append(pairs, [2]*Node{before.Parent, after.Parent}, [2]*Node{before.Row(), after.Row()})
	}
	for _, pair := range pairs {
		if pair[0] == nil || pair[1] == nil {
			continue
		}
		if change := ClassChange(pair[0], pair[1]); change != "" {
			return change
		}
	}
	return ""
}
