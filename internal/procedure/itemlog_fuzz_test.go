package procedure

import (
	"os"
	"slices"
	"testing"

	"github.com/errand/errand/internal/advice"
)

// FuzzItemLog wants a log refused, or else each of its items in a state that a replay knows.
func FuzzItemLog(f *testing.F) {
	sample, err := os.ReadFile("testdata/items-1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Add([]byte(`{"loop":"/each1/a/each2","key":"b","number":1,"state":"done","rows":[[{"name":"N","value":"v"}]]}`))
	f.Add([]byte(`{"loop":"/each1","key":"a","number":1,"state":"unsvre"}`)) // it must not count as done
	f.Fuzz(func(t *testing.T, data []byte) {
		log := newItemLog()
		if log.load("items.jsonl", data, []string{"{{item.Name}}"}, false, advice.Terminal) != nil {
			return
		}
		for _, entry := range log.all() {
			if !slices.Contains([]RowState{RowDone, RowUnsure, itemToRedo}, entry.State) {
				t.Fatalf("an item is %q", entry.State)
			}
			other := &item{identity: entry.identity}
			other.Key += "x"
			log.recognise(entry.Loop, []*item{other}, true, entry.Page).find(other)
		}
		log.rowsOfUnmet()
		for _, unsure := range log.Unsure() {
			if err := log.decide([]int{unsure.Number}, RowDone); err != nil {
				t.Errorf("%+v can't be settled: %v", unsure, err)
			}
		}
	})
}
