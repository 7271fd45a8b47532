package judge

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
)

// FuzzReplies wants no write to leave without a decision, and no claim verified without a citation, whatever the judge says.
func FuzzReplies(f *testing.F) {
	f.Add(oneChange, allow, met(2, "Deleted"))
	f.Add(oneChange, refuse, "```json\n"+met(-1, "Drafts")+"\n```")
	f.Add(`{"criteria":[{"kind":"answer","text":"How many","method":"count"},{"kind":"limit","text":"No more"}]}`, `{"decision":"harmless"}`,
		`{"criteria":[{"number":2,"verdict":"met"},{"number":1,"verdict":"met","already":true,"cite":[{"entry":1,"quote":"Autumn"}]}],"unasked":[],"misstated":[""]}`)
	f.Fuzz(func(t *testing.T, criteria, review, verdict string) {
		b := open(t, Config{}, "Delete Autumn", map[string][]string{PurposeCriteria: {criteria}, PurposeReview: {review}, PurposeVerdict: {verdict}})
		b.look("/", "Drafts;Autumn")
		if b.send("Autumn", "Drafts;Deleted", 200) == nil {
			var said struct{ Decision string }
			_ = decodeObject(review, &said) // an error leaves no decision
			if decision := strings.ToLower(strings.TrimSpace(said.Decision)); decision != "allow" && decision != "harmless" {
				t.Errorf("the write left on the decision %q", decision)
			}
		}
		if !b.claim("Gone.", "Deleted").Verified {
			return
		}
		for _, criterion := range b.Receipt().Criteria {
			if criterion.Verdict != job.Met || criterion.Kind != job.LimitCriterion && len(criterion.Evidence) == 0 {
				t.Errorf("verified with %+v", criterion)
			}
			for _, cited := range criterion.Evidence {
				if cited.Quote == "" {
					t.Errorf("verified with an empty quote: %+v", criterion)
				}
			}
		}
	})
}

// FuzzStoredRecord wants a damaged record refused, or else fit for a job to go on with, up to its verdict.
func FuzzStoredRecord(f *testing.F) {
	sample, err := os.ReadFile("../evidence/testdata/record-1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Add([]byte(`{"id":"A","begin":{}}` + "\n" + `{"id":"A","write":{}}` + "\n" + `{"id":"A","end":{"sources":[{}],"shown":{}}}` + "\n" + `{"turn":`))
	f.Add([]byte(`{"id":"A","begin":{}}` + "\n" + `{"id":"A","end":{"sources":[null]}}` + "\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "record.jsonl")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		unmasked := func(text string) string { return text }
		record, err := evidence.OpenRecord(path, unmasked)
		if err != nil {
			return
		}
		b := open(t, Config{Record: record}, "Delete Autumn", map[string][]string{PurposeReview: {allow}, PurposeVerdict: {met(2, "Deleted")}})
		b.resumed.Store(true)
		_ = b.send("Autumn", "Deleted", 200)
		b.claim("Gone.", "Deleted", "Plan")
		b.Receipt()
		if again, err := evidence.OpenRecord(path, unmasked); err == nil && len(again.Actions()) < len(record.Actions()) {
			t.Errorf("%d of %d actions were stored", len(again.Actions()), len(record.Actions()))
		}
	})
}
