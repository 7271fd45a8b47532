package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/bench/fixture"
	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/secret"
)

// maxExpected is the longest answer in words that another model can be expected to repeat.
const maxExpected = 80

// Exported is what became of one reviewed task.
type Exported struct {
	Task int64  `json:"task"`
	File string `json:"file,omitempty"`
	// Skipped says why it makes no fixture.
	Skipped string `json:"skipped,omitempty"`
}

// Export writes a fixture for each task of the period whose right answer a review has settled. Each is on the task's real site.
func Export(ctx context.Context, q *fleet.Queue, query Query, dir string) ([]Exported, error) {
	all := []Exported{}
	for filter := (fleet.Filter{From: query.From, To: query.To}); ; {
		tasks, err := q.List(ctx, filter)
		if err != nil || len(tasks) == 0 {
			return all, err
		}
		filter.After = tasks[len(tasks)-1].ID
		for _, t := range tasks {
			// A failure that was only acknowledged says nothing of the right answer.
			if _, corrected := expected(t); t.Verdict == "" || t.Children > 0 || t.State != fleet.Succeeded && !corrected {
				continue
			}
			detail, err := q.Show(ctx, t.ID)
			source, sourceErr := q.Source(ctx, t)
			if err = errors.Join(err, sourceErr); err != nil {
				return all, err
			}
			path := filepath.Join(dir, fmt.Sprintf("task-%d.toml", t.ID))
			if text, unfit := fixtureOf(detail, source); unfit != nil {
				all = append(all, Exported{Task: t.ID, Skipped: unfit.Error()})
			} else if err := disk.Replace(path, text); err != nil {
				return all, err
			} else {
				all = append(all, Exported{Task: t.ID, File: path})
			}
		}
	}
}

// expected gives the answer in a reviewer's note like "expected: 27.40".
func expected(t *fleet.Task) (answer string, given bool) {
	label, answer, _ := strings.Cut(t.Note, ":")
	return strings.TrimSpace(answer), strings.EqualFold(strings.TrimSpace(label), "expected")
}

func fixtureOf(t *fleet.Detail, source string) ([]byte, error) {
	var result struct {
		Answer string
		Data   json.RawMessage
	}
	_ = json.Unmarshal(t.Result, &result) // a failure may have none
	answer, corrected := expected(t.Task)
	wrote := func(a fleet.Attempt) bool {
		return slices.ContainsFunc(a.Journal, func(e guard.Entry) bool { return e.Basis != guard.AsRead })
	}
	switch {
	case t.Type == fleet.Audit:
		return nil, errors.New("an audit follows its template, and is no task for a model")
	case slices.ContainsFunc(t.Attempts, wrote):
		return nil, errors.New("it writes, and a bench only reads real sites")
	case !corrected && t.Verdict == fleet.Rejected:
		return nil, errors.New(`its right answer is not known; reject it with a note like "expected: 27.40"`)
	case !corrected && t.Type == fleet.Extract:
		answer = string(result.Data)
	case !corrected && len(result.Answer) > maxExpected:
		return nil, errors.New(`its answer is too long to be matched; accept it with a note like "expected: 27.40"`)
	case !corrected:
		answer = result.Answer
	}
	f := &fixture.Fixture{Version: fixture.Version, Task: t.Instruction, Start: t.Target, Expect: fixture.Expect{Answer: []string{answer}}}
	switch t.Type {
	case fleet.Extract:
		f.Expect = fixture.Expect{JSON: answer}
		f.Task = strings.TrimSpace(t.Instruction + "\n\nAnswer with only the JSON of what this page says, fitting this schema:\n" + source)
	case fleet.Script:
		p, err := procedure.Parse(t.Procedure, []byte(source))
		if err != nil {
			return nil, err
		}
		f.Task = p.Task
		for _, name := range slices.Sorted(maps.Keys(t.Vars)) {
			f.Task += fmt.Sprintf("\nThe %s is: %s", name, t.Vars[name])
		}
	}
	text, err := f.Encode()
	if err == nil && secret.Mentioned(answer) {
		err = errors.New("its answer holds a secret")
	} else if err == nil {
		_, err = fixture.Parse("task", text)
	}
	return text, err
}
