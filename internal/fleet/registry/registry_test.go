package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func loadWith(t *testing.T, name, text string) (*Registry, error) {
	dir := t.TempDir()
	if err := Init(dir); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func TestTheExamplesLoadAlsoAsNotepadSavesThem(t *testing.T) {
	canary, _ := examples.ReadFile("examples/canaries/gitea.yaml.example")
	r, err := loadWith(t, "canaries/Gitea.YML", "\uFEFF"+strings.ReplaceAll(string(canary), "\n", "\r\n"))
	if err != nil || len(r.Entries) != 4 || r.Canaries["gitea"].Shows != "maintainer" || len(r.LoginsOf("git.example.com")) != 1 {
		t.Errorf("%+v: %v", r, err)
	}
}

func TestABrokenFileIsNamedWithItsFault(t *testing.T) {
	const page = "version: 1\npages:\n  - url: /\n    checks:\n      - "
	for _, c := range [][3]string{
		{"schemas/a.json", `{"type": 3}`, "a.json: "},
		{"schemas/products.yaml", `{}`, "has the same name"},
		{"schemas/a b.json", `{}`, "name the file"},
		{"procedures/a.yaml", "version: 1\nsteps:\n  - fly: away", "a.yaml:3"},
		{"canaries/a.yaml", "version: 2\nfuture: 1", "upgrade errand"},
		{"canaries/a.yaml", "", "must begin with version"},
		{"canaries/a.yaml", "version: 1\nurl: a.test\nshows: x", "must be web addresses"},
		{"canaries/a.yaml", "version: 1\nurl: https://a.test\nshow: x", "line 3: there is no key show"},
		{"audits/a.yaml", "version: 1", "from 1 to 100 pages"},
		{"audits/a.yaml", page + "{text: a, element: b, finding: c}", "page 1: a check has one of"},
		{"audits/a.yaml", page + "{text: a}", "needs a finding"},
		{"audits/a.yaml", page + "{text: '{{who}}', finding: c}", "{{who}} is not among the variables"},
		{"audits/a.yaml", page + "{text: a, finding: c, severity: grave}", `"grave" is none of`},
		{"audits/a.yaml", strings.Repeat("#", maxBytes+1), "limit of 1 MB"},
	} {
		if _, err := loadWith(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) || !strings.Contains(err.Error(), filepath.Base(c[0])) {
			t.Errorf("%s: want %q, got %v", c[0], c[2], err)
		}
	}
}

func TestAValueStaysTextInAnAudit(t *testing.T) {
	a, err := ParseAudit([]byte("version: 1\nvariables:\n  Who:\npages:\n  - url: /people/{{Who}}\n    checks: [{text: 'Hi {{Who}}', finding: x}]"))
	if err != nil {
		t.Fatal(err)
	}
	pages, err := a.Fill("https://a.test/start", map[string]string{"who": "../*?"})
	if err != nil || pages[0].URL != "https://a.test/people/..%2F%2A%3F" || pages[0].Checks[0].Text != "Hi ../**?" {
		t.Errorf("%+v: %v", pages, err)
	}
	if _, err := a.Fill("https://a.test/", nil); err == nil {
		t.Error("a variable with no default needs no value")
	}
}
