//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestABatchGoesOnAfterANavigationWithoutItsRefs(t *testing.T) {
	m := newMachine(t)
	client, _ := m.overStdio()
	call := func(name string, pairs ...string) map[string]any {
		arguments := map[string]any{}
		for i := 0; i < len(pairs); i += 2 {
			arguments[pairs[i]] = pairs[i+1]
		}
		return map[string]any{"name": "browser_" + name, "arguments": arguments}
	}
	shown := client.call("batch", "calls", []any{call("navigate", "url", m.site), call("type", "target", "Name", "text", "Ada"), call("click", "target", "Save")})
	m.want(shown, "### 3. browser_click", "Saved Ada")

	save := regexp.MustCompile(`\[(e\d+)\] button "Save"`).FindStringSubmatch(shown)[1]
	shown = client.call("batch", "calls", []any{call("navigate", "url", m.site+"/other"), call("click", "target", save), call("click", "target", "Save")})
	m.want(shown, "not run, because browser_navigate before it changed the situation", "not run, because browser_click before it failed")
	shown = client.call("batch", "calls", []any{call("click", "target", "Save"), call("click", "target", "Save"), call("click", "target", "Report")})
	m.want(shown, "not run, because browser_click before it did nothing")
	m.want(client.call("batch", "calls", []any{call("click", "target", "Save"), call("batch")}), "nothing was run")
}

func TestOnlyALargeModelGetsTheLongerList(t *testing.T) {
	for window, capable := range map[int]bool{32_000: false, 200_000: true} {
		m := newMachine(t)
		model := m.useModel(`finish {"status": "failed", "answer": "", "evidence": []}`)
		settings := fmt.Sprintf("[models.%q]\nwindow = %d\n", strings.TrimPrefix(m.env[2], "ERRAND_MODEL="), window)
		check(t, os.WriteFile(filepath.Join(m.home, "config.toml"), []byte(settings), 0o600))
		m.run(1, "run", "look")
		request := model.Requests()[0]
		offered := request.System + fmt.Sprintf("%s", request.Tools)
		for _, part := range []string{"browser_drag", "browser_tables", "doubleClick", `"middle"`, "in one reply", "near="} {
			if strings.Contains(offered, part) != capable {
				t.Errorf("with a window of %d, offering %s is not %v", window, part, capable)
			}
		}
	}
}
