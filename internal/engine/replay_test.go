package engine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/sheet"
	"github.com/errand/errand/internal/trace"
)

func TestAReplayIsOnRecordAsDoneOnlyIfItIs(t *testing.T) {
	cfg, _ := scripted(t, "/no/such/browser", "")
	p, err := procedure.Parse("greet", []byte("version: 1\nvariables: {name: Ada}\nsteps:\n  - open: https://shop.example/{{name}}\n"))
	must(t, err)
	wantStatus := func(want job.Status, request Request, use func(*Replayer)) {
		t.Helper()
		replayer, err := NewReplayer(cfg, p, request)
		must(t, err)
		use(replayer)
		replayer.Close()
		if info, _ := trace.Describe(replayer.job.Trace.Dir()); info.Status != string(want) {
			t.Errorf("the run is listed as %q, want %q", info.Status, want)
		}
	}
	wantStatus(job.Failed, Request{Only: []string{"other.example"}}, func(r *Replayer) {
		if _, err := r.Replay(t.Context(), map[string]string{"name": "Ada"}); err == nil {
			t.Error("a host that the rules exclude was admitted")
		}
	})

	file := filepath.Join(t.TempDir(), "names.csv")
	must(t, os.WriteFile(file, []byte("name\nAda\n"), 0o600))
	rows, err := p.ReadRows(file, sheet.Options{})
	must(t, err)
	rowLog, err := procedure.Store{Home: cfg.Home}.OpenRowLog(p, rows, nil, procedure.IfAlike)
	must(t, err)
	defer rowLog.Close()
	for state, want := range map[procedure.RowState]job.Status{procedure.RowDone: job.Done, procedure.RowUnsure: job.Blocked} {
		must(t, rowLog.Set(rows.Rows[0].Line, state))
		wantStatus(want, Request{}, func(r *Replayer) { must(t, r.Each(t.Context(), map[string]string{}, rows, rowLog, func(RowReport) {})) })
	}
}
