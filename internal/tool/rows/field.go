package rows

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/textutil"
)

// match is an element that shows a column's example.
type match struct {
	node node
	// before and after are the words next to the example, if the element shows more than that.
	before, after string
	// position counts the numbers ahead of the example.
	position int
	// separator parts the items of a list that is written as one text.
	separator string
}

func (m match) isWhole() bool { return m.before == "" && m.after == "" }

// findExample gives the innermost elements that show an example: first those that show nothing else.
func findExample(elements []node, column Column) []match {
	const maxCellNodes = 200
	example := strings.Join(strings.Fields(column.Example), " ")
	var whole, partial []match
	for _, n := range elements {
		if n.Size() > maxCellNodes {
			continue
		}
		text := textOf(n)
		if column.Type == Link && n.Tag == "a" && (n.Attr("href") == example || hrefOf(n) == example || text == "" && n.Name() == example) {
			whole = append(whole, match{node: n})
			continue
		}
		at := indexOfWord(text, example)
		holdsIt := func(child node) bool { return indexOfWord(textOf(child), example) >= 0 }
		if at < 0 || slices.ContainsFunc(children(n), holdsIt) || column.Type == Link && linkAround(n) == nil {
			continue
		}
		m := match{node: n, before: lastWord(text[:at]), after: firstWord(text[at+len(example):]), position: len(numbersIn(text[:at]))}
		if column.Type == List {
			m = asItem(m, text)
		}
		if m.isWhole() || column.Type == Number && len(numbersIn(text)) == 1 && len(text) <= len(example)+4 {
			whole = append(whole, m)
		} else {
			partial = append(partial, m)
		}
	}
	if first, _, several := strings.Cut(example, ","); several && column.Type == List && len(whole)+len(partial) == 0 {
		column.Example = first
		return findExample(elements, column)
	}
	return append(whole, partial...)
}

// asItem recognises a list that is one text, such as "bug, urgent".
func asItem(m match, text string) match {
	for _, separator := range []string{",", ";"} {
		if strings.Contains(text, separator) && (m.before == "" || strings.HasSuffix(m.before, separator+" ")) {
			return match{node: m.node, separator: separator}
		}
	}
	return m
}

// indexOfWord is strings.Index for a text that does not begin or end inside a word or a number.
func indexOfWord(text, word string) int {
	joins := func(left, right string) bool {
		a, _ := utf8.DecodeLastRuneInString(left)
		b, _ := utf8.DecodeRuneInString(right)
		return unicode.IsDigit(a) && unicode.IsDigit(b) || unicode.IsLetter(a) && unicode.IsLetter(b) && !textutil.Unspaced(a)
	}
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		if at += from; !joins(text[:at], word) && !joins(word, text[at+len(word):]) {
			return at
		}
		from = at + 1
	}
	return -1
}

// lastWord and firstWord keep the space between the word and the example.
func lastWord(text string) string {
	return text[strings.LastIndexByte(strings.TrimRight(text, " "), ' ')+1:]
}

func firstWord(text string) string {
	if end := strings.IndexByte(text[min(1, len(text)):], ' '); end >= 0 {
		return text[:end+1]
	}
	return text
}

// step leads from an element to one of its children.
type step struct {
	tag     string
	classes []string
	// index is the child's place among the count children of its kind, and position that among all siblings.
	index, count       int
	position, siblings int
	// inTable means that only the position counts.
	inTable bool
	// repeats means that every child of the kind is an item of the column's list.
	repeats bool
}

func pathTo(row, n node) (path []step) {
	for ; n != row; n = n.Parent {
		siblings := children(n.Parent)
		s := step{tag: n.Tag, classes: classesOf(n), position: slices.Index(siblings, n), siblings: len(siblings), inTable: isTableRow(n.Parent)}
		kind := s.kindIn(n.Parent)
		s.index, s.count = max(0, slices.Index(kind, n)), len(kind)
		path = append(path, s)
	}
	slices.Reverse(path)
	return path
}

// kindIn gives the children that the step may mean.
func (s step) kindIn(parent node) []node {
	all := children(parent)
	if s.inTable {
		return all[min(max(s.position, 0), len(all)):min(s.position+1, len(all))]
	}
	first := strings.Join(s.classes[:min(1, len(s.classes))], "")
	kind := slices.DeleteFunc(slices.Clone(all), func(n node) bool { return n.Tag != s.tag || firstClass(n) != first })
	if len(kind) > 0 || len(all) != s.siblings || s.position < 0 {
		return kind
	}
	// A class may tell the value, as in state-open and state-closed. The element then has the same place.
	if n := all[s.position]; n.Tag == s.tag && (len(all) == 1 || sharesClass(classesOf(n), s.classes) || stem(firstClass(n)) == stem(first)) {
		return []node{n}
	}
	return nil
}

func stem(class string) string {
	if end := strings.LastIndexAny(class, "-_"); end > 0 {
		return class[:end]
	}
	return class
}

// field is a column, and the way to it from a row.
type field struct {
	Column
	path []step
	// rivals lead to other elements of the example's row that show the same.
	rivals        [][]step
	before, after string
	position      int
	separator     string
}

// learnRepeats finds the step at which a list's items repeat: the deepest at which some row has several.
// If no row has, it may be any.
func (f *field) learnRepeats(rows []node) {
	if f.Type != List {
		return
	}
	for depth := len(f.path) - 1; depth >= 0; depth-- {
		hasSeveral := func(row node) bool {
			parents, _ := follow(row, f.path[:depth])
			return len(parents) > 0 && len(f.path[depth].kindIn(parents[0])) > 1
		}
		if slices.ContainsFunc(rows, hasSeveral) {
			f.path[depth].repeats = true
			return
		}
	}
	for i := range f.path {
		f.path[i].repeats = true
	}
	// A cell that holds its items as text may have commas on a later page.
	if f.separator == "" && len(f.path) > 0 && f.path[len(f.path)-1].inTable {
		f.separator = ","
	}
}

// follow gives the elements at the end of a path. unsure means that a step had more or fewer to choose from than in the example.
func follow(row node, path []step) (found []node, unsure bool) {
	found = []node{row}
	for _, s := range path {
		var next []node
		for _, parent := range found {
			kind := s.kindIn(parent)
			if s.repeats {
				next = append(next, kind...)
			} else if s.index < len(kind) {
				next, unsure = append(next, kind[s.index]), unsure || len(kind) != s.count
			}
		}
		found = next
	}
	return found, unsure
}

// locate gives the column's elements in a row. A table's cell stands in for a link or a badge that it lacks in this row.
func (f *field) locate(row node) []node {
	found, _ := follow(row, f.path)
	if len(found) == 0 && len(f.path) > 1 && f.path[0].inTable {
		if cell, _ := follow(row, f.path[:1]); len(cell) == 1 && len(children(cell[0])) == 0 {
			return cell
		}
	}
	return found
}

// read gives the column's texts in a row: at most one, unless it is a list. doubt says why they may be wrong.
func (f *field) read(row node) (texts []string, doubt string) {
	found := f.locate(row)
	if _, unsure := follow(row, f.path); unsure {
		doubt = "its row has more or fewer such elements than the example's (if it has several values, use the type list)"
	}
	for _, path := range f.rivals {
		if other, _ := follow(row, path); len(found) == 1 && len(other) == 1 && textOf(other[0]) != textOf(found[0]) {
			doubt = "the example stands twice in its row, and the first free place was taken (a row with distinct values is a better example)"
		}
	}
	for _, n := range found {
		text, exact := f.cut(n)
		if !exact {
			doubt = "the text around the value differs from the example's"
		}
		items := []string{text}
		if f.separator != "" {
			items = strings.Split(text, f.separator)
		}
		for _, item := range items {
			if item = strings.TrimSpace(item); item != "" {
				texts = append(texts, item)
			}
		}
	}
	return texts, doubt
}

// cut takes the value out of an element. If that can't be done as in the example, it gives the whole text.
func (f *field) cut(n node) (text string, exact bool) {
	text = textOf(n)
	switch {
	case f.Type == Link:
		return hrefOf(linkAround(n)), true
	case text == "":
		return "", true
	case f.Type == Number:
		numbers := numbersIn(text)
		if f.position >= len(numbers) {
			return text, false
		}
		_, rest, _ := strings.Cut(text, numbers[f.position])
		next, _ := utf8.DecodeRuneInString(rest)
		return numbers[f.position], !unicode.IsLetter(next) // as in 1.2k
	}
	value, hasStart, hasEnd := text, true, true
	if f.before != "" {
		_, value, hasStart = strings.Cut(value, f.before)
	}
	if f.after != "" {
		value, _, hasEnd = strings.Cut(value, f.after)
	}
	if !hasStart || !hasEnd {
		return text, false
	}
	return value, true
}

func linkAround(n node) node {
	return n.Closest(func(at node) bool { return at.Tag == "a" && at.Has("href") })
}

func hrefOf(link node) string {
	if link == nil || !link.Has("href") {
		return ""
	}
	return link.Doc.Resolve(link.Attr("href"))
}
