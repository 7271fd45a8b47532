package snapshot

import (
	"bytes"

	"github.com/segmentio/encoding/json"
)

// ParseValidJSON reads a reply that is known to be valid JSON. A JSON library would check each of its million numbers
// again before handing the arrays over, which was a quarter of all the work on a large page.
func (c *Capture) ParseValidJSON(data []byte) error {
	s := &scanner{data: data}
	s.object(fields{
		"strings": s.into(&c.Strings),
		"documents": func() {
			s.each('[', ']', func() {
				c.Documents = append(c.Documents, rawDocument{})
				s.document(&c.Documents[len(c.Documents)-1])
			})
		},
	})
	return s.err
}

func (s *scanner) document(d *rawDocument) {
	flat := func(into *numbers) func() { return func() { into.parse(s.numberArray()) } }
	rareData := func(into *rare) func() {
		return func() { s.object(fields{"index": flat(&into.Index), "value": flat(&into.Value)}) }
	}
	nodes, layout := &d.Nodes, &d.Layout
	s.object(fields{
		"documentURL": s.into(&d.URL), "title": s.into(&d.Title), "baseURL": s.into(&d.Base), "frameId": s.into(&d.Frame),
		"scrollOffsetX": s.into(&d.ScrollX), "scrollOffsetY": s.into(&d.ScrollY), "contentWidth": s.into(&d.ContentWidth),
		"nodes": func() {
			s.object(fields{
				"parentIndex": flat(&nodes.Parent), "nodeType": flat(&nodes.Type), "nodeName": flat(&nodes.Name),
				"nodeValue": flat(&nodes.Value), "backendNodeId": flat(&nodes.Backend),
				"attributes":     func() { nodes.Attributes.parse(s.numberArray()) },
				"shadowRootType": rareData(&nodes.Shadow), "textValue": rareData(&nodes.TextValue), "inputValue": rareData(&nodes.InputValue),
				"inputChecked": rareData(&nodes.Checked), "optionSelected": rareData(&nodes.Selected), "isClickable": rareData(&nodes.Clickable),
				"contentDocumentIndex": rareData(&nodes.Content), "pseudoType": rareData(&nodes.Pseudo),
			})
		},
		"layout": func() {
			s.object(fields{
				"nodeIndex": flat(&layout.Node), "text": flat(&layout.Text), "paintOrders": flat(&layout.Paint),
				"styles": func() { layout.Styles.parse(s.numberArray()) },
				"bounds": func() { layout.Bounds.parse(s.numberArray()) },
			})
		},
	})
}

// scanner walks valid JSON. A value of an unexpected type ends the walk with an error.
type scanner struct {
	data []byte // what is left
	err  error
}

// fields has a reader for the value of each wanted key.
type fields map[string]func()

// next skips what stands between values, and gives the first byte of what follows, or 0 at the end.
func (s *scanner) next() byte {
	s.data = bytes.TrimLeft(s.data, " \t\r\n,:")
	if s.err != nil || len(s.data) == 0 {
		return 0
	}
	return s.data[0]
}

// each calls read for each item between two brackets.
func (s *scanner) each(opening, closing byte, read func()) {
	if s.next() != opening {
		s.err = errMalformed
		return
	}
	s.data = s.data[1:]
	for s.next() != closing {
		if s.next() == 0 {
			s.err = errMalformed
			return
		}
		read()
	}
	s.data = s.data[1:]
}

func (s *scanner) object(wanted fields) {
	s.each('{', '}', func() {
		var key []byte
		key, s.data, _ = bytes.Cut(s.data[1:], []byte{'"'}) // the protocol's keys have no escapes
		if read := wanted[string(key)]; read != nil {
			read()
		} else {
			s.skip()
		}
	})
}

// into reads the next value with the JSON library. Strings point into the reply.
func (s *scanner) into(value any) func() {
	return func() {
		switch s.next() {
		case 0:
		case '[', '{', '"':
			s.data, s.err = json.Parse(s.data, value, json.ZeroCopy)
		default: // the library reads all that it is given, so it gets only the number or word
			end := max(1, bytes.IndexAny(s.data, ",]}"))
			_, s.err = json.Parse(s.data[:end], value, 0)
			s.data = s.data[end:]
		}
	}
}

// numberArray takes an array that holds only numbers or arrays of them, and so ends before the next key or brace.
func (s *scanner) numberArray() []byte {
	if s.next() != '[' {
		s.err = errMalformed
		return nil
	}
	array, _, _ := bytes.Cut(s.data, []byte{'"'})
	array, _, _ = bytes.Cut(array, []byte{'}'})
	end := bytes.LastIndexByte(array, ']') + 1
	if end == 0 {
		s.err = errMalformed
	}
	s.data = s.data[end:]
	return array[:end]
}

// skip passes over a value. The protocol's arrays are each of one type.
func (s *scanner) skip() {
	switch first := s.next(); {
	case first == '{':
		s.object(nil)
	case first == '[' && (startsWithNumber(s.data) || bytes.HasPrefix(s.data, []byte("[]"))):
		s.numberArray()
	default:
		s.into(new(json.RawMessage))()
	}
}

func startsWithNumber(array []byte) bool {
	rest := bytes.TrimLeft(array, "[")
	return len(rest) > 0 && (isDigit(rest[0]) || rest[0] == '-')
}
