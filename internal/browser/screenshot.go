package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/marks"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// tallestPicture is the longest side, in pixels, that models' APIs take.
const tallestPicture = 7900

// Shot says what a screenshot shows. By default it is a PNG of the viewport, a pixel for each CSS pixel.
type Shot struct {
	Target   string
	Format   string // png, jpeg or webp
	FullPage bool
	// DeviceScale keeps all of a dense screen's pixels; coordinates are then no longer those of the mouse.
	DeviceScale bool
	// Refs draws each control's box and ref.
	Refs bool
}

func (t *tab) picture(ctx context.Context, params cdp.Params) ([]byte, error) {
	var reply struct{ Data []byte }
	err := t.wait(ctx, t.root.send("Page.captureScreenshot", params), captureTime, &reply)
	return reply.Data, err
}

// Screenshot takes a picture of the viewport, the page or an element.
func (s *Session) Screenshot(ctx context.Context, shot Shot) *Result {
	return s.inspect(ctx, "take a screenshot", shot.Target, func(a *action, page *snapshot.Page, n *snapshot.Node) error {
		format := cmp.Or(shot.Format, "png")
		if format != "png" && format != "jpeg" && format != "webp" || format == "webp" && (shot.Refs || s.options.Secrets.Masker() != nil) {
			return errors.New("the type is png, jpeg or, with no refs to draw and no secrets to cover, webp")
		}
		if n != nil && (!n.Rendered() || n.Box.W < 1 || n.Box.H < 1) {
			return aim.Refuse(n, "has no size to take a picture of")
		}
		if n != nil && n.Line != nil && !n.Line.InView || n != nil && n.Line == nil && !page.Viewport().Contains(n.Box) {
			var err error
			if n, err = a.scrolledTo(n); err != nil {
				return err
			}
			page = a.tab.page
		}
		var metrics struct {
			View    struct{ PageX, PageY float64 }  `json:"cssVisualViewport"`
			Content struct{ Width, Height float32 } `json:"cssContentSize"`
		}
		if err := a.tab.root.call(ctx, "Page.getLayoutMetrics", nil, &metrics); err != nil {
			return err
		}
		area := page.Viewport()
		if n != nil {
			area = n.Box
		} else if shot.FullPage {
			area = snapshot.Rect{X: -float32(metrics.View.PageX), Y: -float32(metrics.View.PageY), W: metrics.Content.Width, H: metrics.Content.Height}
		}
		density, scale := cmp.Or(a.tab.view.scale, 1), 1.0
		if shot.DeviceScale {
			scale = density
		}
		if most := float32(tallestPicture / scale); area.H > most || area.W > most {
			a.facts.unseen(evidence.Cut, "")
			a.note("cut", "only the first %.0f×%.0f of %.0f×%.0f pixels; scroll, and take the viewport, for the rest", min(area.W, most), min(area.H, most), area.W, area.H)
			area.W, area.H = min(area.W, most), min(area.H, most)
		}
		data, err := a.tab.picture(ctx, cdp.Params{
			"format": format, "captureBeyondViewport": !page.Viewport().Contains(area),
			"clip": cdp.Params{"x": float64(area.X) + metrics.View.PageX, "y": float64(area.Y) + metrics.View.PageY, "width": area.W, "height": area.H, "scale": scale / density},
		})
		if err == nil {
			data, err = a.coverSecrets(data, page, area, scale)
		}
		if err == nil && shot.Refs {
			data, err = a.drawRefs(data, page, area, scale, shot.FullPage)
		}
		if err != nil {
			return err
		}
		a.result.File = &File{MediaType: "image/" + format, Data: data}
		a.note("screenshot", "%.0f×%.0f", float64(area.W)*scale, float64(area.H)*scale)
		return nil
	})
}

func (a *action) scrolledTo(n *snapshot.Node) (*snapshot.Node, error) {
	e, err := a.tab.hold(a.ctx, n)
	if err == nil {
		err = e.do(a.ctx, nil, "aim", aim.Options{Align: "center", Force: true})
	}
	if err == nil {
		err = a.refresh()
	}
	if err != nil {
		return nil, err
	}
	if n = a.tab.page.Node(n.Key()); n == nil {
		return nil, errPageLeft
	}
	return n, nil
}

func (a *action) drawRefs(picture []byte, page *snapshot.Page, area snapshot.Rect, scale float64, wholePage bool) ([]byte, error) {
	var boxes []marks.Mark
	var lines []*snapshot.Line
	for _, line := range page.Lines {
		if line.Ref == "" || line.Covered() || !line.InView && !wholePage || line.Role == "pane" {
			continue
		}
		pixels := func(css float32) int { return int(float64(css) * scale) }
		x, y := pixels(line.Box.X-area.X), pixels(line.Box.Y-area.Y)
		boxes, lines = append(boxes, marks.Mark{Label: line.Ref, X: x, Y: y, Width: pixels(line.Box.W), Height: pixels(line.Box.H)}), append(lines, line)
	}
	if len(lines) > 0 {
		a.result.Body = snapshot.Render(lines, snapshot.View{Budget: a.options.Budget / 2})
	}
	return marks.Draw(picture, boxes)
}

// PDF prints the page.
func (s *Session) PDF(ctx context.Context) *Result {
	return s.run(ctx, evidence.Look, "print to PDF", func(a *action) error {
		if s.options.Secrets.Masker() != nil {
			if page, err := a.tab.look(ctx, true); err != nil {
				return err
			} else if len(a.secretBoxes(page)) > 0 {
				return &refusal{err: errors.New("the page shows a secret, which can't be covered in a PDF; take a screenshot")}
			}
		}
		var reply struct{ Data []byte }
		if err := a.tab.wait(ctx, a.tab.root.send("Page.printToPDF", cdp.Params{"printBackground": true}), captureTime, &reply); err != nil {
			return fmt.Errorf("the page can't be printed: %w", err)
		}
		a.result.File = &File{MediaType: "application/pdf", Data: reply.Data}
		return nil
	})
}
