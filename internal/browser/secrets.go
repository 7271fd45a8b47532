package browser

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/marks"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// hostSet names the hosts that were given a secret. The sessions that share cookies and storage share one.
type hostSet struct{ names sync.Map }

func hostname(origin string) string {
	parsed, err := url.Parse(origin)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

func (h *hostSet) has(origin string) bool {
	_, found := h.names.Load(hostname(origin))
	return found
}

func (h *hostSet) empty() bool {
	for range h.names.Range {
		return false
	}
	return true
}

// fieldKey names a field from one look to the next.
type fieldKey struct {
	frame, load string
	backend     int32
}

// SecretNames lists the secrets that can be typed at an address or, given none, somewhere.
func (s *Session) SecretNames(address string) []string { return s.secrets.Load().Names(address) }

// CheckSecrets tells why a secret that text names could be typed nowhere.
func (s *Session) CheckSecrets(text string) error { return s.secrets.Load().Check(text) }

// Hide has a value masked as a typed password is, whatever field it goes into. It is for use between calls.
func (s *Session) Hide(value string) { s.entered.addPassword(value) }

// maskField is Mask for a part of a request, which is also hidden if the whole of it is a short password.
func (s *Session) maskField(text string) string {
	if s.entered.isPassword(text) {
		return snapshot.Masked
	}
	return s.Mask(text)
}

func (s *Session) hidesNothing() bool {
	return s.secrets.Load().Masker() == nil && s.entered.passwords.Load() == nil
}

// Mask hides secrets and typed passwords. It may be called at any time.
func (s *Session) Mask(text string) string {
	return s.entered.passwords.Load().Mask(s.secrets.Load().Mask(text))
}

// conceal hides the secrets in a document that has just been captured.
func (s *Session) conceal(d *snapshot.Document) {
	if masker := s.secrets.Load().Masker(); masker != nil {
		d.Mask(masker.Mask)
	}
	for field := range s.secretFields {
		if d.Frame == field.frame && d.Is(field.load) && d.Node(field.backend) != nil {
			d.Node(field.backend).Conceal()
		}
	}
}

// maskResult hides secrets and typed passwords where a page, an address or a request repeats them.
func (s *Session) maskResult(r *Result) {
	secrets, passwords := s.secrets.Load().Masker(), s.entered.passwords.Load()
	if secrets == nil && passwords == nil {
		return
	}
	mask := func(text string) string { return passwords.Mask(secrets.Mask(text)) }
	texts := []*string{&r.Action, &r.Detail, &r.Body, &r.Value}
	for i := range r.Notes {
		texts = append(texts, &r.Notes[i].Text)
	}
	for _, page := range []*PageState{r.Page, r.Alert} {
		if page != nil {
			texts = append(texts, &page.URL, &page.Title, &page.Prose, &page.Ticks)
		}
	}
	for _, text := range texts {
		*text = mask(*text)
	}
	if r.Err != nil {
		r.Err = secret.Reword(r.Err, mask(r.Err.Error()))
	}
}

// noteSecrets names the secrets that the fields of a page which is being shown can be given.
func (a *action) noteSecrets() {
	if a.options.Secrets == nil || a.result.Page == nil || !a.showPage || a.tab.page == nil {
		return
	}
	var names []string
	var last *snapshot.Document
	for _, line := range a.tab.page.Lines {
		if line.IsField() && line.Node.IsSecret() && line.Node.Doc != last {
			last = line.Node.Doc
			names = append(names, a.SecretNames(last.Address())...)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > 0 {
		a.note("secrets", "you can type these here, as written: {{secret.%s}}", strings.Join(names, "}} {{secret."))
	}
}

// originOf asks the frame itself, in a world that the page can't alter: an address says nothing of a blank or sandboxed frame.
func (a *action) originOf(e *element) (origin string, err error) {
	var reply evaluation
	if err := e.frame.target.call(a.ctx, "Runtime.evaluate", cdp.Params{"expression": "self.origin", "contextId": e.frame.isolated.id, "returnByValue": true}, &reply); err != nil {
		return "", err
	}
	return origin, reply.decode(&origin)
}

// fillSecrets gives text with the values of its secrets, if the field's frame may have them all.
func (a *action) fillSecrets(e *element, text string, appending bool) (_ string, found bool, err error) {
	field := fieldKey{e.frame.id, e.frame.page.unique, e.node.Backend}
	if !secret.Mentioned(text) {
		if !appending {
			delete(a.secretFields, field)
		}
		return text, a.secretFields[field], nil
	}
	origin, err := a.originOf(e)
	if err == nil {
		text, err = a.options.Secrets.Fill(text, origin)
	}
	if _, refused := errors.AsType[*guard.Refusal](err); refused {
		err = &refusal{err: err}
	}
	if err != nil {
		return "", false, err
	}
	a.trusted.names.Store(hostname(origin), true)
	if a.secretFields == nil {
		a.secretFields = map[fieldKey]bool{}
	}
	a.secretFields[field] = true
	e.node.Conceal()
	return text, true, nil
}

// putSecret edits the frame's own document. Keys would go wherever the focus is by then, which another site's frame can take.
func (a *action) putSecret(e *element, text string) (got string, err error) {
	pieces := []string{text}
	if e.node.Attr("maxlength") == "1" {
		pieces = strings.Split(text, "")
	}
	for _, piece := range pieces {
		if err == nil {
			err = e.frame.target.call(a.ctx, "Runtime.callFunctionOn", cdp.Params{
				"functionDeclaration": "(text) => void document.execCommand('insertText', false, text)", "executionContextId": e.frame.isolated.id, "arguments": []cdp.Params{{"value": piece}},
			}, nil)
		}
		if err == nil { // some forms react only to keys
			err = a.input(input.Composing()...)
		}
	}
	if err == nil {
		err = e.do(a.ctx, &got, "readBoxes")
	}
	return got, err
}

// isAlone reports whether every frame of the page is of one site.
func (a *action) isAlone() bool {
	site := intercept.Origin(a.tab.page.Address())
	return !slices.ContainsFunc(a.tab.page.Documents(), func(d *snapshot.Document) bool { return intercept.Origin(d.Address()) != site })
}

// refuseNearSecrets refuses what could carry a value past the masks, in a frame whose host has been given one.
func (a *action) refuseNearSecrets(frame, what string) error {
	if a.trusted.empty() {
		return nil
	}
	e, err := a.tab.holdFrame(a.ctx, frame)
	if err != nil {
		return err
	}
	origin, err := a.originOf(e)
	if err == nil && a.trusted.has(origin) {
		err = &refusal{err: fmt.Errorf("%s is refused on %s, since a secret was filled in there; use the other tools", what, hostname(origin))}
	}
	return err
}

func copies(keys string) bool {
	keys = strings.ToLower(strings.ReplaceAll(keys, " ", ""))
	at := strings.LastIndexByte(keys, '+')
	held, key := keys[:max(at, 0)], strings.TrimPrefix(keys[at+1:], "key")
	return held != "" && (key == "insert" || key == "delete" && held == "shift" || (key == "c" || key == "x") && held != "shift")
}

// secretBoxes gives the places where the page shows a secret.
func (a *action) secretBoxes(page *snapshot.Page) []snapshot.Rect {
	if a.hidesNothing() {
		return nil
	}
	secrets, passwords := a.options.Secrets.Masker(), a.entered.passwords.Load()
	return page.Showing(func(text string) bool { return secret.Mentioned(secrets.Mask(text)) || passwords.Mask(text) != text })
}

// coverSecrets paints over the secrets in a picture of an area, where they were before it was taken and where they are after.
func (a *action) coverSecrets(picture []byte, before *snapshot.Page, area snapshot.Rect, scale float64) ([]byte, error) {
	if a.hidesNothing() {
		return picture, nil
	}
	after, err := a.tab.look(a.ctx, true)
	if err != nil {
		return nil, err
	}
	const margin = 2
	var covers []marks.Mark
	for _, box := range append(a.secretBoxes(before), a.secretBoxes(after)...) {
		pixels := func(css float32) int { return int(float64(css) * scale) }
		covers = append(covers, marks.Mark{X: pixels(box.X - area.X - margin), Y: pixels(box.Y - area.Y - margin), Width: pixels(box.W + 2*margin), Height: pixels(box.H + 2*margin)})
	}
	if len(covers) == 0 {
		return picture, nil
	}
	return marks.Cover(picture, covers)
}
