package engine

import (
	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/evidence"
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

// Receipt is what the job's current turn has sent so far, with the criteria and the latest verdict on them.
func (j *Job) Receipt() job.Receipt {
	if opened := j.gate.judge.Load(); opened != nil {
		return opened.CurrentReceipt()
	}
	return job.Receipt{}
}
