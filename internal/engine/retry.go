package engine

import (
	"path/filepath"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
)

// journalFile, in a run's folder, lists the writes that it let through.
const journalFile = "writes.jsonl"

// RecallWrites tells a conversation whose latest turns have been dropped of all that it has sent.
func RecallWrites(cfg *config.Config, conversation string, history *agent.History, journal agent.Journal) error {
	record, err := evidence.OpenRecord(conversationRecord(cfg, conversation), OpenVault(cfg).Mask)
	if err != nil {
		return err
	}
	return history.NoteWrites(journal, judge.New(judge.Config{Record: record}).WritesSoFar())
}

// refuseRepeats puts a reviewer before the job's own, if the runs that it retries have sent anything.
func (j *Job) refuseRepeats() error {
	var sent []string
	for _, run := range j.request.Retries {
		entries, err := guard.ReadJournal(filepath.Join(TraceRoot(j.cfg), run, journalFile))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Basis != guard.AsRead {
				sent = append(sent, entry.Likeness())
			}
		}
	}
	if len(sent) == 0 {
		return nil
	}
	likeness := func(request *guard.Request) string {
		if request.HasPassword() {
			return "" // a retry may have to sign in again
		}
		return request.Show().Likeness()
	}
	j.guarding.Reviewer = &noRepeats{sent: sent, identify: likeness, when: "in the earlier try", next: j.guarding.Reviewer}
	return nil
}

// Receipt is what the job's current turn has sent so far, with the criteria and the latest verdict on them.
func (j *Job) Receipt() job.Receipt {
	if opened := j.gate.judge.Load(); opened != nil {
		return opened.CurrentReceipt()
	}
	return job.Receipt{}
}
