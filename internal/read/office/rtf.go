package office

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/errand/errand/internal/archive"
	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/textutil"
)

const maxGroupDepth = 200

// IsRTF recognises Rich Text Format, which is also what many a .doc file holds.
func IsRTF(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff \r\n"), []byte(`{\rtf`))
}

// rtfGroup is the state that ends with a group's closing brace.
type rtfGroup struct {
	skipped, hidden, deleted bool
	inNote, opensNote        bool
	font                     int
	// substitutes is how many characters follow each \u for readers that don't know it.
	substitutes int
}

type rtfReader struct {
	doc    *document.Document
	rest   []byte
	group  rtfGroup
	outer  []rtfGroup
	toSkip int // substitutes that are still to come

	codePage  int
	fontPages map[int]int

	encoded []byte   // text in the font's code page, which is decoded when the run ends
	text    []uint16 // of the paragraph or the cell
	heading int
	inTable bool
	row     []string
	rows    [][]string
}

// RTF reads paragraphs, headings and tables.
func RTF(data []byte) (*document.Document, error) {
	r := &rtfReader{doc: &document.Document{Kind: "rtf"}, rest: data[bytes.IndexByte(data, '{'):], group: rtfGroup{substitutes: 1}, fontPages: map[int]int{}}
	for len(r.rest) > 0 {
		switch c := r.take(1)[0]; c {
		case '{':
			r.flush()
			if len(r.outer) == maxGroupDepth {
				return nil, errors.New("it is nested deeper than the limit of 200 levels")
			}
			r.outer = append(r.outer, r.group)
			r.group.opensNote = false
		case '}':
			r.flush()
			if r.group.opensNote {
				r.text = append(r.text, ']')
			}
			r.group, r.outer = r.outer[len(r.outer)-1], r.outer[:len(r.outer)-1]
			r.toSkip = 0
			if len(r.outer) == 0 {
				r.inTable = false
				r.endParagraph()
				return r.doc, nil
			}
		case '\\':
			r.control()
		case '\r', '\n':
		default:
			r.addByte(c)
		}
	}
	return nil, archive.ErrDamaged
}

func (r *rtfReader) take(count int) []byte {
	count = min(max(count, 0), len(r.rest))
	taken := r.rest[:count]
	r.rest = r.rest[count:]
	return taken
}

func (r *rtfReader) takeAll(letters string) string {
	return string(r.take(len(r.rest) - len(bytes.TrimLeft(r.rest, letters))))
}

func (r *rtfReader) shows() bool { return !r.group.skipped && !r.group.hidden && !r.group.deleted }

func (r *rtfReader) addByte(c byte) {
	if r.toSkip > 0 {
		r.toSkip--
	} else if r.shows() {
		r.encoded = append(r.encoded, c)
	}
}

func (r *rtfReader) flush() {
	if len(r.encoded) > 0 {
		contentType, _ := textutil.ContentTypeFor("cp" + strconv.Itoa(cmp.Or(r.fontPages[r.group.font], r.codePage, 1252)))
		r.text = append(r.text, utf16.Encode([]rune(textutil.Decode(r.encoded, contentType).Text))...)
		r.encoded = r.encoded[:0]
	}
}

func (r *rtfReader) control() {
	word := r.takeAll("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	if word == "" {
		r.symbol(string(r.take(1)))
		return
	}
	argument := ""
	if len(r.rest) > 1 && r.rest[0] == '-' && r.rest[1] >= '0' && r.rest[1] <= '9' {
		argument = string(r.take(1))
	}
	argument += r.takeAll("0123456789")
	r.rest = bytes.TrimPrefix(r.rest, []byte(" "))
	number, _ := strconv.Atoi(argument)
	r.flush()
	switch word {
	case "fonttbl", "colortbl", "stylesheet", "info", "pict", "object", "fldinst", "listtable", "nonshppict", "nonesttables", "xe", "tc":
		r.group.skipped = true
	case "bin":
		r.take(number)
	case "ansicpg":
		r.codePage = number
	case "f":
		r.group.font = number
	case "fcharset":
		r.fontPages[r.group.font] = codePageOf(number)
	case "uc":
		r.group.substitutes = number
	case "v":
		r.group.hidden = argument != "0"
	case "deleted":
		r.group.deleted = argument != "0"
	case "plain":
		r.group.hidden, r.group.deleted = false, false
	default:
		if r.shows() {
			r.content(word, number)
		}
	}
}

func (r *rtfReader) symbol(sign string) {
	switch sign {
	case "'":
		if code, err := hex.DecodeString(string(r.take(2))); err == nil && len(code) == 1 {
			r.addByte(code[0])
		}
	case `\`, "{", "}":
		r.addByte(sign[0])
	case "~":
		r.addByte(' ')
	case "_":
		r.addByte('-')
	case "*": // a group for those who know its first word
		r.group.skipped = r.group.skipped || !bytes.HasPrefix(r.rest, []byte(`\footnote`))
	case "\r", "\n":
		r.flush()
		if r.shows() {
			r.content("par", 0)
		}
	}
}

// content acts on the words that add text or end a paragraph, a cell or a row.
func (r *rtfReader) content(word string, number int) {
	switch word {
	case "u":
		r.text = append(r.text, uint16(number))
		r.toSkip = r.group.substitutes
	case "footnote":
		r.group.inNote, r.group.opensNote = true, true
		r.text = append(r.text, ' ', '[')
	case "super":
		if len(r.rest) > 0 && r.rest[0] >= '0' && r.rest[0] <= '9' { // 10 to the 3 is not 103
			r.text = append(r.text, '^')
		}
	case "pard":
		if !r.group.inNote {
			r.heading, r.inTable = 0, false
		}
	case "outlinelevel":
		r.heading = (number + 1) % 10 // 9 is body text
	case "intbl", "trowd":
		r.inTable = true
	case "cell":
		r.row = append(r.row, r.takeText())
	case "row":
		r.rows, r.row = append(r.rows, r.row), nil
	case "par", "sect", "page":
		r.endParagraph()
	default:
		if sign, found := rtfSigns[word]; found {
			r.text = append(r.text, sign)
		}
	}
}

var rtfSigns = map[string]uint16{
	"line": '\n', "tab": '\t', "nestcell": '\t', "emdash": '—', "endash": '–', "bullet": '•', "emspace": ' ', "enspace": ' ',
	"lquote": '‘', "rquote": '’', "ldblquote": '“', "rdblquote": '”',
}

func (r *rtfReader) takeText() string {
	text := document.Printable(string(utf16.Decode(r.text)))
	r.text = r.text[:0]
	return strings.TrimSpace(strings.NewReplacer("\uf0b7", "•", "\uf0a7", "•").Replace(text))
}

func (r *rtfReader) endParagraph() {
	if r.group.inNote {
		r.text = append(r.text, ' ')
		return
	}
	if r.inTable {
		r.text = append(r.text, '\n')
		return
	}
	if rows := slices.DeleteFunc(append(r.rows, r.row), func(row []string) bool { return len(row) == 0 }); len(rows) > 0 {
		r.doc.Blocks = append(r.doc.Blocks, document.NewTextTable(rows))
	}
	r.rows, r.row = nil, nil
	addParagraph(r.doc, paragraphStyle{heading: r.heading}, []run{{text: r.takeText()}})
}

// codePageOf gives the code page of a font's character set, or 0 for the document's own.
func codePageOf(characterSet int) int {
	return map[int]int{
		128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250,
	}[characterSet]
}
