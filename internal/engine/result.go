package engine

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/plainjson"
)

const (
	// resultFile, in a run's folder, says how the run ended. Its data and files are in outputFile.
	resultFile    = "result.json"
	resultVersion = 1
)

type storedResult struct {
	Version int `json:"version"`
	job.Result
}

// keepResult names the result that is stored when the job closes. Until then it may still be amended.
func (j *Job) keepResult(result *job.Result) { j.result.Store(result) }

func (j *Job) storeResult() error {
	result := j.result.Load()
	if result == nil {
		return nil
	}
	stored := storedResult{Version: resultVersion, Result: *result}
	stored.Data, stored.List, stored.Files = nil, nil, nil
	// A job with a loop has stored its output as it handed it over.
	if !j.work.handsOver && (result.Data != nil || result.Files != nil) {
		output := StoredOutput{Version: outputVersion, Output: result.Output}
		if err := disk.Replace(filepath.Join(j.Trace.Dir(), outputFile), plainjson.Encode(output)); err != nil {
			return err
		}
	}
	text := j.storedMask()(string(plainjson.Encode(stored)))
	// Like the rest of a trace it is not synced, which would slow every replay. It is read only once the trace has a status.
	return os.WriteFile(filepath.Join(j.Trace.Dir(), resultFile), []byte(text), 0o600)
}

// ReadResult reads how the run in a folder ended. If it kept no result, the error is fs.ErrNotExist.
func ReadResult(dir string) (*job.Result, error) {
	path := filepath.Join(dir, resultFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var stored storedResult
	if err := json.Unmarshal(data, &stored); stored.Version > resultVersion {
		return nil, fmt.Errorf("%s was written by a newer errand: upgrade", path)
	} else if err != nil {
		stored.Result = job.Result{Status: job.Failed, Reason: fmt.Sprintf("how it ended is not known, since %s is damaged", path)}
	}
	if stored.Evidence == nil {
		stored.Evidence = []job.Evidence{}
	}
	if output, err := ReadOutput(dir); err == nil {
		stored.Data, stored.List, stored.Files = output.Data, output.List, output.Files
	}
	return &stored.Result, nil
}

// CrashedResult is what can be said of the run in a folder whose process died: which writes may have left.
func CrashedResult(dir string) *job.Result {
	result := &job.Result{Status: job.Failed, Evidence: []job.Evidence{}, Reason: "errand stopped before this run ended; an action under way may have taken effect"}
	entries, err := guard.ReadJournal(filepath.Join(dir, journalFile))
	if err != nil {
		result.Warnings = []string{"its writes can't be listed: " + err.Error()}
	}
	for _, entry := range entries {
		if entry.Basis == guard.AsRead {
			continue
		}
		write := job.Write{Action: "let through before the stop", Method: entry.Method, URL: entry.URL, State: job.WriteUnknown}
		for _, field := range entry.Fields {
			write.Fields = append(write.Fields, evidence.Field(field))
		}
		result.Writes = append(result.Writes, write)
	}
	return result
}
