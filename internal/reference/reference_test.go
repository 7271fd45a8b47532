package reference

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/cli/verb"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/fleet/watch"
	"github.com/errand/errand/internal/mcpserver"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/files"
	"github.com/errand/errand/internal/tool/google"
	"github.com/errand/errand/internal/tool/google/googletest"
	"github.com/errand/errand/internal/tool/plan"
	"github.com/errand/errand/internal/tool/question"
	"github.com/errand/errand/internal/tool/rows"
	"github.com/errand/errand/internal/tool/web"
)

var update = flag.Bool("update", false, "write the pages under docs/reference again")

func TestTheReferenceIsCurrent(t *testing.T) {
	settings, err := Settings("../config", "../access")
	check(t, err)
	tools, err := Tools(toolGroups(t)...)
	check(t, err)
	commands := Commands(cli.Commands(), map[string]string{"errand browser": verb.Help("")})

	for name, want := range map[string]string{"commands.md": commands, "settings.md": settings, "tools.md": tools} {
		path := filepath.Join("../../docs/reference", name)
		if *update {
			check(t, os.WriteFile(path, []byte(want), 0o644))
		}
		got, err := os.ReadFile(path)
		check(t, err)
		if strings.ReplaceAll(string(got), "\r\n", "\n") != want {
			t.Errorf("docs/reference/%s is stale: run `make reference`", name)
		}
	}
}

func TestASettingWithoutADescriptionIsRefused(t *testing.T) {
	_, err := Settings("../config") // the comments of the proxy's settings are in another package
	if err == nil || !strings.Contains(err.Error(), "browser.proxy_server has no description") {
		t.Errorf("got %v", err)
	}
}

func toolGroups(t *testing.T) []ToolGroup {
	return []ToolGroup{
		BrowserTools(mcpserver.BatchSpec()),
		{
			Title:        "Web",
			Introduction: "`run`, `chat` and `ask` offer these. `web_search` needs a [search service](../research.md#set-up-web-search).",
			Tools:        Specs(new(web.Fetcher).Tool(), web.SearchTool(nil)),
		},
		{
			Title:        "Data, files and questions",
			Introduction: "[Collect data and files](../jobs.md) shows what these are for.",
			Tools:        Specs(new(rows.Collector).Tool(), files.Writer{}.Tool(), question.Tool(nil, nil), plan.Tool(nil)),
		},
		{
			Title: "Watches and procedures",
			Introduction: "A chat has these tools for [watches](../watches.md). Runs and chats also get a tool for each of a site's " +
				"[saved procedures](../reuse.md), named `procedure_NAME`, and `find_procedures` if there are many.",
			Tools: Specs(watch.WithTools(nil, engine.Request{}).Tools...),
		},
		{
			Title:        "Google Sheets and Calendar",
			Introduction: "These are offered once you have [signed in to Google](../tools.md#google-sheets-and-calendar).",
			Tools:        Specs(googleTools(t)...),
		},
	}
}

// googleTools signs in to a fake of Google, since the tools exist only for someone who is signed in.
func googleTools(t *testing.T) []tool.Tool {
	fake, home := googletest.Start(t), t.TempDir()
	fake.SignIn(t, home)
	cfg, err := config.Parse(config.Home(home), []byte(fake.Config()), func(string) string { return "" })
	check(t, err)
	tools, err := google.Tools(cfg)
	check(t, err)
	return tools
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
