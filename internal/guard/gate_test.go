package guard

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func request(line string) *Request {
	words := append(strings.SplitN(line, " ", 3), "")
	return &Request{Method: words[0], URL: "https://" + words[1], Body: []byte(words[2]), Headers: map[string]string{"content-type": "application/x-www-form-urlencoded"}}
}

func TestRules(t *testing.T) {
	gate := guarding(Spec{Mode: ReadOnly, Reads: []string{
		"a.test/login", "https://a.test/doku.php?do=login&u", "*.b.test/*/search/**", "GraphQL a.test/api", "websocket a.test/live",
	}}, Options{})
	for line, passes := range map[string]bool{
		"POST a.test/login u=1": true, "POST a.test/login/?next=1": true, "PUT a.test/login": false, "POST a.test/login/x": false, "POST a.test.evil.test/login": false,
		"POST a.test/login _method=delete": false, "POST a.test/doku.php u=&do=login": true, "POST a.test/doku.php?do=login u=a": true, "POST a.test/doku.php do=login": false,
		"POST a.test/doku.php?do=login u=a&do=save": false, "POST a.test/doku.php?do=login u=a&do[save]=1": false, `POST a.test/doku.php {"do":"login","u":1}`: true,
		"POST x.b.test/v1/search": true, "POST x.b.test/v1/search/a/b": true, "POST b.test/v1/search": false, "POST x.b.test/v1/search/..%2f..%2fdelete": false,
		`POST a.test/api [{"query":"{a}"},{"query":"{b}"}]`: true, `POST a.test/api [{"query":"{a}"},{"query":"mutation{b}"}]`: false, `POST a.test/api []`: false,
		`POST a.test/api {"query":"{a}","query":"mutation{b}"}`: false, `POST a.test/api?query=mutation{b} {"query":"{a}"}`: false, `POST a.test/api {"id":"stored"}`: false,
		`WEBSOCKET a.test/api {"type":"connection_init"}`: true, `WEBSOCKET a.test/api {"type":"subscribe","payload":{"query":"subscription{a}"}}`: true,
		`WEBSOCKET a.test/api {"type":"subscribe","payload":{"query":"mutation{a}"}}`: false, "WEBSOCKET a.test/live x": true, "WEBSOCKET a.test/login x": false, "POST a.test/live": false,
	} {
		if err := gate.Write(t.Context(), request(line)); (err == nil) != passes {
			t.Errorf("%s: %v", line, err)
		}
	}
	for document, passes := range map[string]bool{
		`query Q($a: In = {b: 1}) @live { mutation(text: "} mutation {") } fragment F on T { a }`: true, "# mutation\n{ a }": true, `{ a(b: """ \""" } mutation { """) }`: true,
		`query A { a } mutation B { b }`: false, "{ a } # x\rmutation { b }": false, `{ a(b: "\\") },mutation{b}`: false, `{ a(b: "`: false, ``: false, `{ a }}`: false, "\uFEFFmutation{a}": false,
	} {
		body, _ := json.Marshal(map[string]string{"query": document})
		if err := gate.Write(t.Context(), request("POST a.test/api "+string(body))); (err == nil) != passes {
			t.Errorf("%s: %v", document, err)
		}
	}
	for _, bad := range []string{"", "a.test", "/login", "DELETE a.test/x", "a.test/[", "a b c"} {
		if _, err := ParseReadRules([]string{bad}); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}

func TestShown(t *testing.T) {
	r := request(`POST a.test/x?k=hush {"order":{"items":[{"n":1.50}],"note":"a\nb hush"},"Password":"p","none":[]}`)
	r.Mask = strings.NewReplacer("hush", "*").Replace
	want := "POST https://a.test/x?k=*\n  order.items.0.n = \"1.50\"\n  order.note = \"a\\nb *\"\n  Password = \"•••\"\n  none = \"[]\""
	if got := r.Show().String(); got != want {
		t.Error(got)
	}
}

type answers []Answer

func (a *answers) Approve(context.Context, Question) (next Answer, _ error) {
	next, *a = (*a)[0], (*a)[1:]
	return next, nil
}

func TestConfirmAndJournal(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "writes.jsonl")
	gate := guarding(Spec{Mode: Confirm, Deny: []string{"denied.test"}}, Options{Journal: &JournalFile{Path: path}, Approver: &answers{No, Once, ThisRun, No}})
	for i, step := range []struct{ line, want string }{
		{"POST a.test/x", "declined"}, {"POST a.test/x n=1", ""}, {"POST a.test/x n=2", ""}, {"POST a.test/x n=3", ""}, {"DELETE a.test/x", "declined"}, {"POST denied.test/x", "deny list"},
	} {
		if err := gate.Write(t.Context(), request(step.line)); (err == nil) != (step.want == "") || err != nil && !strings.Contains(err.Error(), step.want) {
			t.Errorf("step %d: %v", i, err)
		}
	}
	data, _ := os.ReadFile(path)
	_ = os.WriteFile(path, append(data, `{"version":1,"cut`...), 0o600)
	if entries, err := ReadJournal(path); err != nil || len(entries) != 3 || entries[2].Fields[0].Value != "3" || entries[0].Basis != Approved {
		t.Error(entries, err)
	}
	if err := guarding(Spec{}, Options{Journal: &JournalFile{Path: filepath.Join(path, "below")}}).Write(t.Context(), request("POST a.test/x")); NeedsPerson(err) == "" {
		t.Error("a write left without its entry")
	}
	_ = os.WriteFile(path, []byte("{\"version\":2}\n"), 0o600)
	if _, err := ReadJournal(path); err == nil {
		t.Error("a newer journal was read")
	}
}

func TestApprovingEveryActionApprovesNoWrite(t *testing.T) {
	who := &answers{Everything, No}
	g := guarding(Spec{Mode: Confirm}, Options{Approver: who})
	if err := g.Act(t.Context(), "https://a.test", "click"); err != nil {
		t.Fatal(err)
	}
	if err := g.Write(t.Context(), request("POST a.test/x")); err == nil || len(*who) > 0 {
		t.Errorf("the write was not asked about: %v", err)
	}
}

func TestARehearsedWriteLeavesOnlyAsItWasApproved(t *testing.T) {
	dry := guarding(Spec{Mode: DryRun}, Options{})
	stopped, _ := errors.AsType[*Stopped](dry.Write(t.Context(), request("POST a.test/order n=1&csrf=a")))
	if stopped == nil || !stopped.EndsDryRun || len(dry.Unsent()) != 1 || dry.Wrote() {
		t.Fatalf("%v, %v", stopped, dry.Unsent())
	}
	spec := Spec{Mode: DryRun, Rehearsed: dry.Unsent()[0].Fingerprint, Unattended: true, Allow: []string{"a.test"}}
	g := guarding(spec, Options{Approver: &answers{No}})
	for _, step := range []struct{ line, want string }{
		{"POST b.test/order n=1", "not an allowed target"}, {"POST a.test/order n=2", "dry run ends"},
		{"POST a.test/order n=1&csrf=b", ""}, {"POST a.test/order n=1&csrf=c", "declined"},
	} {
		if err := g.Write(t.Context(), request(step.line)); (err == nil) != (step.want == "") || err != nil && !strings.Contains(err.Error(), step.want) {
			t.Errorf("%s: %v", step.line, err)
		}
	}
}

type reviewer func(*Request) error

func (r reviewer) Review(_ context.Context, write *Request) error { return r(write) }

func TestAReviewOnlyTakesPermissionAway(t *testing.T) {
	approves := reviewer(func(*Request) error { return nil })
	for _, mode := range []Mode{ReadOnly, DryRun, Confirm} {
		if guarding(Spec{Mode: mode}, Options{Reviewer: approves}).Write(t.Context(), request("POST a.test/x")) == nil {
			t.Errorf("a review let a write out under %s", mode)
		}
	}
	objects := reviewer(func(*Request) error { return &Objection{"it is the wrong row"} })
	g := guarding(Spec{Yes: true}, Options{Reviewer: objects, Approver: &answers{ThisRun, No}})
	if err := g.Write(t.Context(), request("POST a.test/x")); err != nil {
		t.Errorf("the person's overruling: %v", err)
	}
	if g.Write(t.Context(), request("POST a.test/x")) == nil {
		t.Error("an earlier answer covered a new objection")
	}
}

func TestNothingLeavesAfterTheEnd(t *testing.T) {
	asked := make(chan struct{})
	g := guarding(Spec{Mode: Confirm}, Options{Approver: ApproverFunc(func(ctx context.Context, _ Question) (Answer, error) {
		close(asked)
		<-ctx.Done()
		return Once, nil
	})})
	held := make(chan error)
	go func() { held <- g.Write(t.Context(), request("POST a.test/x")) }()
	<-asked
	g.End()
	if <-held == nil || g.Write(t.Context(), request("POST a.test/y")) == nil {
		t.Error("a write left")
	}
}

func TestALinkWithATokenIsAWrite(t *testing.T) {
	g := guarding(Spec{Mode: ReadOnly}, Options{})
	for query, passes := range map[string]bool{"page=2": true, "_wpnonce=": true, "a=1&_WPnonce=x": false, "a=%zz&csrf_token=x": false, "a=1#csrf=x": true} {
		if err := g.Get(t.Context(), "https://a.test/?"+query, nil); (err == nil) != passes {
			t.Errorf("%s: %v", query, err)
		}
	}
}
