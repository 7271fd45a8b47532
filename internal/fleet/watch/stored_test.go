package watch

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/fleet/notify"
	"github.com/errand/errand/internal/store"
)

// The samples never change. The first was written by a release that had no watches, and the second has version 1 of their tables.
const (
	releasedSample = "../notify/testdata/fleet-1.db"
	watchesSample  = "testdata/watches-1.db"
)

func storedSamples(t *testing.T, database string) {
	released := restore(t, releasedSample, database, notify.Schemas, "fleet_tasks", "fleet_attempts", "fleet_journal", "fleet_pins")
	r := newRig(t, released)
	if task := must(r.queue.Show(t.Context(), 4)); len(task.Attempts) != 2 || task.Attempts[1].Journal[0].Fields[0].Value != "10452" {
		t.Errorf("after the migration: %+v", task)
	}
	if r.add(kettle(nil, Desktop)); !r.see("26", "desktop: kettle has changed").Changed {
		t.Error("a watch in the migrated database saw no change")
	}
	if err := r.Remove(t.Context(), "kettle"); err != nil {
		t.Fatal(err)
	}

	r = newRig(t, restore(t, watchesSample, database, Schemas, "watches", "watches_history"))
	w, history := must(r.Get(t.Context(), "kettle")), must(r.History(t.Context(), "kettle"))
	if !w.Met || w.Awaits() != "when it is below 25" || len(must(w.plan(nil)).addresses) != 1 {
		t.Errorf("%+v", w)
	}
	if len(history) != 2 || history[0].Checks != 2 || history[1].Numbers[onlyValue] != 24.9 || history[1].Notice.Kind != "met" {
		t.Errorf("%+v", history)
	}
	if check := r.see("23,00 €"); check.Previous[onlyValue] != "24,90 €" {
		t.Errorf("%+v", check)
	}

	must(r.queue.DB.Exec(`INSERT INTO watches_schema_version (version_id, is_applied) VALUES (999, true)`))
	if _, err := fleet.Open(t.Context(), r.queue.Config, Schemas...); !errors.Is(err, store.ErrNewer) {
		t.Errorf("a newer database: %v", err)
	}
}

// restore gives a database that holds a sample: a copy of its file or, in a PostgreSQL database with the given schemas, the rows of some tables.
func restore(t *testing.T, sample, postgres string, schemas []store.Schema, tables ...string) string {
	path := filepath.Join(t.TempDir(), "fleet.db")
	if err := os.WriteFile(path, must(os.ReadFile(sample)), 0o600); err != nil {
		t.Fatal(err)
	}
	if postgres == "" {
		return path
	}
	from := fleettest.Open(t, "", map[string]string{"ERRAND_DATABASE_URL": path}, schemas...)
	to := fleettest.Open(t, "", map[string]string{"ERRAND_DATABASE_URL": postgres}, schemas...)
	for _, table := range tables {
		err := from.DB.Each(t.Context(), func(rows *sql.Rows) error {
			row, cells := map[string]*any{}, []any{}
			for _, column := range must(rows.Columns()) {
				row[column] = new(any)
				cells = append(cells, row[column])
			}
			if err := rows.Scan(cells...); err != nil {
				return err
			}
			_, err := to.DB.Exec(`INSERT INTO `+table+` OVERRIDING SYSTEM VALUE SELECT * FROM json_populate_record(NULL::`+table+`, $1)`, encode(row))
			return err
		}, `SELECT * FROM `+table)
		if err != nil {
			t.Fatal(table, err)
		}
	}
	return postgres
}
