package engine

import (
	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/reuse"
	"github.com/errand/errand/internal/tool/browsing"
)

// NewProcedureRunner makes tools of the saved procedures, once it has been given a session.
func NewProcedureRunner(cfg *config.Config) *reuse.Runner {
	return &reuse.Runner{
		Store: procedure.Store{Home: cfg.Home, Face: cfg.Face}, Getenv: cfg.Getenv,
		OpenItems: func(p *procedure.Procedure, values map[string]string) (*procedure.ItemLog, error) {
			return openItemLog(cfg, p, values, procedure.Resumption{})
		},
	}
}

// offerProcedures gives the loops of a job that has its session the saved procedures of each site that the job is told of or comes to.
// A job that is being saved gets none, and neither does one that must be the same on every machine.
func (j *Job) offerProcedures(task agent.Task, loops ...*agent.Config) {
	if j.request.browserOnly || j.request.WebOnly || j.request.Unattended != nil {
		return
	}
	runner := NewProcedureRunner(j.cfg)
	runner.Browsing = browsing.Config{Session: j.Session, CanSignIn: true, Observe: j.observe}
	runner.OnStep = func(line string) { j.emit(event.Event{Kind: event.Progress, Text: line}) }
	runner.OnCall = func(p *procedure.Procedure) { j.reused.Store(&p.Name) }
	j.procedures = reuse.NewCatalog(runner)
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
