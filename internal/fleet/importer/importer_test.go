package importer

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/sheet"
)

var script = fleet.Spec{
	Type: fleet.Script, Targets: []string{"https://a.example/?x=1,2", "https://b.example/"}, Procedure: "close", Vars: map[string]string{"id": "007", "city": "Malmö"},
	MaxSeconds: 90, DryRun: true,
}

func TestATaskReadsAlikeInEveryFormOfFile(t *testing.T) {
	api, _ := json.Marshal(script)
	pretty, _ := json.MarshalIndent(script, "", " ")
	for name, text := range map[string]string{
		"CSV": "type,targets,procedure,var.id,var.city,max_seconds,dry_run_required\nscript,\"https://a.example/?x=1,2 https://b.example/\",close,007,Malmö,90,yes\n",
		"Excel": "Backlog for May;;\r\n\r\nTask Type;Target URL;Procedure;Variables;Max Seconds;Dry-run;Owner;\r\n" +
			"Script;\"https://a.example/?x=1,2\nhttps://b.example/\";close;\"id=007\ncity=Malm\xf6\";90,0;TRUE;Ada;\r\n;;;;\r\n",
		"JSON Lines": "\uFEFF" + string(api) + "\r\n\r\n", "array": "[" + string(api) + "]", "jq": string(pretty),
	} {
		entries, err := Read(strings.NewReader(text), sheet.Options{Ignore: []string{"owner"}}, func(string) {})
		if err != nil || len(entries) != 1 || !reflect.DeepEqual(entries[0].Spec, script) {
			t.Errorf("%s: %v %+v", name, err, entries)
		}
	}
}

func TestWhatMightBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"type,dry_rum\nact,yes": `no field "dry_rum"`, "url,target\na,b": "two columns", "type,max_seconds\nact,1.000": "digits only",
		"type,dry_run\nact,maybe": "yes or no", "type,key\nact,4.00638E+12": "spreadsheet", "type,target\nact,https://a.example/?x=1,2": "cell 3 has no column",
		"type,vars\nscript,a=1;b=2": "one variable or several", "type,target\nact,https://a.example/my page": "%20", "type,target\n": "no task", "": "neither",
		`{"dry_run":true,"dry_run_required":false}`: "given twice", `{"type":["act"]}`: "must be text", `{"type":"act"} {"type":"act"}`: "not JSON",
		`[{"type":"act"},`: "broken", `[{"type":"act"}`: "JSON is", `[{"type":"act"}][{"type":"act"}]`: "past its end", "PK\x03\x04": "damaged",
		"procedure,var.Order\nrefund,7\nrefund,": "var.order is empty",
	} {
		if entries, err := Read(strings.NewReader(text), sheet.Options{}, func(string) {}); !strings.Contains(fmt.Sprint(err, entries), want) {
			t.Errorf("%q: %v %+v, want %q", text, err, entries, want)
		}
	}
}

func TestATaskReadsAlikeInEveryFormOfIssue(t *testing.T) {
	api, _ := json.Marshal(script)
	for name, body := range map[string]string{
		"lines": "Please see to this.\r\nNote: it is urgent\r\n\r\ntype: script\r\ntarget: https://a.example/?x=1,2\r\ntarget: <https://b.example/>\r\nprocedure: `close`\r\n" +
			"var.id: 007\r\nvar.city: Malmö\r\nmax_seconds: 90\r\ndry_run_required: yes\r\n\r\n> type: act\r\n<!--\r\npriority: 1\r\n-->\r\nThanks!",
		"YAML": "```yaml\ntype: script\ntargets:\n  - https://a.example/?x=1,2\n  - https://b.example/\nprocedure: close\nvars:\n  id: \"007\"\n  city: Malmö\nmax_seconds: 90\ndry_run: true\n```",
		"list": "- **Type:** Script\n- **Targets**: https://a.example/?x=1,2, [https://b.example/](https://b.example/)\n- Procedure: close\n- Vars: id=007\n  city=Malmö\n- Max seconds: 90\n- Dry-run: Yes",
		"form": "### Task type\n\nscript\n\n### Target URL\n\nhttps://a.example/?x=1,2\nhttps://b.example/\n\n### Schema ID\n\n_No response_\n\n### Procedure\n\nclose\n\n" +
			"### Variables\n\n```text\nid=007\ncity=Malmö\n```\n\n### Max seconds\n\n90\n\n### Dry run required\n\n- [X] Show me first\n\n### Background\n\nAnything.",
		"JSON": "Do this:\n```json\n" + string(api) + "\n```\nThanks",
	} {
		if spec, err := FromIssue(body); err != nil || !reflect.DeepEqual(spec, script) {
			t.Errorf("%s: %v %+v", name, err, spec)
		}
	}
	for body, want := range map[string]string{
		"instruction: Close the tickets,\nbut not ours.\nNote: be quick\n\nThanks!": "Close the tickets,\nbut not ours.\nNote: be quick",
		"instruction: |\n  Fill in the form.\n  Type: Express\n  Priority: high":    "Fill in the form.\nType: Express\nPriority: high",
		"### Instruction\n\nFile a bug.\n\nPriority: 1\n":                           "File a bug.\n\nPriority: 1",
	} {
		if spec, err := FromIssue(body); err != nil || !reflect.DeepEqual(spec, fleet.Spec{Instruction: want}) {
			t.Errorf("%v %+v", err, spec)
		}
	}
}

func TestMalformedIssues(t *testing.T) {
	for body, want := range map[string]string{
		"": "names no task", "The site is down": "names no task", "type: act\ntype: audit": "given twice", "type: act\npriorty: 1": "did you mean priority",
		"type: act\n\nPlease do a dry run first.": "speaks of a dry run", "max_seconds: soon": "whole number", `{"typ": "act"}`: `no field "typ"`,
		"type: act\n### Dry run\n- [?] maybe": "yes or no",
	} {
		if _, err := FromIssue(body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", body, err, want)
		}
	}
}

func TestImportingAgainAddsOnlyWhatIsNew(t *testing.T) {
	q := fleettest.Open(t, "[fleet]\nallow = ['a.example']", nil)
	const good = "type,instruction,target,key\nact,Do it,https://a.example/1,\nact,Do it,https://a.example/2,k\n"
	for _, step := range []struct{ more, batch, want string }{
		{"acct,Do it,https://a.example/3,\nact,Do it,https://a.example/4,k\n", "", "1 2 refused refused"},
		{"act,Do it,https://a.example/3,\n", "", "known known 3"},
		{"", "june", "4 known"},
	} {
		entries, err := Read(strings.NewReader(good+step.more), sheet.Options{}, func(string) {})
		if err == nil {
			err = Queue(t.Context(), q, entries, Options{Name: "a.csv", Batch: step.batch})
		}
		var got []string
		for _, e := range entries {
			got = append(got, map[bool]string{false: fmt.Sprint(e.Task), true: map[bool]string{true: "known", false: "refused"}[e.Known]}[e.Known || e.Refused != ""])
		}
		if err != nil || strings.Join(got, " ") != step.want {
			t.Errorf("%v %v, want %s", err, got, step.want)
		}
	}
}
