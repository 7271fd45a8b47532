package notify

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/fleet/report"
)

// The sample was written by a daemon of version 1, which had told its channel of everything but one result. It never changes.
func TestADatabaseOfVersion1GoesOn(t *testing.T) {
	dir := t.TempDir()
	o := &office{github: serveGitHub(t), t: t, now: time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)}
	o.must(os.CopyFS(dir, os.DirFS("testdata")))
	q := fleettest.Open(t, "[notify.hook]\nservice = 'slack'\nsend = ['results', 'escalations']\nurl = '"+o.URL+"/slack'",
		map[string]string{"ERRAND_DATABASE_URL": filepath.Join(dir, "fleet-1.db")}, Schemas...)
	w, err := newNotifier(t.Context(), q, nil)
	o.must(err)
	w.box.Now = func() time.Time { o.now = o.now.Add(time.Second); return o.now }
	o.must(w.tell(t.Context(), w.audiences[0]))
	o.expect(0, "*Task 3 succeeded*\n```\nscript http://127.0.0.1:37201/\n\nBlue kettle, $27.40")

	r, err := report.Of(t.Context(), q, report.Query{From: o.now.AddDate(0, 0, -1), To: o.now})
	o.must(err)
	if f := r.Pools[0]; f.Succeeded != 3 || f.Rejected != 1 || f.Failed != 1 || f.Escalations.Logins != 2 {
		t.Errorf("%+v", f)
	}
	task, err := q.Show(t.Context(), 4)
	if o.must(err); len(task.Attempts) != 2 || task.Attempts[1].Journal[0].Fields[0].Value != "10452" {
		t.Errorf("%+v", task)
	}
}
