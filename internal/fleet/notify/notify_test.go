package notify

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/store/storetest"
)

const audit = "type: audit\ntemplate: basics\ntarget: https://a.example/"

// office is two daemons on one database, under a clock that the test moves.
type office struct {
	*github
	t       *testing.T
	q       *fleet.Queue
	daemons []*Notifier
	now     time.Time
}

func openOffice(t *testing.T, env map[string]string, send string) *office {
	o := &office{github: serveGitHub(t), t: t, now: time.Now()}
	o.q = fleettest.Open(t, fmt.Sprintf("[backlogs.jobs]\nurl = %q\nrepo = 'acme/jobs'\n[notify.team]\nservice = 'slack'\nurl = '%[1]s/slack'\nsend = [%s]\n[reports]\ntime_zone = 'UTC'", o.URL, send), env, Schemas...)
	for range 2 {
		w, err := newNotifier(t.Context(), o.q, func(line string) { t.Log(line) })
		o.must(err)
		w.box.Now = func() time.Time { return o.now }
		o.daemons = append(o.daemons, w)
	}
	return o
}

func (o *office) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

// pass lets some minutes go by, in each of which both daemons do their round.
func (o *office) pass(minutes int) {
	for range minutes {
		o.now = o.now.Add(time.Minute)
		for _, w := range o.daemons {
			_ = w.poll(o.t.Context(), w.audiences[0]) // a failure shows in what is said
			for _, a := range w.audiences {
				o.must(w.tell(o.t.Context(), a))
			}
		}
	}
}

func (o *office) expect(issue int, parts ...string) {
	o.t.Helper()
	o.mu.Lock()
	defer o.mu.Unlock()
	got := o.comments[issue]
	if issue == 0 {
		got = o.chat
	}
	for i, part := range parts {
		if len(got) != len(parts) || !strings.Contains(got[i], part) || strings.Contains(got[i], token) {
			o.t.Fatalf("%d has %.600q, want %q", issue, got, parts)
		}
	}
	if len(got) != len(parts) {
		o.t.Fatalf("%d has %.600q", issue, got)
	}
}

func (o *office) tasks() int {
	tasks, err := o.q.List(o.t.Context(), fleet.Filter{})
	o.must(err)
	return len(tasks)
}

func TestIssuesBecomeTasksOnceAndGetTheirResults(t *testing.T) {
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			env := map[string]string{"GITHUB_TOKEN": token}
			if database == "postgres" {
				env["ERRAND_DATABASE_URL"] = storetest.Postgres(t)
			}
			o := openOffice(t, env, "'results'")
			malformed := o.file(strings.Replace(audit, "audit", "adit", 1), "OWNER")
			taken := o.file(audit+"\nkey: k", "MEMBER")
			o.file(nil, "OWNER")
			o.file(audit, "NONE")
			o.file(audit, "OWNER")["pull_request"] = map[string]any{}
			o.file(audit+"\nkey: k", "OWNER")
			o.file(audit, "OWNER")["labels"] = nil
			o.pass(6)
			o.expect(1, `"adit" is not a type`)
			o.expect(2)
			o.expect(3, "names no task")
			o.expect(4, "ada may not give it tasks")
			o.expect(5)
			o.expect(6, "is that of task 1")
			if o.tasks() != 1 || o.notModified == 0 {
				t.Fatalf("%d tasks, %d pages unchanged", o.tasks(), o.notModified)
			}

			o.with(func() { malformed["body"], taken["body"], o.loseReply = audit, audit+"\nkey: other", true })
			result, _ := json.Marshal(map[string]string{"answer": "Ask @octocat for " + token + strings.Repeat(" and so on", 10_000)})
			o.must(o.q.Finish(t.Context(), fleettest.Begin(t, o.q, 1), fleet.Outcome{Ending: fleet.Done, Result: result}))
			o.pass(4)
			o.expect(2, "**Task 1 succeeded**\n\n```\naudit https://a.example/\n\nAsk @\u200boctocat for [redacted] and so on")
			o.expect(0, "*Task 1 succeeded*")
			if o.tasks() != 2 {
				t.Fatalf("%d tasks", o.tasks())
			}

			o.with(func() { o.limited = true })
			o.must(o.q.Finish(t.Context(), fleettest.Begin(t, o.q, 2), fleet.Outcome{Ending: fleet.Permanent, Reason: "the site is down"}))
			o.pass(1)
			o.with(func() { o.limited = false })
			o.file(audit, "OWNER")
			o.pass(9)
			o.expect(1, "is not a type")
			before := o.tasks()
			o.pass(1)
			if o.expect(1, "is not a type", "the site is down"); before != 2 || o.tasks() != 3 {
				t.Errorf("%d tasks within the rate limit's time, and %d after", before, o.tasks())
			}
		})
	}
}

func TestEachEscalationPingsOnceAndTheDayIsSummedUp(t *testing.T) {
	o := openOffice(t, map[string]string{"GITHUB_TOKEN": "a-wrong-token"}, "'escalations', 'summary'")
	o.q.Config.Reports.SummaryAt = o.now.UTC().Add(time.Hour).Format("15:04")
	probe := func(findings ...fleet.Finding) {
		for _, finding := range findings {
			_, err := o.q.RecordProbes(t.Context(), []fleet.Probe{{Slot: "w/1", Pool: "default", Login: "shop", Site: "a.example", Finding: finding}})
			o.must(err)
		}
	}
	probe(fleet.SignedIn, fleet.SignedOut, fleet.SignedIn)
	o.pass(2)
	o.expect(0)
	probe(fleet.SignedOut, fleet.SignedOut, fleet.SignedOut, fleet.SignedIn)
	o.pass(8)
	o.expect(0, "w/1 has lost its login", "401 Bad credentials; check its repo, and that GITHUB_TOKEN")
	o.now = o.now.Add(time.Hour)
	o.pass(3)
	o.expect(0, "A login is red", "system error", "no target was missed")
	if summary := strings.Join(strings.Fields(o.chat[2]), " "); !strings.Contains(summary, "in a day 2 at most 3 red logins 1 system errors 1 unacknowledged 0 re-logins 1") {
		t.Error(o.chat[2])
	}
}

func TestAPrivateMemberIsKnownByPermission(t *testing.T) {
	o := openOffice(t, map[string]string{"GITHUB_TOKEN": token}, "'results'")
	for _, login := range []string{"stranger", "helper[bot]", "member"} {
		o.file(audit, "CONTRIBUTOR")["user"] = map[string]any{"login": login}
	}
	o.with(func() { o.permissions = map[string]string{"member": ""} })
	o.pass(3)
	o.expect(1, "stranger may not")
	o.expect(2, "may not")
	o.expect(3) // an outage is no refusal
	o.with(func() { o.permissions["member"] = "write" })
	o.pass(3)
	if o.expect(3); o.tasks() != 1 {
		t.Errorf("%d tasks", o.tasks())
	}
}
