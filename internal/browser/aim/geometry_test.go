package aim

import (
	"testing"

	"github.com/errand/errand/internal/browser/input"
)

func TestAMappingFollowsATurnedAndScaledFrame(t *testing.T) {
	// A frame of 100×50, turned a quarter clockwise and drawn at twice its size.
	m := MappingOf(input.Point{X: 300, Y: 10}, input.Point{X: 300, Y: 210}, input.Point{X: 200, Y: 10}, 100, 50)
	inner, outer := input.Point{X: 10, Y: 20}, input.Point{X: 260, Y: 30}
	if got := m.Apply(inner); got != outer {
		t.Errorf("Apply gave %v", got)
	}
	if got := m.Undo(outer); got != inner {
		t.Errorf("Undo gave %v", got)
	}
	if got := Identity.Apply(inner); got != inner {
		t.Errorf("Identity gave %v", got)
	}
}
