package engine

import (
	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/reuse"
	"github.com/errand/errand/internal/tool/browsing"
)

// offerProcedures gives the loops of a job that has its session the saved procedures of each site that the job is told of or comes to.
// A job that is being saved gets none, and neither does one that must be the same on every machine.
func (j *Job) offerProcedures(task agent.Task, loops ...*agent.Config) {
	if j.request.browserOnly || j.request.WebOnly || j.request.Unattended != nil {
		return
	}
	j.procedures = reuse.NewCatalog(&reuse.Runner{
		Browsing: browsing.Config{Session: j.Session, CanSignIn: true, Observe: j.observe},
		Store:    procedure.Store{Home: j.cfg.Home}, Getenv: j.cfg.Getenv,
		OnStep: func(line string) { j.emit(event.Event{Kind: event.Progress, Text: line}) },
		OnCall: func(p *procedure.Procedure) { j.reused.Store(&p.Name) },
	})
	for _, told := range j.request.Told {
		j.procedures.Hear(told)
	}
	j.procedures.Hear(task.Text)
	j.procedures.Visit(task.URL)
	j.procedures.Visit(j.Session.Address())
	for _, loop := range loops {
		loop.MoreTools = j.procedures.Tools
	}
}
