package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/gateway/ledger"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/tool/mcpclient"
	"github.com/errand/errand/internal/tool/signin"
	"github.com/errand/errand/internal/trace"
)

// sampleHome holds each stored format as version 1 wrote it. Its files never change: a new version gets a home beside it.
// The samples of the fleet's database, a replay's rows, a benchmark's result and the extension's files are in their own packages.
const (
	sampleHome  = "testdata/home-1"
	sampleTrace = "runs/20261225-095716-75272a/"
)

// format is a file of the sample home, and how errand reads it.
type format struct {
	file string
	// want is what reading must give, if that is not the file's own content. That of a database is in FILE.json.
	want string
	// unversioned marks a format that other programs define, and that has no version to refuse.
	unversioned bool
	read        func(t *testing.T, home config.Home, path string) (any, error)
}

var formats = []format{
	{file: "config.toml", want: `["smart", 30, "2m0s", ["bank.corp.example"], "read-only", "shop", 500000]`, read: readSettings},
	{file: "approvals.json", want: `["shop.example.com", "tool:sheets_append"]`,
		read: func(_ *testing.T, home config.Home, _ string) (any, error) { return home.Approvals() }},
	{file: "prompts.json", want: `[{name: weekly-report, text: "Sum up this week's orders.\nUse a table."}]`,
		read: func(_ *testing.T, home config.Home, _ string) (any, error) { return home.Prompts() }},
	{file: "profiles/shop/errand.login", read: func(_ *testing.T, home config.Home, _ string) (any, error) { return home.Login("shop") }},
	{file: "secrets.json", read: func(_ *testing.T, home config.Home, _ string) (any, error) {
		secrets, err := secret.Store{Home: home}.List()
		return map[string]any{"version": 1, "secrets": secrets}, err
	}},
	{file: "mcp/token.json", read: func(t *testing.T, _ config.Home, _ string) (any, error) {
		token, err := printed(t, "mcp token")
		return map[string]any{"version": 1, "token": token}, err
	}},
	{file: "sign-ins/google.json", read: func(_ *testing.T, home config.Home, _ string) (any, error) {
		return signin.Account{Home: home, Name: "google", Resource: "http://127.0.0.1:43847"}.Load()
	}},
	{file: "procedures/new-issue.yaml", read: func(t *testing.T, _ config.Home, _ string) (any, error) {
		return printed(t, "procedure show new-issue")
	}},
	{file: "procedures/revisions/new-issue/1.yaml", read: func(t *testing.T, _ config.Home, _ string) (any, error) {
		return printed(t, "procedure show new-issue@1")
	}},
	{file: sampleTrace + "run.json", read: func(_ *testing.T, _ config.Home, path string) (any, error) {
		info, _ := trace.Describe(filepath.Dir(path))
		if info.Status == "unreadable" {
			return nil, errors.New("unreadable, perhaps from a newer errand")
		}
		return info, nil
	}},
	{file: sampleTrace + "llm_calls.jsonl", read: func(_ *testing.T, _ config.Home, path string) (any, error) { return trace.Read(path, true) }},
	{file: sampleTrace + "writes.jsonl", read: func(_ *testing.T, _ config.Home, path string) (any, error) { return guard.ReadJournal(path) }},
	{file: "chats/chats.db", read: func(t *testing.T, _ config.Home, _ string) (any, error) { return printed(t, "chat export last --json") }},
	{file: "gateway.db", read: readGateway},
	{file: "mcp.json", unversioned: true, read: readMCPServers,
		want: `[{Command: notes-server, Args: [--dir, a//b], Env: {PORT: "3000"}, ReadOnlyTools: [search]}, {URL: "https://tickets.example/mcp", Headers: {X-Team: support}}]`},
	{file: "registry/audits/basics.yaml", want: sampleRegistry, read: readRegistry},
	{file: "registry/canaries/gitea.yaml", want: sampleRegistry, read: readRegistry},
}

const sampleRegistry = `[{kind: schemas, name: products}, {kind: audits, name: basics}, {kind: procedures, name: headline}, {kind: canaries, name: gitea}]`

func readRegistry(t *testing.T, _ config.Home, _ string) (any, error) {
	return printed(t, "fleet registry --json")
}

func readMCPServers(_ *testing.T, _ config.Home, _ string) (any, error) {
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return nil, err
	}
	entries, faults := mcpclient.Entries(cfg)
	return entries, errors.Join(faults...)
}

func readSettings(_ *testing.T, _ config.Home, _ string) (any, error) {
	cfg, err := config.Load(os.Getenv) // which refuses a key that it does not know
	if err != nil {
		return nil, err
	}
	return []any{cfg.Model, cfg.Agent.MaxSteps, cfg.Agent.ToolTimeout.String(), cfg.Policy.Deny, cfg.Writes.Mode, cfg.Browser.Profile, cfg.Gateway.Plans["free"].Tokens}, nil
}

func readGateway(t *testing.T, _ config.Home, path string) (any, error) {
	keys, err := printed(t, "gateway keys list --json")
	if err != nil {
		return nil, err
	}
	book, err := ledger.Open(t.Context(), path)
	check(t, err)
	defer book.Close()
	if _, err := book.Authenticate("errand-a6kbef6n-RNETUH7VR3JLCRW7YA6DD6KJXJ"); err != nil {
		t.Errorf("a key that was handed out no longer works: %v", err)
	}
	usage, err := printed(t, "gateway usage --json --since 2026-12-01 --until 2026-12-31")
	return []any{keys, usage}, err
}

// printed gives a command's output as data. YAML reads JSON and a bare word too.
func printed(t *testing.T, line string) (value any, err error) {
	var stdout, stderr bytes.Buffer
	if cli.Run(t.Context(), strings.Fields(line), cli.Stdio{Out: &stdout, Err: &stderr}) != 0 {
		return nil, errors.New(stderr.String())
	}
	return value, yaml.Unmarshal(stdout.Bytes(), &value)
}

func eachFormat(t *testing.T, test func(t *testing.T, f format, home config.Home, path string)) {
	for _, f := range formats {
		t.Run(filepath.Base(f.file), func(t *testing.T) {
			home := config.Home(t.TempDir())
			check(t, os.CopyFS(string(home), os.DirFS(sampleHome)))
			for name, value := range map[string]string{"ERRAND_HOME": string(home), "ERRAND_TOKEN": "", "ERRAND_MODEL": "", "ERRAND_GATEWAY_DATABASE": ""} {
				t.Setenv(name, value)
			}
			test(t, f, home, home.Path(f.file))
		})
	}
}

func TestStoredFormatsOpenWhole(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format, home config.Home, path string) {
		stored := f.want
		switch extension := filepath.Ext(path); {
		case stored != "":
		case extension == ".db":
			stored = contentOf(t, path+".json")
		case extension == ".jsonl":
			stored = "[" + strings.ReplaceAll(strings.TrimSpace(contentOf(t, path)), "\n", ",") + "]"
		default:
			stored = contentOf(t, path)
		}
		var want any
		check(t, yaml.Unmarshal([]byte(stored), &want))
		got, err := f.read(t, home, path)
		check(t, err)
		if lost := missing(plain(t, got), plain(t, want)); lost != "" {
			t.Errorf("lost or changed: %.300s", lost)
		}
	})
}

func TestNewerFormatsAreRefusedUntouched(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format, home config.Home, path string) {
		if f.unversioned {
			return
		}
		if owner, isDatabase := map[string]string{"chats/chats.db": "chat", "gateway.db": "gateway"}[f.file]; isDatabase {
			db, err := sql.Open("sqlite", path)
			check(t, err)
			_, err = db.Exec("INSERT INTO " + owner + "_schema_version (version_id, is_applied) VALUES (999, 1)")
			check(t, errors.Join(err, db.Close()))
		} else {
			check(t, os.WriteFile(path, []byte(regexp.MustCompile(`(version"? ?[:=] ?)1`).ReplaceAllString(contentOf(t, path), "${1}999")), 0o600))
		}
		before := contentOf(t, path)
		if _, err := f.read(t, home, path); err == nil || !regexp.MustCompile("newer errand|upgrade errand").MatchString(err.Error()) {
			t.Errorf("got %v, want a refusal that speaks of a newer errand", err)
		}
		if contentOf(t, path) != before {
			t.Error("the file was changed")
		}
	})
}

func contentOf(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func plain(t *testing.T, value any) (decoded any) {
	data, err := json.Marshal(value)
	check(t, errors.Join(err, json.Unmarshal(data, &decoded)))
	return decoded
}

// missing names the first part of want that got lacks. Keys that later versions add are no fault.
func missing(got, want any) string {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, value := range want {
			if lost := missing(fields[key], value); lost != "" {
				return "." + key + lost
			}
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			return fmt.Sprintf(": %d items, want %d", len(items), len(want))
		}
		for i, value := range want {
			if lost := missing(items[i], value); lost != "" {
				return fmt.Sprintf("[%d]%s", i, lost)
			}
		}
	default:
		if !reflect.DeepEqual(got, want) {
			return fmt.Sprintf(": %v, want %v", got, want)
		}
	}
	return ""
}
