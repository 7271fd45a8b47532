package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/sheet"
)

// The limits of a file.
const (
	maxBytes = 64 << 20
	maxTasks = 200_000
)

// Entry is one row of a file, and what became of it.
type Entry struct {
	Line int        `json:"line"`
	Spec fleet.Spec `json:"spec"`
	// Task is the id that it has in the queue, and Known is set if it was there before.
	Task    int64  `json:"task,omitempty"`
	Known   bool   `json:"known,omitempty"`
	Refused string `json:"refused,omitempty"`
}

func entry(line int, spec fleet.Spec, err error) Entry {
	if err != nil {
		return Entry{Line: line, Refused: err.Error()}
	}
	return Entry{Line: line, Spec: spec}
}

// Read takes CSV, a workbook, JSON Lines or a JSON array, and tells which by the content. A faulty row is an Entry that is Refused;
// an error is for a file whose rows can't be told apart, or whose columns are not understood. warn hears of a guessed encoding.
func Read(file io.Reader, options sheet.Options, warn func(string)) (entries []Entry, _ error) {
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxBytes:
		return nil, errors.New("a file may have up to 64 MiB; split it")
	}
	ignored := func(name string) bool {
		return slices.ContainsFunc(options.Ignore, func(other string) bool { return bare(other) == bare(name) })
	}
	text, warning, _ := sheet.Text(data, options.Encoding) // what is no text is left to readTable
	if isJSON(text) {
		entries, err = readJSON(text, ignored)
	} else {
		entries, err = readTable(data, options, ignored)
	}
	switch {
	case err != nil:
		return nil, err
	case len(entries) == 0:
		return nil, errors.New("it holds no task")
	case len(entries) > maxTasks:
		return nil, fmt.Errorf("a file may have up to %d tasks; split it", maxTasks)
	case warning != "":
		warn(warning)
	}
	return entries, nil
}

func isJSON(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "[")), "{")
}

func readTable(data []byte, options sheet.Options, ignored func(string) bool) (entries []Entry, _ error) {
	table, err := sheet.Load(data, options, func(head string) bool { return fieldOf(head) != "" })
	if errors.Is(err, sheet.ErrNoHeader) {
		return nil, errors.New("it is neither JSON Lines nor a table with a header like type,target,schema")
	} else if err != nil {
		return nil, err
	}
	header, rows := table.Header, table.Rows
	names := make([]string, len(header.Cells))
	for i, head := range header.Cells {
		switch field := fieldOf(head); {
		case head == "" || ignored(head):
		case field == "":
			return nil, fmt.Errorf("line %d: %w. Rename the column, or pass it over with --ignore-column", header.Line, unknown(head))
		case slices.Contains(names, field):
			return nil, fmt.Errorf("line %d: two columns give the %s", header.Line, field)
		default:
			names[i] = field
		}
	}
	for _, row := range rows[:min(len(rows), maxTasks+1)] {
		var b builder
		values, err := row.Values(header, names)
		for _, name := range names {
			err = cmp.Or(err, b.set(name, values[name]))
		}
		entries = append(entries, entry(row.Line, b.spec(), err))
	}
	refuseGaps(entries, names)
	return entries, nil
}

// refuseGaps finds an empty cell in a column that other rows of the same procedure fill.
// The variable's default would stand in for it, and that is often the value that the procedure was recorded with.
func refuseGaps(entries []Entry, columns []string) {
	for _, column := range columns {
		name, isVariable := strings.CutPrefix(column, varPrefix)
		filled := map[string]bool{}
		for _, e := range entries {
			filled[e.Spec.Procedure] = filled[e.Spec.Procedure] || isVariable && e.Spec.Vars[name] != ""
		}
		for i, e := range entries {
			if e.Spec.Procedure != "" && filled[e.Spec.Procedure] && e.Spec.Vars[name] == "" {
				entries[i].Refused = fmt.Sprintf("%s is empty, and other rows of %s have it; write its value, also if that is the default", column, e.Spec.Procedure)
			}
		}
	}
}

func readJSON(text string, ignored func(string) bool) (entries []Entry, _ error) {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if first[0] == '{' && strings.Contains(first, "}") {
		for i, line := range strings.Split(text, "\n") {
			line = strings.TrimSuffix(strings.TrimSpace(line), ",")
			if line != "" && len(entries) <= maxTasks {
				spec, err := fromJSON([]byte(line), ignored)
				entries = append(entries, entry(i+1, spec, err))
			}
		}
		return entries, nil
	}
	// An array, or objects of several lines as jq prints them: after a fault there is no telling where the next begins.
	decoder := json.NewDecoder(strings.NewReader(text))
	if first[0] == '[' {
		_, _ = decoder.Token() // the bracket that has just been seen
	}
	line, counted := 1, 0
	for decoder.More() && len(entries) <= maxTasks {
		var object json.RawMessage
		if err := decoder.Decode(&object); err != nil {
			return nil, fmt.Errorf("the JSON is broken after line %d: %w", line, err)
		}
		begins := int(decoder.InputOffset()) - len(object)
		line, counted = line+strings.Count(text[counted:begins], "\n"), begins
		spec, err := fromJSON(object, ignored)
		entries = append(entries, entry(line, spec, err))
	}
	if rest := strings.TrimSpace(text[decoder.InputOffset():]); rest != map[byte]string{'[': "]"}[first[0]] && len(entries) <= maxTasks {
		return nil, fmt.Errorf("the JSON is cut short, or goes on past its end, after line %d", line)
	}
	return entries, nil
}

// Options say how entries are queued.
type Options struct {
	// Name is the file's, for the tasks' origin.
	Name string
	// Batch is part of the key of each entry that has none.
	Batch string
	// Check queues nothing.
	Check bool
}

// Queue adds the entries that are not refused, and notes in each what became of it. One without a key gets
// one from its content, so that a file can be imported again after a fault, or after its bad rows are mended.
func Queue(ctx context.Context, q *fleet.Queue, entries []Entry, options Options) error {
	var specs []fleet.Spec
	var taken []*Entry
	type use struct {
		line    int
		content string
	}
	keys := map[string]use{}
	for i := range entries {
		e := &entries[i]
		if e.Refused != "" {
			continue
		}
		content, _ := json.Marshal(e.Spec) // plain data
		e.Spec.Key = cmp.Or(e.Spec.Key, fmt.Sprintf("import:%.12x", sha256.Sum256(append(content, options.Batch...))))
		e.Spec.Origin = "import:" + options.Name
		if earlier, seen := keys[e.Spec.Key]; seen && earlier.content != string(content) {
			e.Refused = fmt.Sprintf("line %d has the same key, and other fields", earlier.line)
			continue
		}
		keys[e.Spec.Key], specs, taken = use{e.Line, string(content)}, append(specs, e.Spec), append(taken, e)
	}
	if options.Check {
		refusals, err := q.Check(specs)
		for i, refusal := range refusals {
			if refusal != nil {
				taken[i].Refused = refusal.Error()
			}
		}
		return err
	}
	added, err := q.AddMany(ctx, specs)
	for i, a := range added {
		switch e := taken[i]; {
		case a.Refused != nil:
			e.Refused = a.Refused.Error()
		case !a.Created && (a.Task.Type != e.Spec.Type || e.Spec.Target != "" && a.Task.Target != e.Spec.Target):
			e.Refused = fmt.Sprintf("its key is that of task %d, which has another type or target", a.Task.ID)
		default:
			e.Task, e.Known = a.Task.ID, !a.Created
		}
	}
	return err
}
