// Package marks draws labelled boxes on a screenshot, which leaves the page itself untouched.
package marks

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

// Mark is a box in the picture's pixels, with its label.
type Mark struct {
	Label               string
	X, Y, Width, Height int
}

// Neighbours differ in colour, so that a label can be told to its box.
var colours = []color.RGBA{{200, 0, 40, 255}, {0, 90, 200, 255}, {0, 120, 50, 255}, {140, 0, 170, 255}, {170, 80, 0, 255}}

// Cover returns a PNG or JPEG picture with the boxes painted over.
func Cover(picture []byte, boxes []Mark) ([]byte, error) {
	return edit(picture, func(canvas *image.RGBA) {
		for _, m := range boxes {
			draw.Draw(canvas, m.box(), image.NewUniform(color.Gray{Y: 60}), image.Point{}, draw.Src)
		}
	})
}

// Draw returns a PNG or JPEG picture with the marks on it.
func Draw(picture []byte, marks []Mark) ([]byte, error) {
	return edit(picture, func(canvas *image.RGBA) { label(canvas, marks) })
}

func edit(picture []byte, paint func(*image.RGBA)) ([]byte, error) {
	source, format, err := image.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil, fmt.Errorf("can't read the screenshot: %w", err)
	}
	canvas := image.NewRGBA(source.Bounds())
	draw.Draw(canvas, canvas.Bounds(), source, image.Point{}, draw.Src)
	paint(canvas)
	var out bytes.Buffer
	if format == "jpeg" {
		err = jpeg.Encode(&out, canvas, &jpeg.Options{Quality: 85})
	} else {
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, canvas)
	}
	return out.Bytes(), err
}

func label(canvas *image.RGBA, marks []Mark) {
	fill := func(area image.Rectangle, i int) {
		draw.Draw(canvas, area, image.NewUniform(colours[i%len(colours)]), image.Point{}, draw.Src)
	}
	for i, m := range marks {
		box := m.box()
		fill(image.Rect(box.Min.X, box.Min.Y, box.Max.X, box.Min.Y+1), i)
		fill(image.Rect(box.Min.X, box.Max.Y-1, box.Max.X, box.Max.Y), i)
		fill(image.Rect(box.Min.X, box.Min.Y, box.Min.X+1, box.Max.Y), i)
		fill(image.Rect(box.Max.X-1, box.Min.Y, box.Max.X, box.Max.Y), i)
	}
	face := basicfont.Face7x13
	var placed []image.Rectangle
	for i, m := range marks {
		if !m.box().Overlaps(canvas.Bounds()) {
			continue
		}
		tag := place(m.box(), image.Pt(len(m.Label)*face.Advance+3, face.Height-1), canvas.Bounds(), placed)
		placed = append(placed, tag)
		fill(tag, i)
		(&font.Drawer{Dst: canvas, Src: image.White, Face: face, Dot: fixed.P(tag.Min.X+1, tag.Min.Y+face.Ascent-1)}).DrawString(m.Label)
	}
}

func (m Mark) box() image.Rectangle { return image.Rect(m.X, m.Y, m.X+m.Width, m.Y+m.Height) }

// place puts a label above its box, or else wherever along the box it is in the picture and clear of other labels.
func place(box image.Rectangle, size image.Point, bounds image.Rectangle, taken []image.Rectangle) image.Rectangle {
	box = box.Intersect(bounds)
	var tag image.Rectangle
	for _, corner := range []image.Point{{box.Min.X, box.Min.Y - size.Y}, {box.Min.X, box.Max.Y}, {box.Max.X - size.X, box.Min.Y - size.Y}, {box.Max.X, box.Min.Y}, box.Min} {
		tag = image.Rectangle{Min: corner, Max: corner.Add(size)}
		free := tag.In(bounds)
		for _, other := range taken {
			free = free && !tag.Overlaps(other)
		}
		if free {
			break
		}
	}
	return tag
}
