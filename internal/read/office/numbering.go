package office

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/archive"
)

const listLevels = 9

// numbering counts Word's automatic lists. The file holds only their patterns, and people refer to "clause 3.2".
type numbering struct {
	lists, definitions map[string]*archive.Node
	counts             map[string]*[listLevels]int // by definition; 0 is a level that has not begun, and otherwise the number plus 1
	begun              map[string]bool             // by list and depth
}

func newNumbering(root *archive.Node) *numbering {
	n := &numbering{
		lists: map[string]*archive.Node{}, definitions: map[string]*archive.Node{},
		counts: map[string]*[listLevels]int{}, begun: map[string]bool{},
	}
	for _, list := range root.All("num") {
		n.lists[list.Attr("numId")] = list
	}
	for _, definition := range root.All("abstractNum") {
		n.definitions[definition.Attr("abstractNumId")] = definition
		n.counts[definition.Attr("abstractNumId")] = new([listLevels]int)
	}
	return n
}

func depthOf(text string) int {
	depth, _ := strconv.Atoi(text)
	return min(max(depth, 0), listLevels-1)
}

func atDepth(parent *archive.Node, name string, depth int) *archive.Node {
	for _, n := range parent.All(name) {
		if depthOf(n.Attr("ilvl")) == depth {
			return n
		}
	}
	return nil
}

// next gives the marker of a list's next item, or "" if there is no such list.
func (n *numbering) next(listID string, depth int) string {
	list := n.lists[listID]
	id := list.Child("abstractNumId").Attr("val")
	counts := n.counts[id]
	if list == nil || counts == nil {
		return ""
	}
	level := func(depth int) *archive.Node {
		return cmp.Or(atDepth(list, "lvlOverride", depth).Child("lvl"), atDepth(n.definitions[id], "lvl", depth))
	}
	first := func(depth int) int {
		start, _ := strconv.Atoi(cmp.Or(atDepth(list, "lvlOverride", depth).Child("startOverride"), level(depth).Child("start")).Attr("val"))
		return max(start, 0) + 1
	}
	key := listID + "/" + strconv.Itoa(depth)
	restarts := !n.begun[key] && atDepth(list, "lvlOverride", depth).Child("startOverride") != nil
	n.begun[key] = true
	if counts[depth] == 0 || restarts {
		counts[depth] = first(depth)
	} else {
		counts[depth]++
	}
	clear(counts[depth+1:])
	if level(depth) == nil || level(depth).Child("numFmt").Attr("val") == "bullet" {
		return "-"
	}
	marker := level(depth).Child("lvlText").Attr("val")
	for i := range depth + 1 {
		counts[i] = cmp.Or(counts[i], first(i))
		format := level(i).Child("numFmt").Attr("val")
		if level(depth).Child("isLgl") != nil {
			format = "decimal"
		}
		marker = strings.Replace(marker, "%"+strconv.Itoa(i+1), spellNumber(counts[i]-1, format), 1)
	}
	return oneLine(marker)
}

func spellNumber(number int, format string) (text string) {
	const maxSpelled = 4000
	switch {
	case format == "none":
		return ""
	case number < 1 || number >= maxSpelled:
		return strconv.Itoa(number)
	case strings.HasSuffix(format, "erLetter"):
		text = strings.Repeat(string(rune('a'+(number-1)%26)), (number+25)/26)
	case strings.HasSuffix(format, "Roman"):
		values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
		for i, letters := range strings.Fields("m cm d cd c xc l xl x ix v iv i") {
			text += strings.Repeat(letters, number/values[i])
			number %= values[i]
		}
	default:
		return strconv.Itoa(number)
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(text)
	}
	return text
}
