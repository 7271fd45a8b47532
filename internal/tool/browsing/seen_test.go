package browsing

import (
	"strings"
	"testing"

	"github.com/errand/errand/internal/tool"
)

func TestWhatIsSeenForEvidence(t *testing.T) {
	call := open(t, Config{}, `<label><input type="checkbox">News</label><form method="post"><button>Send</button></form><button onclick="alert('All done')">Go</button>`)
	first := call("click", `{"target":"checkbox \"News\""}`)
	if first.Before == nil || first.Before.Ticks != "News unchecked" || first.Seen[0].Ticks != "News checked" {
		t.Errorf("the first call saw %+v, then %+v", first.Before, first.Seen)
	}
	if result := call("fill_form", `{"fields":[{"target":"button \"Send\"","value":"x"}]}`); result.Write != tool.NoWrite || result.Before != nil {
		t.Errorf("filling a button: %+v", result)
	}
	if result := call("click", `{"target":"Go"}`); len(result.Seen) != 1 || !strings.Contains(result.Seen[0].Text, "All done") {
		t.Errorf("an alert: %+v", result)
	}
}
