package browser

import (
	"time"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/form"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
)

// This file lends an action to the packages that do its work, as their Page, Element and Report.

// handle is an element that an action acts on.
type handle struct {
	*element
	a *action
}

func (a *action) hold(n *snapshot.Node) (*handle, error) {
	e, err := a.tab.hold(a.ctx, n)
	return &handle{e, a}, err
}

func (e *handle) Node() *snapshot.Node { return e.node }
func (e *handle) Click() error         { return e.click(Click{}) }

func (e *handle) DoubleClick() error { return e.click(Click{Double: true}) }

func (e *handle) Hover() error {
	at, err := e.Reach()
	if err != nil {
		return err
	}
	return e.a.input(e.a.tab.mouse.Move(at))
}

func (e *handle) Wheel(deltaX, deltaY float64) error {
	at, err := e.reach(aim.Options{Force: true})
	if err != nil {
		return err
	}
	e.a.scrollIsOwn = true
	return e.a.input(e.a.tab.mouse.Wheel(at, deltaX, deltaY)...)
}

func (e *handle) DragBy(deltaX, deltaY float64) error {
	at, err := e.Reach()
	if err != nil {
		return err
	}
	return e.a.tab.mouse.Drag(actionPage{e.a}, at, input.To(Point{X: at.X + deltaX, Y: at.Y + deltaY}))
}

func (e *handle) Reach() (Point, error) { return e.reach(aim.Options{}) }

func (e *handle) Call(result any, function string, args ...any) error {
	return e.do(e.a.ctx, result, function, args...)
}

func (e *handle) FillSecrets(text string, appending bool) (string, bool, error) {
	if err := e.a.refuseAnswer(e.node, text); err != nil {
		return "", false, err
	}
	filled, isSecret, err := e.a.fillSecrets(e.element, text, appending)
	if isSecret {
		e.a.facts.entered(e.a.Mask(filled))
		e.a.signIns.note(e.node, filled)
	}
	return filled, isSecret, err
}

func (e *handle) PutSecret(text string) (string, bool, error) {
	got, err := e.a.putSecret(e.element, text)
	return got, e.a.isAlone(), err
}

// text reads all that a field or an editor holds. The keys that this may take are no part of the action.
func (e *handle) text() (string, error) {
	wasSent := e.a.sent
	defer func() { e.a.sent = wasSent }()
	return e.a.form().Value(e)
}

// actionPage is an action as a form.Page, a form.Report and an input.Page.
type actionPage struct{ a *action }

func (a *action) form() *form.Driver { return form.NewDriver(actionPage{a}, actionPage{a}) }

func (p actionPage) Before() *snapshot.Page                      { return p.a.before }
func (p actionPage) Latest() *snapshot.Page                      { return p.a.tab.page }
func (p actionPage) Settle() error                               { return p.a.nextStep() }
func (p actionPage) Hold(n *snapshot.Node) (form.Element, error) { return p.a.hold(n) }
func (p actionPage) Send(events ...input.Event) error            { return p.a.input(events...) }
func (p actionPage) Pause(d time.Duration) error                 { return p.a.tab.pause(p.a.ctx, nil, d) }
func (p actionPage) Acted()                                      { p.a.sent = true }
func (p actionPage) Changed()                                    { p.a.effective = true }
func (p actionPage) Advise(text string)                          { p.a.advice = text }
func (p actionPage) Notef(format string, args ...any)            { p.a.note("select", format, args...) }
func (p actionPage) Verify(check func() error)                   { p.a.verify = append(p.a.verify, check) }

func (p actionPage) Entered(field *snapshot.Node, text string) {
	p.a.entered.add(field, text)
	p.a.signIns.note(field, text)
	if field.IsSecret() {
		text = snapshot.Masked
	}
	p.a.facts.entered(text)
	p.a.announce()
}

func (p actionPage) TakeDrag() (data *input.DragData) {
	t := p.a.tab
	t.locked(func() { data, t.dragged = t.dragged, nil })
	return data
}
