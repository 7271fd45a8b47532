// Package files is write_file, the tool with which a job leaves a file behind.
package files

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/sheet"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

// Writer is what write_file needs of its job.
type Writer struct {
	Places
	// Rows gives the collected rows in the format that an extension stands for, and says what they are.
	Rows func(extension string) (content []byte, about string, err error)
	// Wrote reports whether the job itself made a file.
	Wrote func(path string) bool
	// MayReplace is asked before a file of the person's is replaced.
	MayReplace func(ctx context.Context, path string) error
	// OnEnd hears how each call ended.
	OnEnd func(error)
	// OnWrite hears of each file. byModel means that its content is in the model's words, and so is no evidence.
	OnWrite func(file job.File, byModel bool)
}

type writeArgs struct {
	Path string
	Text *string
}

// Tool returns write_file. It is in the browser's lane, so that it waits for rows that are collected in the same reply.
func (w Writer) Tool() tool.Tool {
	return tool.New(tool.Spec{Lane: "browser", ToolDef: llm.ToolDef{
		Name:        "write_file",
		Description: "Write a file where the user said, or under a bare name. Without text, it gets the collected rows (.csv .xlsx .json .jsonl). For .xlsx, text is CSV. web_fetch reads files and downloads by path.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"text":{"type":"string"}},"required":["path"]}`),
	}}, func(ctx context.Context, args writeArgs) tool.Result {
		// Only a file that has met the gate counts as a write. Any other must not make up for a form that a site refused.
		write, asking := tool.NoWrite, w
		asking.MayReplace = func(ctx context.Context, path string) error {
			write = tool.WriteSent
			return w.MayReplace(ctx, path)
		}
		file, err := asking.write(ctx, args)
		w.OnEnd(err)
		if err != nil {
			result := tool.Fail("nothing was written: %v", err)
			result.Summary, result.NeedsPerson = "write "+textutil.OneLine(args.Path, 200), guard.NeedsPerson(err)
			return result
		}
		return tool.Result{
			Outcome: tool.Changed, Write: write, Summary: "write " + file.Path, Facts: evidence.Facts{Files: []evidence.File{file}},
			Text: fmt.Sprintf("changed: wrote %s, %d bytes", file.Path, file.Bytes),
		}
	})
}

func (w Writer) write(ctx context.Context, args writeArgs) (evidence.File, error) {
	to, err := w.find(args.Path)
	if err != nil {
		return evidence.File{}, err
	}
	var content []byte
	file, extension := evidence.File{Path: to.path}, strings.ToLower(filepath.Ext(to.path))
	byModel := args.Text != nil && *args.Text != ""
	if byModel {
		file.Content = textutil.Clip(*args.Text, 4000)
		content, err = encode(*args.Text, extension)
	} else {
		content, file.Content, err = w.Rows(extension)
	}
	if err == nil {
		err = w.store(ctx, to, content)
	}
	if file.Bytes = int64(len(content)); err == nil {
		w.OnWrite(job.File{Path: file.Path, Bytes: file.Bytes}, byModel)
	}
	return file, err
}

func (w Writer) store(ctx context.Context, to place, content []byte) error {
	existing, err := os.Lstat(to.path)
	switch {
	case err != nil:
		return create(to.path, content)
	case !existing.Mode().IsRegular():
		return fmt.Errorf("%s is a folder, a link or a device", to.path)
	case to.own || w.Wrote(to.path):
	case !to.named:
		return fmt.Errorf("%s exists, and the user did not name it; choose another name", to.path)
	default:
		if err := w.MayReplace(ctx, to.path); err != nil {
			return err
		}
	}
	return Replace(to.path, content)
}

// create never writes through a link, or over a file that has appeared meanwhile.
func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Close())
}

// Replace writes a file in one step. One that exists keeps its permissions.
func Replace(path string, content []byte) error {
	old, absent := os.Stat(path)
	if err := disk.Replace(path, content); err != nil || absent != nil {
		return err
	}
	return os.Chmod(path, old.Mode().Perm())
}

// plainNumber is one that a spreadsheet keeps exactly: no leading zero, and no more digits than it has room for.
var plainNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?(0|[1-9]\d{0,10})(\.\d{1,4})?$`) })

// encode writes a table anew, so that no cell can become a formula. Any other text is written as it is.
func encode(text, extension string) ([]byte, error) {
	switch extension {
	case ".csv", ".xlsx":
	case ".pdf", ".docx", ".pptx", ".xls", ".doc", ".ods", ".odt", ".zip", ".png", ".jpg":
		return nil, errors.New("only text files and .xlsx can be written, and not " + extension)
	default:
		return []byte(text), nil
	}
	rows, err := sheet.ParseCSV(text)
	if err != nil {
		return nil, fmt.Errorf("the text is not CSV: %w", err)
	}
	table := make([][]any, len(rows))
	for i, row := range rows {
		for _, cell := range row.Cells {
			if plainNumber().MatchString(cell) {
				table[i] = append(table[i], json.Number(cell))
			} else {
				table[i] = append(table[i], cell)
			}
		}
	}
	var out bytes.Buffer
	err = sheet.Write(&out, extension, table)
	return out.Bytes(), err
}
