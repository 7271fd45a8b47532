package server

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/trace"
)

// onEvent turns the loop's events into a viewer's, and into the steps of the trace.
func (t *turn) onEvent(e event.Event) {
	shown := Event{Kind: string(e.Kind), Parent: e.Parent, Text: e.Text}
	switch e.Kind {
	case event.End:
		return // the turn's own end follows, with more in it
	case event.Call:
		if strings.HasPrefix(e.Call.Name, "browser_") {
			t.showBrowser()
		}
		shown.Call, shown.Tool = e.Call.ID, e.Call.Name
	case event.Result:
		out := e.Output
		shown.Call, shown.Tool, shown.Text, shown.Millis = e.Call.ID, e.Call.Name, t.mask(out.Summary), e.Millis
		shown.Outcome, shown.Failed = string(out.Outcome), out.IsError()
		if out.Outcome != "" {
			shown.Detail = t.mask(trace.Gist(out.Text))
		}
		if out.Page != nil {
			shown.URL = out.Page.URL
		}
		t.addStep(shown, out.Page != nil)
	}
	t.conversation.log.add(shown)
}

func (t *turn) onProgress(p procedure.Progress) {
	shown := Event{Kind: "result", Call: strconv.Itoa(p.Step), Tool: "procedure", Text: p.Text, Detail: p.Outcome, Failed: p.Failed, Millis: p.Millis}
	// A picture covers stored secrets, but not those among a replay's values.
	t.addStep(shown, !slices.ContainsFunc(t.procedure.Variables, func(v procedure.Variable) bool { return v.Secret }))
	t.conversation.log.add(shown)
	if p.Note != "" {
		t.notice(p.Note)
	}
}

// addStep has the picture taken while the model thinks.
func (t *turn) addStep(e Event, pictured bool) {
	number := t.trace.AddStep(trace.Step{
		Call: e.Call, Text: cmp.Or(e.Text, e.Tool), Outcome: e.Outcome, Detail: e.Detail, Failed: e.Failed, URL: e.URL, Millis: e.Millis,
	})
	if !pictured {
		return
	}
	if take := t.session.ReservePicture(); take != nil {
		t.pictures.Go(func() {
			// A step without its picture is still a step.
			if picture, err := take(context.Background()); err == nil {
				_ = os.WriteFile(trace.PicturePath(t.trace.Dir(), number), picture, 0o600)
			}
		})
	}
}

func (t *turn) showBrowser() {
	if !t.Extension {
		t.conversation.showDesk(t.session, textutil.Clip(t.said(), 80))
	}
}

func (t *turn) notice(line string) { t.conversation.log.add(Event{Kind: "notice", Text: line}) }

func (t *turn) tellUnsent(write *guard.Shown) {
	if write != nil {
		t.notice("not sent: " + write.String())
	}
}
