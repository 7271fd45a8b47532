package server

import (
	"reflect"
	"strings"

	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure/reuse"
	"github.com/errand/errand/internal/textutil"
)

// onEvent writes a job's events in the form of the API.
func (t *turn) onEvent(e event.Event) {
	shown := Event{Kind: string(e.Kind), Parent: e.Parent, Text: e.Text, Criteria: e.Criteria, Plan: e.Plan}
	switch e.Kind {
	case event.End:
		return // the turn's own end follows, with more in it
	case event.Step:
		t.showReceipt()
	case event.Progress:
		shown.Kind = string(event.Notice)
		if t.Mode == "task" || t.Mode == "chat" {
			shown.Kind = string(event.Progress) // of a list, page after page: only the latest is of interest
		}
	case event.Call:
		if strings.HasPrefix(e.Call.Name, "browser_") || strings.HasPrefix(e.Call.Name, reuse.Prefix) || e.Call.Name == "collect_rows" {
			t.showBrowser()
		}
		shown.Call, shown.Tool = e.Call.ID, e.Call.Name
	case event.Result:
		step := engine.StepOf(e, t.mask)
		shown.Call, shown.Tool, shown.Text, shown.Millis = step.Call, e.Call.Name, step.Text, step.Millis
		shown.Outcome, shown.Detail, shown.Failed, shown.URL = step.Outcome, step.Detail, step.Failed, step.URL
		shown.Tab = t.currentTab()
		if e.Output.Page != nil {
			t.missedHandBack.Store(false)
		}
		defer t.showReceipt()
	}
	t.conversation.log.add(shown)
}

// showReceipt tells of the writes that have been sent or stopped, and of a verdict that has been given, since it last did.
func (t *turn) showReceipt() {
	if t.job == nil {
		return
	}
	receipt := t.job.Receipt()
	if known := len(t.shown.Writes); len(receipt.Writes) > known {
		t.shown.Writes = receipt.Writes
		t.conversation.log.add(Event{Kind: "writes", Writes: receipt.Writes[known:]})
	}
	if receipt.Judged() && !reflect.DeepEqual(receipt.Criteria, t.shown.Criteria) {
		t.shown.Criteria = receipt.Criteria
		t.conversation.log.add(Event{Kind: "criteria", Criteria: receipt.Criteria})
	}
}

func (t *turn) showBrowser() {
	if !t.Extension && t.job != nil {
		t.conversation.showTabs(t.job, textutil.Clip(t.said(), 80))
	}
}

func (t *turn) notice(line string) {
	t.conversation.log.add(Event{Kind: "notice", Text: line})
}

func (t *turn) tellLeftOut(err error) { t.notice(adviseOnLeftOut(err)) }

func (t *turn) tellUnsent(write *guard.Shown) {
	if write != nil {
		t.notice("not sent: " + write.String())
	}
}
