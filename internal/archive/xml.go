package archive

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/errand/errand/internal/textutil"
)

const (
	maxDepth    = 200
	maxElements = 2_000_000 // held at one time
)

// Node is an XML element, known by its local name. Its methods accept nil, so that a path can be followed without checks.
type Node struct {
	Name     string
	Children []*Node
	attrs    []xml.Attr
	text     []byte
}

// XML parses a file. The name "" stands for a part that is absent, and gives nil.
func (a *Archive) XML(name string) (*Node, error) { return a.Stream(name, "", nil) }

// Stream is XML, but hands each element of one name to visit and doesn't keep it. That is for a sheet's many rows.
func (a *Archive) Stream(name, element string, visit func(*Node) error) (*Node, error) {
	if name == "" {
		return nil, nil
	}
	data, err := a.Read(name)
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(strings.NewReader(textutil.Decode(data, "text/xml; charset=utf-8").Text))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // it is decoded already
	var open []*Node
	held, heldBefore := 0, 0
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, fmt.Errorf("%w (%.100q is not valid XML)", ErrDamaged, name)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == element {
				heldBefore = held
			}
			held++
			if len(open) == maxDepth || held > maxElements {
				return nil, errTooComplex
			}
			open = append(open, &Node{Name: token.Name.Local, attrs: token.Attr})
		case xml.CharData:
			if len(open) > 0 {
				open[len(open)-1].text = append(open[len(open)-1].text, token...)
			}
		case xml.EndElement:
			n := open[len(open)-1]
			open = open[:len(open)-1]
			switch {
			case len(open) == 0:
				return n, nil
			case n.Name == element:
				held = heldBefore
				if err := visit(n); err != nil {
					return nil, err
				}
			default:
				open[len(open)-1].Children = append(open[len(open)-1].Children, n)
			}
		}
	}
}

var errTooComplex = errors.New("the file's XML is over the limit of 200 levels or 2,000,000 elements; split the file")

// Child follows a path of names, taking the first element of each.
func (n *Node) Child(path ...string) *Node {
	if n == nil || len(path) == 0 {
		return n
	}
	for _, child := range n.Children {
		if child.Name == path[0] {
			return child.Child(path[1:]...)
		}
	}
	return nil
}

// All lists the elements of a name at any depth, but not those within one another.
func (n *Node) All(name string) (found []*Node) {
	if n == nil {
		return nil
	}
	for _, child := range n.Children {
		if child.Name == name {
			found = append(found, child)
		} else {
			found = append(found, child.All(name)...)
		}
	}
	return found
}

// Attr gives an attribute by its local name.
func (n *Node) Attr(name string) string {
	if n != nil {
		for _, attr := range n.attrs {
			if attr.Name.Local == name {
				return attr.Value
			}
		}
	}
	return ""
}

// RelationID gives the attribute r:id, which may stand beside a plain id.
func (n *Node) RelationID() string {
	if n != nil {
		for _, attr := range n.attrs {
			if attr.Name.Local == "id" && strings.HasSuffix(attr.Name.Space, "relationships") {
				return attr.Value
			}
		}
	}
	return ""
}

// Is reports whether a boolean attribute is set.
func (n *Node) Is(name string) bool { return n.Attr(name) == "1" || n.Attr(name) == "true" }

// Text is the element's own text.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return string(n.text)
}
