package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/evidence"
)

// The sample is of a run that stopped at a question, as version 1 wrote it but for its paths and addresses. It never changes.
func TestAStoppedRunOfVersionOneOpens(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/run-1")))
	run, err := loadRun(dir)
	must(t, err)
	defer run.log.close()
	if !strings.HasPrefix(run.Task, "List the pears") || run.File != "/srv/jobs/pears.csv" || !strings.Contains(string(run.Schema), "integer") {
		t.Errorf("the order is %+v", run.order)
	}
	if p := run.progress; p.Open.Text != "More?" || p.Plan.Total != 3 || len(p.Authored) != 1 || len(run.sent) != 1 || len(run.table.Records) != 3 {
		t.Errorf("%+v, with %d writes and the rows %+v", p, len(run.sent), run.table)
	}
	if messages := run.history.Messages; !strings.Contains(messages[0].Text, run.Task) || len(messages) < 12 {
		t.Errorf("the transcript is %+v", messages)
	}

	output, err := ReadOutput(dir)
	must(t, err)
	table, err := output.Encode(".csv")
	if must(t, err); string(table) != "kind,in\nBosc,0\nAnjou,1200\nAnjou,1200\n" || !output.List.Complete || len(output.Files) != 2 || output.Question != "More?" {
		t.Errorf("%q from %+v", table, output)
	}

	result, err := ReadResult(dir)
	if must(t, err); result.Status != "blocked" || result.Question != "More?" || result.Writes[0].Status != 200 || len(result.Files) != 2 || result.Data == nil {
		t.Errorf("the result is %+v", result)
	}

	record, err := evidence.OpenRecord(filepath.Join(dir, recordFile), func(text string) string { return text })
	must(t, err)
	var files, remarks, writes int
	for _, action := range record.Actions() {
		files, remarks, writes = files+len(action.Facts.Files), remarks+len(action.Facts.Remarks), writes+len(action.Writes)
	}
	if _, shown := evidence.FindQuote(record.Actions(), "Order 7731 is confirmed"); !shown || files != 1 || remarks == 0 || writes != 1 {
		t.Errorf("the record has %d files, %d remarks and %d writes", files, remarks, writes)
	}
}

func TestARunOfANewerVersionIsRefused(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{logFile, outputFile, resultFile} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(`{"version":2}`+"\n"), 0o600))
	}
	_, logErr := loadRun(dir)
	_, outputErr := ReadOutput(dir)
	_, resultErr := ReadResult(dir)
	for _, err := range []error{logErr, outputErr, resultErr} {
		if err == nil || !strings.Contains(err.Error(), "upgrade") {
			t.Error(err)
		}
	}
}
