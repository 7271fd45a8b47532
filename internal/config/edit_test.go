package config

import (
	"os"
	"testing"
)

func TestSaveChangesOneKeyAndKeepsTheRest(t *testing.T) {
	steps, model := Change{"agent.max_steps", 7}, Change{"model", `a"b`}
	for _, test := range []struct {
		before string
		change Change
		after  string
	}{
		{"", steps, "[agent]\nmax_steps = 7\n"},
		{"[agent] # mine\nmax_cost = 1.5", steps, "[agent] # mine\nmax_steps = 7\nmax_cost = 1.5"},
		{"# top\r\n[agent]\r\n  max_steps = 40 # why\r\n", steps, "# top\r\n[agent]\r\n  max_steps = 7 # why\r\n"},
		{"\uFEFFagent.max_steps = 1\n", steps, "agent.max_steps = 7\n"},
		{"agent.max_cost = 1.0\n", steps, "agent.max_steps = 7\nagent.max_cost = 1.0\n"},
		{"agent = { max_steps = 1, max_cost = 1.0 }\n", steps, "agent = { max_steps = 7, max_cost = 1.0 }\n"},
		{"model = \"x # y, z\" # note\n", model, "model = 'a\"b' # note\n"},
		{"[agent]\nmax_steps = 3\n", model, "model = 'a\"b'\n[agent]\nmax_steps = 3\n"},
		// These are refused.
		{"agent = { max_cost = 1.0 }\n", steps, ""},
		{"[agent]\nmax_steps = 3\n", Change{"agent.max_steps", 0}, ""},
		{"version = 99\n", steps, ""},
	} {
		cfg := &Config{Home: Home(t.TempDir()), Getenv: func(string) string { return "" }}
		if err := cfg.Home.WriteFile("config.toml", []byte(test.before)); err != nil {
			t.Fatal(err)
		}
		err := cfg.Save(test.change)
		got, _ := os.ReadFile(cfg.Home.ConfigFile())
		if refused := test.after == ""; refused != (err != nil) || refused && string(got) != test.before || !refused && string(got) != test.after {
			t.Errorf("%q became %q (%v), want %q", test.before, got, err, test.after)
		}
	}
}
