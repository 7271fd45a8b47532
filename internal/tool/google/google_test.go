package google_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/google"
	"github.com/errand/errand/internal/tool/google/googletest"
	"github.com/errand/errand/internal/tool/signin"
)

type account struct {
	*googletest.Server
	t   *testing.T
	cfg *config.Config
}

func signedOut(t *testing.T) account {
	fake := googletest.Start(t)
	cfg, err := config.Parse(config.Home(t.TempDir()), []byte(fake.Config()), func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	return account{fake, t, cfg}
}

func signedIn(t *testing.T) account {
	a := signedOut(t)
	a.SignIn(t, string(a.cfg.Home))
	return a
}

func (a account) tools() (names []string, byName map[string]tool.Tool) {
	tools, err := google.Tools(a.cfg)
	if err != nil {
		a.t.Fatal(err)
	}
	byName = map[string]tool.Tool{}
	for _, t := range tools {
		names, byName[t.Spec().Name] = append(names, t.Spec().Name), t
	}
	return names, byName
}

// call runs a tool, and checks the fate of its write and a part of its text.
func (a account) call(name, args string, write tool.Write, want string) tool.Result {
	a.t.Helper()
	_, tools := a.tools()
	result := tools[name].Run(a.t.Context(), json.RawMessage(args))
	if result.Write != write || !strings.Contains(result.Text, want) {
		a.t.Errorf("%s %s\ngave %q (write %q)\nwant %q (write %q)", name, args, result.Text, result.Write, want, write)
	}
	return result
}

func TestSignInDecidesTheTools(t *testing.T) {
	a := signedOut(t)
	if _, err := google.Tools(a.cfg); !errors.As(err, new(*signin.Needed)) {
		t.Errorf("before signing in: %v", err)
	}
	if err := google.Login(t.Context(), a.cfg, true, googletest.Consent(t)); err != nil {
		t.Fatal(err)
	}
	if names, _ := a.tools(); fmt.Sprint(names) != "[sheets_read calendar_list calendar_free]" {
		t.Errorf("read-only: %v", names)
	}
	a.Untick("calendar.events")
	a.SignIn(t, string(a.cfg.Home))
	if names, _ := a.tools(); fmt.Sprint(names) != "[sheets_read sheets_append sheets_update sheets_create]" {
		t.Errorf("without the calendar: %v", names)
	}
	if info, err := os.Stat(a.cfg.Home.Path("sign-ins", "google.json")); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the grant's file: %v, %v", info, err)
	}
	a.cfg.Tools.Google.BaseURL = "http://127.0.0.1:1"
	if _, err := google.Tools(a.cfg); err == nil {
		t.Error("the token would go to another address")
	}
}

func TestSignInIgnoresAStrangersRedirectAndReportsARefusal(t *testing.T) {
	a := signedOut(t)
	err := google.Login(t.Context(), a.cfg, false, func(address string) {
		consent, _ := url.Parse(address)
		q := consent.Query()
		for _, query := range []string{"code=planted&state=other", "error=access_denied&state=" + q.Get("state")} {
			resp, err := http.Get(q.Get("redirect_uri") + "?" + query)
			if err != nil {
				t.Fatal(err)
			}
			resp.Body.Close()
		}
	})
	if err == nil || !strings.Contains(err.Error(), "access_denied") {
		t.Errorf("err = %v", err)
	}
}

func TestNewerGrantIsLeftAlone(t *testing.T) {
	a := signedOut(t)
	if err := a.cfg.Home.WriteFile("sign-ins/google.json", []byte(`{"version":2}`)); err != nil {
		t.Fatal(err)
	}
	if err := google.Login(t.Context(), a.cfg, false, googletest.Consent(t)); err == nil || !strings.Contains(err.Error(), "upgrade errand") {
		t.Errorf("err = %v", err)
	}
}

func TestTokensAreRefreshedUntilRevoked(t *testing.T) {
	a := signedIn(t)
	for range 2 { // a refresh brings no new refresh token, so the old one must be kept
		a.ExpireAccess()
		a.call("calendar_list", `{}`, tool.NoWrite, "0 events")
	}
	a.Revoke()
	if result := a.call("sheets_create", `{"title":"x"}`, tool.WriteFailed, "errand tools login google"); result.NeedsPerson == "" || result.Outcome != tool.Blocked {
		t.Errorf("result = %+v", result)
	}
}

func TestSheetsKeepTextAsText(t *testing.T) {
	a := signedIn(t)
	id := a.AddSheet("Notes", "Q1", "Bob's / list")
	address := "https://docs.google.com/spreadsheets/d/" + id + "/edit"
	a.cfg.Tools.Google.Sheets = map[string]string{"budget": address + "?gid=100#gid=100"}

	a.call("sheets_read", `{"sheet":"`+id+`"}`, tool.NoWrite, `has 0 rows; the tabs are ["Notes" "Q1" "Bob's / list"]`)
	result := a.call("sheets_append", `{"sheet":"`+address+`","rows":[["=1+1","007",4.5,true,12345678901234567890],["a\nb"]]}`, tool.WriteSent, "changed: appended 2 rows")
	if !strings.Contains(result.Seen[0].Text, "=1+1\t007\t4.5") {
		t.Errorf("seen = %+v", result.Seen)
	}
	a.call("sheets_update", `{"sheet":"`+id+`","range":"A1:C1","rows":[[null,"",5]]}`, tool.WriteSent, `1 ["=1+1","","5"]`)
	want := [][]any{{"=1+1", "", 5.0, true, "12345678901234567890"}, {"a\nb"}}
	if got := a.Rows(id, "Notes"); !reflect.DeepEqual(got, want) {
		t.Errorf("rows = %#v", got)
	}
	a.call("sheets_read", `{"sheet":"`+id+`","range":"Notes!A2:B9"}`, tool.NoWrite, "\n"+`2 ["a\nb"]`)

	a.call("sheets_append", `{"sheet":"Budget","rows":[["by name"]]}`, tool.WriteSent, "'Q1'!A1:A1")
	a.call("sheets_append", `{"sheet":"`+id+`","range":"Q1","rows":[["by tab"]]}`, tool.WriteSent, "'Q1'!A2:A2")
	a.call("sheets_append", `{"sheet":"`+id+`","range":"Bob's / list","rows":[["x"]]}`, tool.WriteSent, "'Bob''s / list'!A1")
	a.call("sheets_append", `{"sheet":"`+id+`","range":"Missing","rows":[["x"]]}`, tool.NoWrite, "the tabs are")
	a.call("sheets_append", `{"sheet":"`+id+`","rows":[[]]}`, tool.NoWrite, "0 cells")
	a.call("sheets_append", `{"sheet":"../../token","rows":[["x"]]}`, tool.NoWrite, "not a spreadsheet's URL")
	a.call("sheets_append", `{"sheet":"unknown","rows":[["x"]]}`, tool.WriteFailed, "HTTP 404")
	a.call("sheets_update", `{"sheet":"`+id+`","range":"A1:B1","rows":[[1,2,3]]}`, tool.WriteFailed, "HTTP 400")
	a.call("sheets_create", `{"title":"Trip","rows":[["=SUM(A:A)"]]}`, tool.WriteSent, `1 ["=SUM(A:A)"]`)
}

func TestLongSheetIsCutBetweenRows(t *testing.T) {
	a := signedIn(t)
	id := a.AddSheet()
	rows := strings.Repeat(`["`+strings.Repeat("x", 100)+`"],`, 500)
	a.call("sheets_append", `{"sheet":"`+id+`","rows":[`+rows+`["end"]]}`, tool.WriteSent, "appended 501 rows")
	a.call("sheets_read", `{"sheet":"`+id+`"}`, tool.NoWrite, "\"]\n[more: rows 95 to 501;")
}

func TestNoWriteIsDoneTwice(t *testing.T) {
	a := signedIn(t)
	id := a.AddSheet()
	args := `{"sheet":"` + id + `","rows":[["x"]]}`
	a.Inject(googletest.Fault{Method: "POST", Status: 429})
	a.call("sheets_append", args, tool.WriteSent, "appended 1 row")
	a.Inject(googletest.Fault{Method: "POST", Status: 503, CarriedOut: true})
	a.call("sheets_append", args, tool.WriteFailed, "may or may not have been made")
	if rows := a.Rows(id, "Sheet1"); len(rows) != 2 {
		t.Errorf("rows = %v", rows)
	}

	a.Inject(googletest.Fault{Method: "POST", Status: 403, Reason: "rateLimitExceeded"}, googletest.Fault{Method: "POST", Status: 503, CarriedOut: true})
	a.call("calendar_create", `{"title":"Once","start":"2027-03-01T09:00"}`, tool.WriteSent, `"Once"`)
	events := a.Events()
	if len(events) != 1 {
		t.Fatalf("events = %v", events)
	}
	a.Inject(googletest.Fault{Method: "DELETE", Status: 503, CarriedOut: true})
	a.call("calendar_delete", fmt.Sprintf(`{"id":%q,"title":"Once"}`, events[0]["id"]), tool.WriteSent, "deleted")
}

func TestEventsAcrossZonesAndDays(t *testing.T) {
	a := signedIn(t)
	a.call("calendar_create", `{"title":"Call","start":"2027-03-20T09:00","end":"2027-03-20T09:45","time_zone":"America/New_York","guests":["a@example.com"]}`, tool.WriteSent, "09:00-09:45")
	a.call("calendar_create", `{"title":"Fair","start":"2027-03-27","end":"2027-03-28"}`, tool.WriteSent, "Sat 2027-03-27 to Sun 2027-03-28 all day")
	events := a.Events()
	if got := fmt.Sprint(events[0]["start"], events[1]["end"]); got != "map[dateTime:2027-03-20T09:00:00-04:00 timeZone:America/New_York] map[date:2027-03-29]" {
		t.Errorf("stored %s", got)
	}
	// New York is on summer time by then, and Berlin is not.
	a.call("calendar_list", `{"from":"2027-03-20","to":"2027-03-20"}`, tool.NoWrite, `Sat 2027-03-20 14:00-14:45 "Call"`)

	call, fair := fmt.Sprintf(`{"id":%q,`, events[0]["id"]), fmt.Sprintf(`{"id":%q,`, events[1]["id"])
	a.call("calendar_update", call+`"start":"2027-03-22 10:00","guests":["b@example.com"]}`, tool.WriteSent, `10:00-10:45 "Call" id=`+events[0]["id"].(string)+` guests="a@example.com b@example.com"`)
	a.call("calendar_update", fair+`"start":"2027-04-03"}`, tool.WriteSent, "Sat 2027-04-03 to Sun 2027-04-04 all day")
	a.call("calendar_update", fair+`"start":"2027-04-03T08:00Z"}`, tool.WriteSent, "Sat 2027-04-03 10:00-11:00")
	if a.Mails() != 0 {
		t.Error("guests were mailed unasked")
	}
	a.call("calendar_delete", call+`"title":"Fair"}`, tool.NoWrite, `belongs to "Call"`)
	a.call("calendar_delete", call+`"title":"call","notify":true}`, tool.WriteSent, "changed: deleted")
	a.call("calendar_update", call+`"title":"Back"}`, tool.WriteFailed, "deleted earlier")
	if a.Mails() != 1 || len(a.Events()) != 1 {
		t.Errorf("%d mails, events %v", a.Mails(), a.Events())
	}

	for fields, want := range map[string]string{
		`"start":"2027-03-28T02:30"`:                          "skip 2027-03-28 02:30",
		`"start":"2027-10-31T02:30"`:                          "2027-10-31T02:30:00+02:00 or 2027-10-31T02:30:00+01:00",
		`"start":"01/02/2027"`:                                "is not a time",
		`"start":""`:                                          "start is empty",
		`"start":"2027-03-02","end":"2027-03-01"`:             "end comes before",
		`"start":"2027-03-02","end":"2027-03-02T10:00"`:       "both be dates",
		`"start":"2027-03-02T10:00","time_zone":"Moon/Tycho"`: "not a time zone",
	} {
		a.call("calendar_create", `{"title":"x",`+fields+`}`, tool.NoWrite, want)
	}
}

func TestFreeTime(t *testing.T) {
	a := signedIn(t)
	for _, e := range [][3]string{
		{"01T08:00", "01T09:30"}, {"01T10:00", "01T12:00"}, {"01T11:00", "01T11:30"}, {"01T12:10", "01T13:00"},
		{"01T14:00", "01T15:00", `,"transparency":"transparent"`},
		{"01T15:00", "01T16:00", `,"attendees":[{"email":"me@example.com","self":true,"responseStatus":"declined"}]`},
		{"01T16:30", "02T10:00"},
	} {
		a.AddEvent(fmt.Sprintf(`{"start":{"dateTime":"2027-03-%s:00+01:00"},"end":{"dateTime":"2027-03-%s:00+01:00"}%s}`, e[0], e[1], e[2]))
	}
	a.AddEvent(`{"summary":"Away","start":{"date":"2027-03-03"},"end":{"date":"2027-03-04"}}`)
	result := a.call("calendar_free", `{"from":"2027-03-01","to":"2027-03-03","minutes":30}`, tool.NoWrite, "3 free slots")
	if _, slots, _ := strings.Cut(result.Text, "\n"); slots != "Mon 2027-03-01 09:30-10:00\nMon 2027-03-01 13:00-16:30\nTue 2027-03-02 10:00-17:00" {
		t.Errorf("slots:\n%s", slots)
	}
	a.call("calendar_list", `{"from":"2027-03-01"}`, tool.NoWrite, "8 events")
	a.call("calendar_list", `{"from":"2027-03-01","query":"away"}`, tool.NoWrite, "1 event,")
}
