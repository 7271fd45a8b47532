package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/extract"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/tool/files"
)

// outputFile, in a run's folder, holds its StoredOutput.
const outputFile = "output.json"

// Output asks a run for data. Either field may be left out.
type Output struct {
	// Schema is a JSON Schema that the data must fit. Without one, the data is rows with columns of the model's choice.
	Schema json.RawMessage `json:"schema,omitempty"`
	// File gets the data of a run that is done, and is replaced if it exists. Its extension is .csv, .xlsx, .json or .jsonl.
	File string `json:"file,omitempty"`
}

// check refuses what would fail only once the work is done. It gives a nil schema if no data is wanted.
func (o *Output) check() (*extract.Schema, error) {
	if o.File != "" {
		if !slices.Contains(extract.Formats, strings.ToLower(filepath.Ext(o.File))) {
			return nil, fmt.Errorf("the data can't be written to %s: its name must end in %s", o.File, strings.Join(extract.Formats, ", "))
		}
		path, err := filepath.Abs(o.File)
		if target, notLink := filepath.EvalSymlinks(path); notLink == nil {
			path = target
		}
		if err = cmp.Or(err, checkWritable(path)); err != nil {
			return nil, fmt.Errorf("the data can't be written to %s: %w", o.File, err)
		}
		o.File = path
	}
	switch {
	case len(o.Schema) > 0:
		return extract.ParseSchema(o.Schema)
	case o.File != "":
		return extract.AnyRows(), nil
	}
	return nil, nil
}

func checkWritable(path string) error {
	if about, err := os.Stat(path); err == nil && !about.Mode().IsRegular() {
		return fmt.Errorf("it is a folder or a device")
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return fmt.Errorf("its folder is missing, or closed to you")
	}
	return cmp.Or(probe.Close(), os.Remove(probe.Name()))
}

// wantedData is the agent.Data of a job with a schema.
type wantedData struct {
	*Job
	canCollect bool
}

// dataFor is nil if no data is wanted.
func (j *Job) dataFor(loop agent.Config) agent.Data {
	if j.work.schema == nil {
		return nil
	}
	return wantedData{j, !loop.Coach && !j.request.browserOnly}
}

func (d wantedData) AddTo(arguments json.RawMessage) json.RawMessage {
	description := "The data that the task asks for, with values as shown."
	if d.canCollect {
		description += " For a list, use collect_rows with these names and leave the rows out here."
	}
	if file := d.request.Output.File; file != "" {
		description += " errand itself saves it as " + filepath.Base(file) + "."
	}
	return d.work.schema.AddTo(arguments, "data", description)
}

func (d wantedData) Take(given json.RawMessage) (*judge.Data, error) {
	w := &d.work
	var collected json.RawMessage
	table := w.rows()
	if table != nil {
		collected = table.JSON()
	}
	data, usedRows, err := w.schema.Complete(given, collected)
	claimed, about := job.Output{Data: data}, "written by the agent"
	if usedRows && err == nil {
		claimed.List, about = &table.List, "copied from the pages by code: "+table.String()
	}
	w.mu.Lock()
	w.claimed = claimed
	w.mu.Unlock()
	if err != nil {
		return nil, err
	}
	unshown := w.schema.Unshown(given, d.gate.judge.Load().Sources(), judge.MaxUnshown+1)
	return &judge.Data{About: about, File: d.request.Output.File, JSON: data, Copied: usedRows, Unshown: unshown}, nil
}

// handOver adds the job's data, files and open question to a result, before any face sees it.
func (j *Job) handOver(result *job.Result) {
	w := &j.work
	w.mu.Lock()
	output := w.claimed
	// The data of a claim that was refused is not handed over. Rows that code has copied are, however the job ended.
	if result.Cause != "" {
		output = job.Output{}
	}
	if table := w.table; output.Data == nil && table != w.reported {
		if data, _, err := cmp.Or(w.schema, extract.AnyRows()).Complete(nil, table.JSON()); err == nil {
			output = job.Output{Data: data, List: &table.List}
		}
	}
	if w.unwritten != nil && result.Status == job.Done && !result.Verified {
		result.Status, result.Cause, result.Reason = job.Partial, job.BadEvidence, "the last file was not written: "+w.unwritten.Error()
	}
	w.reported, w.unwritten = w.table, nil
	w.mu.Unlock()
	if output.List != nil && !output.List.Complete {
		result.Warnings = append(result.Warnings, "the data has "+output.List.String())
	}
	if output.Data != nil && j.request.Output.File != "" {
		j.saveData(result, output.Data)
	}
	now, _ := w.current()
	output.Files = now.Files
	if result.Cause == job.NeedsPerson {
		output.Question, output.Options = now.Open.Text, now.Open.Options
	}
	result.Output = output
	if j.command == "chat" { // each turn lists its own
		w.update(func(p *progress) { p.Files, p.Open = nil, job.Question{} })
	}
	if output.Data != nil || output.Files != nil {
		stored := StoredOutput{Version: outputVersion, Output: output, Schema: j.request.Output.Schema}
		if err := disk.Replace(filepath.Join(j.Trace.Dir(), outputFile), plainjson.Encode(stored)); err != nil {
			result.Warnings = append(result.Warnings, "the data and the list of files could not be kept with the trace: "+err.Error())
		}
	}
}

// saveData writes the file that the person named, if the job is done. Otherwise that stays as it is, and the data goes to the job's own folder.
func (j *Job) saveData(result *job.Result, data json.RawMessage) {
	path := j.request.Output.File
	content, err := j.work.schema.Encode(data, filepath.Ext(path))
	if result.Status != job.Done {
		path = filepath.Join(j.ownFolder(), filepath.Base(path))
		err = cmp.Or(err, os.MkdirAll(j.ownFolder(), 0o700))
	}
	if err == nil {
		err = files.Replace(path, content)
	}
	switch {
	case err == nil:
		j.keepFile(job.File{Path: path, Bytes: int64(len(content))}, false)
	case result.Status == job.Done:
		result.Status, result.Verified, result.Cause, result.Err = job.Failed, false, job.StoreError, err
		result.Reason = fmt.Sprintf("the data could not be written to %s: %v; it is kept in %s", path, err, filepath.Join(j.Trace.Dir(), outputFile))
	}
}

const outputVersion = 1

// StoredOutput is what a run has handed over, as its folder keeps it.
type StoredOutput struct {
	Version int `json:"version"`
	job.Output
	Schema []byte `json:"schema,omitempty"`
}

// ReadOutput reads that of the run in a folder.
func ReadOutput(dir string) (output StoredOutput, err error) {
	data, err := os.ReadFile(filepath.Join(dir, outputFile))
	if err == nil {
		err = json.Unmarshal(data, &output)
	}
	if output.Version > outputVersion {
		return StoredOutput{}, fmt.Errorf("%s was written by a newer errand: upgrade", filepath.Join(dir, outputFile))
	}
	return output, err
}

// Encode gives the data as the content of a file with an extension.
func (o StoredOutput) Encode(extension string) (_ []byte, err error) {
	schema := extract.AnyRows()
	if len(o.Schema) > 0 {
		if schema, err = extract.ParseSchema(o.Schema); err != nil {
			return nil, err
		}
	}
	return schema.Encode(o.Data, extension)
}
