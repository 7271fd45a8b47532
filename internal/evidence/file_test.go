package evidence

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func unmasked(text string) string { return text }

// The sample is as version 1 wrote it, and never changes.
func TestARecordOfVersionOneOpens(t *testing.T) {
	record, err := OpenRecord("testdata/record-1.jsonl", unmasked)
	if err != nil {
		t.Fatal(err)
	}
	actions, turns := record.Actions(), record.Turns()
	last := actions[len(actions)-1]
	_, shown := FindQuote(actions, "The draft was deleted")
	if len(turns) != 1 || !turns[0].Answered || !shown || len(last.Writes) != 1 || last.Writes[0].Status != 303 || !strings.Contains(last.Facts.Elements[0].Row, "Plan") {
		t.Errorf("%+v %+v", turns, last)
	}
}

func TestANewerRecordIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.jsonl")
	if err := os.WriteFile(path, []byte(`{"version":2,"turn":7}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenRecord(path, unmasked); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Error(err)
	}
}
