package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
	"golang.org/x/text/unicode/bidi"
)

// A PDF stores glyphs by their place, and PDFium's guess at the order of right-to-left text is often wrong.
// So on a page that has any, the order of each line is worked out from where its glyphs stand.

func classOf(r rune) bidi.Class {
	properties, _ := bidi.LookupRune(r)
	return properties.Class()
}

func readsLeftwards(r rune) bool {
	return r >= 0x590 && (classOf(r) == bidi.R || classOf(r) == bidi.AL)
}

func isMostlyRightToLeft(chars []rune) bool {
	balance := 0
	for _, c := range chars {
		if readsLeftwards(c) {
			balance++
		} else if unicode.IsLetter(c) {
			balance--
		}
	}
	return balance > 0
}

// glyph is one drawn shape, with the characters that it stands for: several for a ligature, or for a letter with its vowel marks.
type glyph struct {
	box
	// origin is the point on the baseline at which it is drawn. Unlike its box, that doesn't depend on its shape.
	origin box
	chars  []rune
	index  int
	space  bool
}

func (g glyph) middle() float64 { return (g.left + g.right) / 2 }

func (r *pageReader) bidiWords(chars []rune) (words []word) {
	const lineReach = 0.7 // of the font's size; vowel marks shift a letter's origin
	type line struct {
		glyphs []glyph
		size   float64
		// piece counts PDFium's line breaks. Between two of them it may have put several lines, last first.
		piece int
	}
	var lines []*line
	var last *line
	piece := 0
	for i, c := range chars {
		if c == '\n' {
			piece++
		}
		g, isDrawn := r.glyphAt(i, c)
		if !isDrawn {
			continue
		}
		if last == nil || math.Abs(g.origin.top-last.glyphs[0].origin.top) > lineReach*last.size {
			last = &line{size: r.fontSize(i), piece: piece}
			lines = append(lines, last)
		}
		last.glyphs = append(last.glyphs, g)
	}
	slices.SortStableFunc(lines, func(a, b *line) int {
		return cmp.Or(a.piece-b.piece, cmp.Compare(a.glyphs[0].origin.top, b.glyphs[0].origin.top))
	})
	for _, l := range lines {
		words = append(words, wordsOfLine(l.glyphs, l.size, r.mirrored)...)
	}
	return words
}

// glyphAt leaves out the spaces and line breaks that PDFium has added by its own guess, or put in no real place.
func (r *pageReader) glyphAt(index int, c rune) (_ glyph, isDrawn bool) {
	if unicode.IsSpace(c) {
		added, err := r.FPDFText_IsGenerated(&requests.FPDFText_IsGenerated{TextPage: r.text, Index: index})
		if err != nil || added.IsGenerated || r.charBox(index).width() == 0 {
			return glyph{}, false
		}
	}
	at, err := r.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: r.text, Index: index})
	if err != nil || unicode.Is(unicode.Bidi_Control, c) {
		return glyph{}, false
	}
	if c == hyphenMark || c == hyphenTextMark {
		c = '-'
	}
	x, y := float32(at.X), float32(at.Y)
	origin := r.upright(structs.FPDF_FS_RECTF{Left: x, Right: x, Top: y, Bottom: y})
	return glyph{box: r.charBox(index), origin: origin, chars: []rune{c}, index: index, space: unicode.IsSpace(c)}, true
}

func wordsOfLine(line []glyph, size float64, rightToLeft bool) (words []word) {
	byHeight := slices.SortedFunc(slices.Values(line), func(a, b glyph) int { return cmp.Compare(a.origin.top, b.origin.top) })
	baseline := byHeight[len(line)/2].origin.top
	for _, segment := range segmentsOf(clustered(line), size) {
		inLogicalOrder(segment, rightToLeft)
		first := len(words)
		var places []box
		for _, glyphs := range splitAtSpaces(segment) {
			place := glyphs[0].box
			var chars []rune
			for _, g := range glyphs {
				place = place.union(g.box)
				chars = append(chars, g.chars...)
			}
			if text := spell(chars); text != "" {
				words = append(words, word{text: text, size: size})
				places = append(places, box{place.left, baseline - 0.9*size, place.right, baseline + 0.2*size})
			}
		}
		// The layout expects words to follow one another across the page.
		slices.SortFunc(places, func(a, b box) int { return cmp.Compare(a.left, b.left) })
		for i, place := range places {
			words[first+i].box = place
		}
	}
	return words
}

// clustered joins the characters of each ligature, gives marks to their letters, and sorts the result across the page.
func clustered(line []glyph) (glyphs []glyph) {
	const maxWithMarks = 2000 // each mark is compared with each letter
	var marks []glyph
	for _, g := range line {
		last := len(glyphs) - 1
		switch {
		case unicode.Is(unicode.Mn, g.chars[0]) && len(line) <= maxWithMarks:
			marks = append(marks, g)
		case last >= 0 && glyphs[last].box == g.box && !g.space && !glyphs[last].space:
			glyphs[last].chars = append(glyphs[last].chars, g.chars...)
		default:
			glyphs = append(glyphs, g)
		}
	}
	for _, g := range glyphs {
		// PDFium turns the letters of a ligature round with the rest of the word, unless the font gave it as one character.
		isLamAlef := len(g.chars) == 2 && g.chars[0] == 'ل' && strings.ContainsRune("اأإآ", g.chars[1])
		if readsLeftwards(g.chars[0]) && !isLamAlef {
			slices.Reverse(g.chars)
		}
	}
	slices.SortStableFunc(glyphs, func(a, b glyph) int { return cmp.Compare(a.middle(), b.middle()) })
	for _, mark := range marks {
		var owner *glyph
		for i, g := range glyphs {
			if g.origin == mark.origin && !g.space {
				owner = &glyphs[i]
				break
			}
			if !g.space && (owner == nil || math.Abs(g.middle()-mark.middle()) < math.Abs(owner.middle()-mark.middle())) {
				owner = &glyphs[i]
			}
		}
		if owner != nil {
			owner.chars = append(owner.chars, mark.chars...)
			owner.box = owner.union(mark.box)
		}
	}
	return glyphs
}

// segmentsOf cuts a line at the gaps between columns. Where a gap stands for a space that was not drawn, it adds one.
func segmentsOf(glyphs []glyph, size float64) (segments [][]glyph) {
	wordGap := 0.22 * size
	if slices.ContainsFunc(glyphs, func(g glyph) bool { return g.space }) {
		wordGap = 0.28 * size
	}
	end := math.Inf(-1)
	for _, g := range glyphs {
		last := len(segments) - 1
		switch gap := g.left - end; {
		case g.space && last < 0:
			continue
		case g.space || gap <= wordGap:
			segments[last] = append(segments[last], g)
		case gap > cellGap*size:
			segments = append(segments, []glyph{g})
		default:
			segments[last] = append(segments[last], glyph{chars: []rune{' '}, index: -1, space: true}, g)
		}
		if !g.space {
			end = g.right
		}
	}
	return segments
}

func splitAtSpaces(glyphs []glyph) (words [][]glyph) {
	for len(glyphs) > 0 {
		end := slices.IndexFunc(glyphs, func(g glyph) bool { return g.space })
		if end < 0 {
			return append(words, glyphs)
		}
		if end > 0 {
			words = append(words, glyphs[:end])
		}
		glyphs = glyphs[end+1:]
	}
	return words
}

// inLogicalOrder takes glyphs in the direction of their page, and turns round each stretch that runs the other way.
func inLogicalOrder(glyphs []glyph, rightToLeft bool) {
	if !rightToLeft {
		eachStretch(glyphs, readsLeftwards, isLatinLike, func(stretch []glyph) { inLogicalOrder(reversed(stretch), true) })
		return
	}
	done := map[int]bool{}
	// Words of a left-to-right script take the spaces and numbers between and after them along.
	eachStretch(glyphs, isLatinLike, readsLeftwards, func(stretch []glyph) {
		for _, g := range reversed(stretch) {
			done[g.index] = true
		}
	})
	for i := 0; i < len(glyphs); i++ {
		end := i
		for end < len(glyphs) && !done[glyphs[end].index] && isInNumber(glyphs, end) {
			end++
		}
		if end > i {
			slices.Reverse(glyphs[i:end])
			i = end
		}
	}
	mendBrackets(glyphs)
}

func reversed(glyphs []glyph) []glyph {
	slices.Reverse(glyphs)
	return glyphs
}

func isLatinLike(r rune) bool { return classOf(r) == bidi.L }

// eachStretch visits each run of glyphs from one letter that is inside to the last such before one that ends it.
// Numbers that stand at its near side belong to it, as the 11 of "Windows 11" does.
func eachStretch(glyphs []glyph, inside, ends func(rune) bool, visit func([]glyph)) {
	for i := 0; i < len(glyphs); i++ {
		if !inside(glyphs[i].chars[0]) {
			continue
		}
		first, last := i, i
		for j := i; j < len(glyphs) && !ends(glyphs[j].chars[0]); j++ {
			if inside(glyphs[j].chars[0]) || j == last+1 && isInNumber(glyphs, j) {
				last = j
			}
		}
		for j := i - 1; j >= 0 && (glyphs[j].space || isInNumber(glyphs, j) || glyphs[j].chars[0] == '-'); j-- {
			if isInNumber(glyphs, j) {
				first = j
			}
		}
		visit(glyphs[first : last+1])
		i = last
	}
}

// isInNumber is true of a digit, of a separator between two, and of a sign such as % beside one.
func isInNumber(glyphs []glyph, at int) bool {
	isDigit := func(i int) bool { return i >= 0 && i < len(glyphs) && unicode.IsDigit(glyphs[i].chars[0]) }
	switch classOf(glyphs[at].chars[0]) {
	case bidi.CS, bidi.ES:
		return isDigit(at-1) && isDigit(at+1)
	case bidi.ET:
		return isDigit(at-1) || isDigit(at+1)
	}
	return isDigit(at)
}

// mendBrackets swaps them if the first closes and the last opens. Programs differ in whether they store a bracket's shape or its meaning.
func mendBrackets(glyphs []glyph) {
	for _, pair := range []string{"()", "[]", "{}"} {
		var found []*rune
		for _, g := range glyphs {
			if strings.ContainsRune(pair, g.chars[0]) {
				found = append(found, &g.chars[0])
			}
		}
		if len(found) > 1 && *found[0] == rune(pair[1]) && *found[len(found)-1] == rune(pair[0]) {
			for _, bracket := range found {
				*bracket = rune(pair[0]) + rune(pair[1]) - *bracket
			}
		}
	}
}
