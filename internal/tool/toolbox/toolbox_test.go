package toolbox

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/read/passage"
	"github.com/errand/errand/internal/tool/google/googletest"
)

func settings(t *testing.T, text string, env map[string]string) *config.Config {
	cfg, err := config.Parse(config.Home(t.TempDir()), []byte(text), func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// open returns the tools' names, with ! after those that write, and the warnings.
func open(t *testing.T, cfg *config.Config) (names string, warnings []string) {
	box := Open(t.Context(), cfg, Options{Warn: func(line string) { warnings = append(warnings, line) }})
	defer box.Close()
	for _, offered := range box.Tools {
		names += offered.Spec().Name + map[bool]string{true: " ", false: "! "}[offered.Spec().ReadOnly]
	}
	return strings.TrimSpace(names), warnings
}

func TestOnlyWhatIsSetUpIsOffered(t *testing.T) {
	for _, c := range []struct{ config, variable, want string }{
		{"", "", "web_fetch"},
		{"", "BRAVE_API_KEY", "web_fetch web_search"},
		{"[tools.search]\nservice = 'none'", "BRAVE_API_KEY", "web_fetch"},
	} {
		if names, warnings := open(t, settings(t, c.config, map[string]string{c.variable: "key"})); names != c.want || warnings != nil {
			t.Errorf("%+v: %s, %q", c, names, warnings)
		}
	}
	if _, err := config.Parse("home", []byte("[tools.search]\nservice = 'Exa'"), func(string) string { return "" }); err == nil || !strings.Contains(err.Error(), "EXA_API_KEY") {
		t.Errorf("a service with no key: %v", err)
	}
}

func TestWhatIsBrokenCostsOnlyItsOwnTools(t *testing.T) {
	google := googletest.Start(t)
	cfg := settings(t, google.Config()+`
		[tools.custom]
		weather = {description = "d", url = "https://example.com/"}
		notify = {description = "d", url = "https://example.com/", method = "POST"}
		typo = {description = "d", url = "https://example.com/{{city}}"}
		finish = {description = "d", command = ["true"]}`, nil)
	if err := cfg.Home.WriteFile("mcp.json", []byte(`{"mcpServers":{"dead":{"command":"no-such-program"}}}`)); err != nil {
		t.Fatal(err)
	}
	names, warnings := open(t, cfg)
	if names != "notify! weather web_fetch" || len(warnings) != 4 {
		t.Fatalf("%s, %q", names, warnings)
	}
	for i, want := range []string{"errand tools login google", "config.toml:10: tools.custom.finish", "config.toml:9: tools.custom.typo.url", "MCP server dead"} {
		if !strings.Contains(warnings[i], want) {
			t.Errorf("got %q, want %q", warnings[i], want)
		}
	}
	google.SignIn(t, string(cfg.Home))
	if names, _ := open(t, cfg); !strings.HasPrefix(names, "sheets_read sheets_append! sheets_update! sheets_create! calendar_list calendar_free calendar_create! calendar_update! calendar_delete! ") {
		t.Errorf("names = %s", names)
	}
}

// This needs all-MiniLM-L6-v2 under the name all-minilm, as scripts/local-model serves it.
func TestRealEmbeddingsFindOtherWords(t *testing.T) {
	address := os.Getenv("TEST_EMBEDDINGS_URL")
	if address == "" {
		t.Skip("set TEST_EMBEDDINGS_URL to a server with all-minilm, like http://127.0.0.1:11434/v1")
	}
	cases := [][2]string{
		{"May I bring my dog?", "Pets are welcome in all ground-floor rooms for a small fee."},
		{"Where do I leave the car?", "Parking is available in an underground garage on Mill Street."},
		{"How can I get online?", "Wireless internet covers every floor; a password is on your key card."},
		{"Can I have my money back?", "Bookings cancelled two days ahead are refunded in full."},
		{"Is there somewhere to work out?", "Our gym has treadmills and weights, and opens at six."},
		{"When do I eat in the morning?", "Breakfast runs from seven until ten."},
		{"What if I fall ill?", "Reception will call a doctor at any hour."},
		{"Who washes my shirts?", "Laundry handed over by noon comes clean next day."},
	}
	parts := []passage.Part{{Text: strings.Repeat("图书馆每天早上八点开门。", 90)}, {Text: strings.Repeat("a1-b2/c3 ", 120)}} // more tokens than the model takes
	for _, c := range cases {
		parts = append(parts, passage.Part{Text: c[1]})
	}
	cfg := settings(t, fmt.Sprintf("[providers.real]\nbase_url = %q\n[reading]\nembedding_model = 'real/all-minilm'", address), nil)
	hits := func(finder passage.Finder) (n int) {
		for _, c := range cases {
			if slices.ContainsFunc(finder.Best(t.Context(), passage.Split(parts...), c[0], 2), func(p passage.Passage) bool { return p.Text == c[1] }) {
				n++
			}
		}
		return n
	}
	words, fused := hits(passage.Finder{}), hits(Finder(cfg, func(line string) { t.Error(line) }))
	t.Logf("in the best two, of %d: %d by words, %d fused", len(cases), words, fused)
	if fused < len(cases)-1 || fused <= words {
		t.Fail()
	}
}
