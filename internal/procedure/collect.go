package procedure

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/textutil"
)

// maxCollectedBytes bounds the values of the rows that one replay collects. maxRows bounds their number.
const maxCollectedBytes = 32 << 20

// Record is a row of a replay's output, with its columns in order.
type Record []Pair

// EncodeRecords gives rows as a JSON array of objects.
func EncodeRecords(records []Record) json.RawMessage {
	objects := make([][]byte, len(records))
	for i, record := range records {
		var members [][]byte
		for _, pair := range record {
			members = append(members, slices.Concat(plainjson.Encode(pair.Name), []byte(":"), plainjson.Encode(pair.Value)))
		}
		objects[i] = slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
	}
	return slices.Concat([]byte("["), bytes.Join(objects, []byte(",")), []byte("]"))
}

// Collects reports whether the procedure, or one that it calls, has a collect step.
func (p *Procedure) Collects() bool {
	return anyStep(p.AllSteps(), func(step *Step) bool { return step.Action == "collect" })
}

// HasRows reports whether a replay gives rows: those that it collects, or else what it reads outside loops.
func (p *Procedure) HasRows() bool { return p.Collects() || len(lastingReads(p.Steps)) > 0 }

// collect adds a row, or all rows of a list, to the replay's output.
func (r *replay) collect(step Step) (string, error) {
	if r.page != nil && r.page.revisit && r.item == r.page.item {
		r.page.leftOut = true // the first visit has collected this page
		return "", errSkipped
	}
	var records []Record
	if name, isName := soleName(step.Subject); !isName {
		record := slices.Clone(step.Pairs)
		for i := range record {
			var err error
			if record[i].Value, err = r.values.expand(record[i].Value, nil); err != nil {
				return "", err
			}
		}
		records = append(records, record)
	} else if l, isList := r.lists[name]; isList {
		for _, row := range l.rows {
			records = append(records, l.record(row, name))
		}
	} else if value := r.values[name]; value != "" {
		records = append(records, Record{{name, value}})
	}
	return textutil.Counted(len(records), "row"), r.addRows(r.masked(records))
}

func (r *replay) masked(records []Record) []Record {
	for _, record := range records {
		for i, pair := range record {
			record[i] = Pair{r.mask(pair.Name), r.mask(pair.Value)}
		}
	}
	return records
}

func (r *replay) addRows(records []Record) error {
	for _, record := range records {
		for _, pair := range record {
			r.collectedBytes += len(pair.Value)
		}
		if len(r.result.Rows) == maxRows || r.collectedBytes > maxCollectedBytes {
			return fmt.Errorf("a replay collects up to %d rows and 32 MB; narrow the list", maxRows)
		}
		r.result.Rows = append(r.result.Rows, record)
	}
	return nil
}

// rowsRead are the output of a procedure that collects nothing: the rows of its one table or list, or else a row of its values.
func (r *replay) rowsRead() []Record {
	var single Record
	var lists []string
	for _, name := range r.namesRead() {
		if _, isList := r.lists[name]; isList {
			lists = append(lists, name)
		} else {
			single = append(single, Pair{name, r.values[name]})
		}
	}
	if len(lists) != 1 {
		for _, name := range lists {
			single = append(single, Pair{name, r.values[name]})
		}
		if len(single) == 0 {
			return nil
		}
		return r.masked([]Record{single})
	}
	var records []Record
	l := r.lists[lists[0]]
	for _, row := range l.rows {
		records = append(records, l.record(row, lists[0]).With(single))
	}
	return r.masked(records)
}

// With adds the columns of another record that this one lacks.
func (record Record) With(more Record) Record {
	all := slices.Clone(record)
	for _, pair := range more {
		if !slices.ContainsFunc(record, func(own Pair) bool { return strings.EqualFold(own.Name, pair.Name) }) {
			all = append(all, pair)
		}
	}
	return all
}

// namesRead lists what the running block has read outside loops, in the order of the file.
func (r *replay) namesRead() (names []string) {
	for _, step := range lastingReads(r.steps) {
		if _, wasRead := r.values[step.Subject]; wasRead && !slices.Contains(names, step.Subject) {
			names = append(names, step.Subject)
		}
	}
	return names
}
