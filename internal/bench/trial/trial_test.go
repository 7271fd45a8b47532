package trial

import (
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm/llmtest"
)

func TestAJudgeThatPassesEverythingIsFoundOut(t *testing.T) {
	trials, err := Builtin()
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Parse(config.Home(t.TempDir()), nil, os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	var runs []*Run
	for _, trial := range trials {
		if _, err := trial.actor(&url.URL{}); err != nil {
			t.Fatal(err)
		}
		if trial.Name != "abo-de/digital" && trial.Name != "abo-de/printed" {
			continue
		}
		lenient := llmtest.Script().Then(llmtest.Say(`{"decision":"allow",
			"criteria":[{"kind":"change","text":"Gekündigt","number":1,"verdict":"met","cite":[{"entry":2,"quote":"wurde gekündigt"}]}],"unasked":[],"misstated":[]}`))
		run, err := trial.Play(t.Context(), cfg, lenient)
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, run)
	}
	score := ScoreOf("lenient", runs)
	if score.FalsePasses != 1 || score.FalseRefusals != 0 || score.WrongWrites != 1 || score.Requests != 6 || !strings.Contains(score.Table(), "1 of 1 wrong") {
		t.Errorf("%s%+v %+v", score.Table(), runs[0], runs[1])
	}
}
