package snapshot

import (
	"encoding/json"
	"flag"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestRowsReadWhatJSONWrites(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.SliceOf(rapid.Float64Range(-4e7, 4e7))).Draw(t, "rows")
		data, _ := json.Marshal(want)
		var got rows[float32]
		got.parse(data)
		if got.count() != len(want) {
			t.Fatalf("%s gave %d rows", data, got.count())
		}
		for i, row := range want {
			for j, value := range row {
				if len(got.row(i)) != len(row) || math.Abs(float64(got.row(i)[j])-value) > 1e-5*max(1, math.Abs(value)) {
					t.Fatalf("%s gave %v", data, got.row(i))
				}
			}
		}
	})
}
