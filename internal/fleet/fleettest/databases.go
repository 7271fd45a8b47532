package fleettest

import (
	"fmt"
	"testing"

	"github.com/errand/errand/internal/store/storetest"
)

// OnBothDatabases runs each case on SQLite and on PostgreSQL, where it has a schema of its own on one shared server.
// run gets the value for ERRAND_DATABASE_URL, which is empty for SQLite.
func OnBothDatabases[Case any](t *testing.T, cases map[string]Case, run func(t *testing.T, c Case, database string)) {
	server := storetest.Postgres(t)
	admin := Open(t, "", map[string]string{"ERRAND_DATABASE_URL": server})
	count := 0
	for name, c := range cases {
		count++
		schema := fmt.Sprint("case", count)
		if _, err := admin.DB.ExecContext(t.Context(), "CREATE SCHEMA "+schema); err != nil {
			t.Fatal(err)
		}
		t.Run("sqlite/"+name, func(t *testing.T) { run(t, c, "") })
		t.Run("postgres/"+name, func(t *testing.T) { run(t, c, server+"&search_path="+schema) })
	}
}
