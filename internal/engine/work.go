package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/extract"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/files"
	"github.com/errand/errand/internal/tool/plan"
	"github.com/errand/errand/internal/tool/question"
	"github.com/errand/errand/internal/tool/rows"
)

// work is what a job gathers beside its transcript, and so keeps when that is shortened: its rows, files, plan and answers.
type work struct {
	// log is nil unless the job is a run that can be resumed.
	log *runLog
	// schema is nil unless the job was asked for data.
	schema *extract.Schema
	// handsOver is set for a run or a conversation, whose results list what was gathered.
	handsOver bool
	// emitting keeps the tools' own events apart from the loop's.
	emitting sync.Mutex

	mu sync.Mutex // guards the rest
	progress
	table *rows.Table
	// told is all that the person has said.
	told string
	// claimed is the data of the latest finish.
	claimed job.Output
	// unwritten is the error of the latest write_file.
	unwritten error
	// reported is the table that the result of an earlier turn had.
	reported *rows.Table
}

// progress is the small part of a job's work.
type progress struct {
	Plan    job.Plan   `json:"plan,omitzero"`
	Answers []string   `json:"answers,omitempty"`
	Files   []job.File `json:"files,omitempty"`
	// Authored are the files whose content is in the model's words.
	Authored []string `json:"authored,omitempty"`
	// Open is the question that has no answer yet.
	Open job.Question `json:"open,omitzero"`
}

// update changes the progress, and stores it.
func (w *work) update(change func(*progress)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.progress)
	w.log.note(logLine{Progress: &w.progress})
}

func (w *work) current() (progress, *rows.Table) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.progress, w.table
}

func (w *work) rows() *rows.Table {
	_, table := w.current()
	return table
}

func (w *work) answers() []string {
	now, _ := w.current()
	return now.Answers
}

// hear takes words of the person's. The addresses and files in them are open to the job, unless it may be a stranger's.
func (j *Job) hear(text string) {
	if j.request.Unattended != nil {
		return
	}
	j.Guard.Told(text)
	j.procedures.Hear(text)
	j.work.mu.Lock()
	defer j.work.mu.Unlock()
	j.work.told += "\n" + text
}

// jobTools gives the tools for rows, files, questions and plans. A small model has no room for them.
func (j *Job) jobTools(loop agent.Config) []tool.Tool {
	j.work.handsOver = true
	if loop.Coach || j.request.browserOnly {
		return nil
	}
	tools := []tool.Tool{j.rowCollector().Tool(), j.fileWriter().Tool(), plan.Tool(j.keepPlan)}
	// A conversation that can't be asked in passing asks with its reply.
	if j.request.AskUser != nil || j.command == "run" {
		tools = append(tools, question.Tool(j.Session, j.askUser))
	}
	return tools
}

func (j *Job) rowCollector() *rows.Collector {
	w := &j.work
	return &rows.Collector{
		Session: j.Session, Observe: j.observe, Table: w.rows,
		OnProgress: func(line string) { j.emit(event.Event{Kind: event.Progress, Text: line}) },
		Keep: func(table *rows.Table) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.table = table
			w.log.note(logLine{Table: table})
		},
		TypeOf: func(column string) rows.Type {
			switch {
			case w.schema == nil:
			case w.schema.ColumnAllows(column, "array"):
				return rows.List
			case w.schema.ColumnAllows(column, "integer"), w.schema.ColumnAllows(column, "number"):
				return rows.Number
			}
			return ""
		},
	}
}

// ownFolder is among the downloads, which outlast a trace and may be uploaded.
func (j *Job) ownFolder() string { return filepath.Join(PageOptions(j.cfg).Downloads, j.Trace.ID()) }

func (j *Job) fileWriter() files.Writer {
	w := &j.work
	places := files.Places{
		Own: j.ownFolder(), WorkDir: j.request.WorkDir,
		InNamedFolder: func(path string) bool { return j.request.Unattended == nil && j.Guard.CheckFile(path) == nil },
		Told: func() string {
			w.mu.Lock()
			defer w.mu.Unlock()
			return w.told
		},
		Check: func(path string) error {
			if guard.CheckNotState(path, string(j.cfg.Home), j.cfg.Home.Path("downloads")) != nil {
				return fmt.Errorf("%s is part of errand's own state", path)
			}
			return nil
		},
	}
	return files.Writer{
		Places: places, OnWrite: j.keepFile,
		OnEnd: func(err error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.unwritten = err
		},
		Wrote: func(path string) bool {
			now, _ := w.current()
			return slices.ContainsFunc(now.Files, func(file job.File) bool { return file.Path == path && !file.Downloaded })
		},
		MayReplace: func(ctx context.Context, path string) error {
			defer tool.Pause(ctx)()
			body, _ := json.Marshal(map[string]string{"replace": path}) // plain data
			return j.Guard.Write(ctx, &guard.Request{Method: guard.MethodTool, URL: "write_file", Body: body, Cause: guard.ByAction, Mask: j.Mask})
		},
		Rows: func(extension string) ([]byte, string, error) {
			table := w.rows()
			if table == nil {
				return nil, "", errors.New("there is no text, and no rows have been collected")
			}
			content, err := extract.AnyRows().Encode(table.JSON(), extension)
			return content, fmt.Sprintf("the collected rows (%s), the first being %s", table.List, table.Records[0]), err
		},
	}
}

// keepFile lists a file in the result, and lets the job read and upload it.
func (j *Job) keepFile(file job.File, byModel bool) {
	j.Guard.Name(file.Path)
	j.work.update(func(p *progress) {
		others := slices.DeleteFunc(slices.Clone(p.Files), func(other job.File) bool { return other.Path == file.Path })
		p.Files = append(others, file)
		if byModel {
			p.Authored = append(p.Authored, file.Path)
		}
	})
}

// keepDownloads lists the files that have arrived with a browser's result.
func (j *Job) keepDownloads(result *browser.Result) {
	for _, path := range result.Downloads {
		if about, err := os.Stat(path); err == nil {
			j.keepFile(job.File{Path: path, Bytes: about.Size(), Downloaded: true}, false)
		}
	}
}

// isAuthored reports whether a source is a file in the model's own words. Reading that back must not turn them into evidence.
func (w *work) isAuthored(source string) bool {
	if path, isFile := guard.FilePath(source); isFile {
		source = path
	}
	now, _ := w.current()
	return slices.ContainsFunc(now.Authored, func(path string) bool {
		written, err := os.Stat(path)
		read, otherErr := os.Stat(source)
		return err == nil && otherErr == nil && os.SameFile(written, read)
	})
}

func (j *Job) keepPlan(next job.Plan) {
	j.work.update(func(p *progress) {
		if next.Text = j.Mask(next.Text); next.Text == "" {
			next.Text = p.Plan.Text
		}
		p.Plan = next
	})
	j.emit(event.Event{Kind: event.Plan, Plan: &next})
}

// askUser leaves the question open until it has an answer, so that a run that is killed meanwhile still knows of it.
func (j *Job) askUser(ctx context.Context, q job.Question) (string, error) {
	q.Text = j.Mask(q.Text)
	for i, option := range q.Options {
		q.Options[i] = j.Mask(option)
	}
	j.work.update(func(p *progress) { p.Open = q })
	if j.request.AskUser == nil {
		return "", question.ErrNobody
	}
	answer, err := j.request.AskUser(ctx, q)
	if answer = j.Mask(strings.TrimSpace(answer)); err != nil || answer == "" {
		return "", errors.Join(question.ErrNobody, err)
	}
	j.takeAnswer(q.Text, answer)
	return answer, nil
}

func (j *Job) takeAnswer(question, answer string) {
	j.hear(answer)
	j.gate.judge.Load().NoteAnswer(question, answer)
	j.work.update(func(p *progress) { p.Open, p.Answers = job.Question{}, append(p.Answers, answer) })
}

// recap is what the model must still know once its transcript has been shortened.
func (w *work) recap() string {
	now, table := w.current()
	var text strings.Builder
	if now.Plan != (job.Plan{}) {
		fmt.Fprintf(&text, "\nYour plan and notes, with %d of %d done:\n%s", now.Plan.Done, now.Plan.Total, agent.Fence(now.Plan.Text))
	}
	if table != nil {
		fmt.Fprintf(&text, "\nStill collected: %d rows.", table.Rows)
	}
	for _, file := range now.Files[max(0, len(now.Files)-20):] {
		fmt.Fprintf(&text, "\nA file of this run: %q", file.Path)
	}
	for _, answer := range now.Answers {
		text.WriteString("\nThe user has answered: " + answer)
	}
	return text.String()
}
