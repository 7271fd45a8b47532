package procedure

import (
	"strings"
	"testing"

	"github.com/errand/errand/internal/guard"
)

const sendingProcedure = `version: 2
variables: {title: , sum: , label: }
steps:
  - click: button "Save"
    writes: POST /claims
    sends: {title: '{{title}}', items.0.sum: '{{sum}}', label: '* {{label}}', password: '*'}
`

func TestAWriteIsComparedFieldByField(t *testing.T) {
	p, err := Parse("claim.yaml", []byte(sendingProcedure))
	if err != nil {
		t.Fatal(err)
	}
	const form, json, parts = "application/x-www-form-urlencoded", "application/json", "multipart/form-data; boundary=b"
	const rest = "&items.0.sum=1080.50&label=3&password=x"
	part := func(name, value string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"" + name + "\"\r\n\r\n" + value + "\r\n"
	}
	for name, c := range map[string]struct {
		request guard.Request
		kind    string
		body    string
		label   string
		fault   string
	}{
		"a form with a new token":      {kind: form, body: "csrf=91ab&title=Tea+%26+cake" + rest},
		"an empty field":               {kind: form, body: "title=" + rest, fault: "title is empty"},
		"a missing field":              {kind: form, body: rest, fault: "title is missing"},
		"the page's default":           {kind: form, body: "title=Untitled" + rest, fault: `title is "Untitled", not "Tea & cake"`},
		"a value in the wrong field":   {kind: form, body: "title=&note=Tea+%26+cake" + rest, fault: "title is empty"},
		"a renamed field":              {kind: form, body: "subject=Tea+%26+cake" + rest},
		"JSON in the page's own forms": {kind: json, body: `{"id":"7f3a","title":"<p>Tea &amp; cake</p>","items":[{},{"sum":1080.5}],"label":3,"password":"x"}`},
		"another amount":               {kind: json, body: `{"title":"Tea & cake","items":[{"sum":108.05}],"label":3,"password":"x"}`, fault: "items.0.sum is"},
		"null":                         {kind: json, body: `{"title":"Tea & cake","items":[{"sum":1080.5}],"label":null,"password":"x"}`, fault: "label is empty"},
		"nothing to choose":            {kind: form, body: "title=Tea+%26+cake&items.0.sum=1080.50&label=&password=x", label: " "},
		"multipart":                    {kind: parts, body: part("title", "") + part("items.0.sum", "1080.50") + "--b--\r\n", request: guard.Request{Partial: true}, fault: "title is empty; label is missing"},
		"a body that is partly hidden": {kind: parts, body: part("title", "Tea & cake"), request: guard.Request{Partial: true}},
		"a GraphQL read":               {kind: json, body: `{"query":"{ me { id } }"}`},
		"a heartbeat":                  {kind: form, body: "beat=1", request: guard.Request{Cause: guard.AfterAction}},
		"a late write":                 {kind: form, body: "title=" + rest, request: guard.Request{Cause: guard.AfterAction}, fault: "title is empty"},
		"a person's own":               {kind: form, body: "title=", request: guard.Request{Cause: guard.ByPerson}},
	} {
		r := &replay{ctx: t.Context(), frame: frame{values: values{"title": "Tea & cake", "sum": "1,080.50", "label": "bug"}}}
		if c.label != "" {
			r.values["label"] = c.label
		}
		r.expectSends(p.Steps[0])
		request := c.request
		request.Method, request.URL, request.Body, request.Headers = "POST", "http://shop.test/claims", []byte(c.body), map[string]string{"Content-Type": c.kind}
		if request.Cause == guard.ByPage {
			request.Cause = guard.ByAction
		}
		err := guard.New(guard.MustParse(guard.Spec{}), guard.Options{}).Write(r.ctx, &request)
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %v, want %q", name, err, c.fault)
		}
	}
}

func TestSendsAreReadAndWritten(t *testing.T) {
	several := strings.NewReplacer("POST /claims", "[POST /drafts, POST /claims]", "sends: {", "sends: [{}, {tag: [a, b], ", "'*'}", "'*'}]").Replace(sendingProcedure)
	p, err := Parse("claim.yaml", []byte(several))
	if err == nil {
		p, err = Parse("claim.yaml", p.Marshal())
	}
	if err != nil || len(p.Steps[0].Sends) != 2 || len(p.Steps[0].Sends[1]) != 6 || p.Steps[0].Sends[1][1] != (Field{"tag", "b"}) {
		t.Fatalf("got %+v, %v", p, err)
	}
	for fault, pair := range map[string][2]string{
		"claim.yaml:5: sends gives the fields of the requests under writes": {"    writes: POST /claims\n", ""},
		"claim.yaml:6: {{name}} is neither":                                 {"{{title}}", "{{name}}"},
		"claim.yaml:6: password needs a value":                              {"'*'", "''"},
	} {
		if _, err := Parse("claim.yaml", []byte(strings.Replace(sendingProcedure, pair[0], pair[1], 1))); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %s", err, fault)
		}
	}
}
