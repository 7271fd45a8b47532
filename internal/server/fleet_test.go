package server

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
)

func TestTheFleetsOperations(t *testing.T) {
	q := fleettest.Open(t, "", nil)
	s, err := New(Options{Config: q.Config})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.AddFleet(Fleet{Queue: func() (*fleet.Queue, error) { return q, nil }})
	call := func(route, body string, status int, part string) {
		t.Helper()
		method, path, _ := strings.Cut(route, " ")
		request, reply := httptest.NewRequest(method, "/v1/fleet"+path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		if s.guarded.ServeHTTP(reply, request); reply.Code != status || !strings.Contains(reply.Body.String(), part) {
			t.Errorf("%s: %d %s", route, reply.Code, reply.Body)
		}
	}
	const task = `{"type":"script","procedure":"headline","target":"https://a.test/","key":"k"}`
	call("POST /tasks", task, 201, `"id":1,"state":"queued"`)
	call("POST /tasks", task, 200, `"id":1,`)
	call("POST /tasks", `{"type":"act","instruction":"buy","target":"https://a.test/"}`, 422, "not an allowed target")
	call("POST /tasks", `{"type":"act","instruction":"buy","target":"https://a.test/","allow":["a.test"]}`, 422, "unexpected property")
	call("POST /tasks/1/accept", "", 422, "nothing to accept")
	call("POST /tasks/1/cancel", "", 200, `"cancelled"`)
	call("POST /tasks/1/retry", "", 200, `"queued"`)
	if err := q.Finish(t.Context(), fleettest.Begin(t, q, 1), fleet.Outcome{Ending: fleet.Done}); err != nil {
		t.Fatal(err)
	}
	call("POST /tasks/1/accept", `{"review_id":"0a1b2c3d"}`, 422, "has changed since it was shown")
	call("POST /tasks/1/reject", `{"note":"wrong page"}`, 200, `"verdict":"rejected","note":"wrong page"`)
	call("GET /tasks/1", "", 200, `"outcome":"done"`)
	call("GET /tasks/2", "", 404, "not found")
	call("GET /tasks?state=queued", "", 200, "[]")
	call("POST /schedules", `{"cron":"@daily","task":`+task+`}`, 200, `"name":"k"`)
	call("DELETE /schedules/k", "", 204, "")
	call("POST /sites/a.test:8080/halt", "", 204, "")
	call("GET /status", "", 200, `"site":"a.test:8080"`)
	call("POST /sites/a.test:8080/resume", "", 204, "")
	q.Close()
	call("POST /tasks", task, 503, "not queued")
}
