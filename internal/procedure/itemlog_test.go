package procedure

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/sheet"
)

const (
	clicking = `steps: [click: 'button "Go" near="{{item.Name}}"']`
	renaming = `steps: [{fill: 'textbox near="{{item.Name}}"', value: '{{item.Name}} old'}]`
)

func loopOver(t *testing.T, loop string) *Procedure {
	return parsed(t, head2+"- table: t\n- each: '{{t}}'\n  "+loop)
}

// itemsOf identifies the rows of a table with the columns Id, Name and State, which is written as "1 Ann due, 2 Bob paid".
func itemsOf(t *testing.T, p *Procedure, text string) []*item {
	table := list{heads: []string{"Id", "Name", "State"}}
	for row := range strings.SplitSeq(text, ", ") {
		table.rows = append(table.rows, strings.Fields(row))
	}
	session := browser.New(browser.Options{}).NewSession(browser.SessionOptions{}) // it only masks, and never starts
	defer session.Close()
	r := &replay{session: session, frame: frame{procedure: p, values: values{}}}
	items, err := r.identify(&p.Steps[1], table, []string{"item", "item.Id", "item.Name", "item.State"})
	if err != nil {
		t.Fatal(err)
	}
	return items
}

func statesOf(l *ItemLog, p *Procedure, items []*item) string {
	earlier := l.recognise("/each1", items, p.Steps[1].mayRename(p), 0)
	var states []string
	for _, it := range items {
		switch entry, doubt := earlier.find(it); {
		case entry != nil:
			states = append(states, string(entry.State))
		case doubt != "":
			states = append(states, "doubt")
		default:
			states = append(states, "new")
		}
	}
	return strings.Join(states, " ")
}

func TestAnItemIsKnownInALaterList(t *testing.T) {
	for name, c := range map[string]struct {
		loop, before string
		done         int // the first so many
		after, want  string
	}{
		"its row changed":             {clicking, "1 Ann due, 2 Bob due", 1, "1 Ann sent, 2 Bob due", "done new"},
		"the list shifted":            {clicking, "1 Ann due, 2 Bob due", 1, "1 Zoe due, 2 Bob due, 3 Ann sent", "new new done"},
		"it left the list":            {clicking, "1 Ann due, 2 Bob due", 1, "1 Bob due", "new"},
		"equal rows":                  {clicking, "1 Ann due, 1 Ann due", 1, "1 Ann due, 1 Ann due", "done new"},
		"one of equal rows left":      {clicking, "1 Ann due, 1 Ann due, 2 Bob due", 1, "1 Ann due, 2 Bob due", "doubt new"},
		"equal rows were all done":    {clicking, "1 Ann due, 1 Ann due", 2, "1 Ann due", "done"},
		"an equal row came":           {clicking, "1 Ann due", 1, "2 Ann due, 1 Ann sent", "doubt doubt"},
		"the loop renamed it":         {renaming, "1 Ann due, 2 Bob due", 1, "1 Ann-old due, 2 Bob due", "doubt new"},
		"renamed, with a key":         {"key: '{{item.Id}}'\n  " + renaming, "1 Ann due, 2 Bob due", 1, "1 Ann-old due, 2 Bob due", "done new"},
		"renamed, and found by id":    {`steps: [{fill: 'textbox near="{{item.Id}}"', value: '{{item.Name}} old'}]`, "1 Ann due, 2 Bob due", 1, "1 Ann-old due, 2 Bob due", "done new"},
		"told apart by what is typed": {`steps: [{fill: 'textbox "{{item.State}}"', value: '{{item.Name}}'}]`, "1 Ann due, 2 Bob due", 1, "2 Bob due", "new"},
	} {
		p, l := loopOver(t, c.loop), newItemLog()
		for _, it := range itemsOf(t, p, c.before)[:c.done] {
			l.keep(&itemEntry{Loop: "/each1", State: RowDone, identity: it.identity})
		}
		if got := statesOf(l, p, itemsOf(t, p, c.after)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnItemLogOfVersion1OpensWholeAndANewerOneIsLeftAlone(t *testing.T) {
	p, path := loopOver(t, clicking), filepath.Join(t.TempDir(), "items.jsonl")
	sample, _ := os.ReadFile("testdata/items-1.jsonl")
	_ = os.WriteFile(path, append(sample, `{"loop":"cut sh`...), 0o600)
	l, err := readItemLog(path, p, false, true)
	if err != nil {
		t.Fatal(err)
	}
	if got := statesOf(l, p, itemsOf(t, p, "1 Ann due, 2 Bob due, 3 Cy due, 4 Di due")); got != "done unsure redo new" {
		t.Errorf("got %s", got)
	}
	if rows, unsure := string(EncodeRecords(l.all()[0].Rows)), l.Unsure(); rows != `[{"Name":"Ann"}]` || unsure[0].Number != 2 || unsure[0].Item != "Bob" {
		t.Errorf("got %s and %+v", rows, unsure)
	}
	if _, err := readItemLog(path, loopOver(t, "key: '{{item.Id}}'\n  "+clicking), false, true); err == nil || !strings.Contains(err.Error(), "{{item.Name}}") {
		t.Errorf("with another key, every item would be done again: %v", err)
	}

	const newer = "{\"version\":2}\n"
	_ = os.WriteFile(path, []byte(newer), 0o600)
	_, err = readItemLog(path, p, true, false)
	if left, _ := os.ReadFile(path); err == nil || string(left) != newer {
		t.Errorf("got %v, and the file is now %q", err, left)
	}
}

func TestProgressFollowsTheValuesOfAJob(t *testing.T) {
	store := Store{Home: config.Home(t.TempDir())}
	p := parsed(t, head2+"- each: '{{name}}'\n  steps: [click: 'button \"{{item}}\"']")
	for i, c := range []struct {
		sku, names string
		resume     Resume
		ends       bool
		want       string
	}{
		{"1", "a", IfAlike, false, "empty"},
		{"1", "a, b", IfAlike, false, "kept"},
		{"2", "a", IfAlike, false, "--keep-done"},
		{"2", "a", Regardless, true, "kept"},
		{"3", "a", IfAlike, true, "empty"},
		{"2", "a", IfAlike, true, "kept"},
		{"2", "a", Restart, true, "empty"},
	} {
		l, err := store.OpenItemLog(p, map[string]string{"sku": c.sku, "name": c.names, "pin": c.names}, Resumption{Resume: c.resume})
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Fatalf("case %d: %v", i, err)
			}
			continue
		}
		if got := map[bool]string{true: "empty", false: "kept"}[l.IsEmpty()]; got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
		if _, err := store.OpenItemLog(p, nil, Resumption{}); err == nil {
			t.Error("two replays got the same progress")
		}
		if err := l.put(&itemEntry{Loop: "/each1", State: RowDone}); err != nil || c.ends && l.end() != nil {
			t.Fatal(err)
		}
		l.Close()
	}
}

func TestTwoFilesOfOneNameKeepTheirOwnProgress(t *testing.T) {
	const text = "name: bill\nvariables: {sku: }\nsteps: [back]"
	store, first := Store{Home: config.Home(t.TempDir())}, folderOf(t, "a", text, "a@2", text, "b", text)
	dir := filepath.Dir(first)
	_ = os.WriteFile(filepath.Join(dir, "rows.csv"), []byte("sku\n1\n"), 0o600)
	finish := func(file string, want RowState) {
		p, _ := store.Load(filepath.Join(dir, file))
		rows, _ := p.ReadRows(filepath.Join(dir, "rows.csv"), sheet.Options{})
		l, err := store.OpenRowLog(p, rows, nil, IfAlike)
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		if got, _ := l.State(2); got != want || l.Finish(2, "", "") != nil {
			t.Errorf("%s: the row is %q, want %q", file, got, want)
		}
	}
	finish("a.yaml", RowToDo)
	finish("a@2.yaml", RowDone)
	finish("b.yaml", RowToDo)
	_ = os.Rename(first, filepath.Join(dir, "moved.yaml"))
	finish("moved.yaml", RowDone)
	finish("b.yaml", RowDone)
}
