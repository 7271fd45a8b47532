package browser

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
)

// evaluateTime is how long a script may run or await.
const evaluateTime = 25 * time.Second

// Evaluate runs a function, an expression or statements in the page. A function is given the target's element.
// Its value is the result's Value, as JSON; what it did to the page is reported as for any action.
func (s *Session) Evaluate(ctx context.Context, code, target string) *Result {
	return s.run(ctx, evidence.Script, "run a script", func(a *action) error {
		f, _ := a.tab.frameNow(a.tab.main.id)
		params := cdp.Params{"executionContextId": f.page.id, "returnByValue": true, "awaitPromise": true, "userGesture": true}
		a.proposal.values = []guard.Field{{Name: "Script", Value: code}}
		if target != "" {
			e, err := a.aimAt(target, "run a script on")
			if err != nil {
				return err
			}
			object, err := e.resolve(ctx, e.frame.page)
			if err != nil {
				return err
			}
			f, params["executionContextId"], params["arguments"] = e.frame, e.frame.page.id, []cdp.Params{{"objectId": object}}
		} else if err := a.permit(a.before.Document, noTarget); err != nil {
			return err
		}
		if err := a.refuseNearSecrets(f.id, "browser_evaluate"); err != nil {
			return err
		}
		a.sent, a.scrollCounts, a.advice = true, true, "The page is as it was."
		run := func(method string, params cdp.Params) (reply evaluation, err error) {
			err = a.tab.wait(ctx, f.target.send(method, params), evaluateTime, &reply)
			if errors.Is(err, errHung) && f.target.answers(ctx) {
				err = errors.New("the script's promise was still pending after " + evaluateTime.String())
			}
			return reply, err
		}
		// Compiled apart from being run, so that code which is not an expression is never run twice.
		code = strings.TrimRight(strings.TrimSpace(code), ";")
		params["functionDeclaration"] = "async (...args) => { const value = (" + code + "\n); return typeof value === 'function' ? value(...args) : value }"
		check, err := run("Runtime.evaluate", cdp.Params{"expression": "void (" + params["functionDeclaration"].(string) + ")", "contextId": f.page.id, "silent": true})
		if err != nil {
			return err
		}
		var reply evaluation
		if check.err() == nil {
			reply, err = run("Runtime.callFunctionOn", params)
		} else {
			reply, err = run("Runtime.evaluate", cdp.Params{"expression": code, "contextId": f.page.id, "returnByValue": true, "awaitPromise": true, "userGesture": true, "replMode": true})
		}
		if errors.Is(err, errPageLeft) {
			return nil // it navigated
		}
		if err == nil && reply.err() != nil {
			err = errors.New("the script threw " + reply.err().Error())
		}
		if err == nil {
			a.result.Value = cmp.Or(validJSON(reply.Result.Value), snapshot.Shorten(reply.Result.Special, 100), "undefined")
		}
		return err
	})
}

// validJSON writes a value anew, which mends lone surrogates and undoes the browser's escaping of all but ASCII.
func validJSON(raw json.RawMessage) string {
	var out strings.Builder
	decoder := json.NewDecoder(bytes.NewReader(raw))
	for decoder.UseNumber(); ; {
		// The decoder keeps the order of keys only token by token, and drops the punctuation between them.
		before := decoder.InputOffset()
		token, err := decoder.Token()
		if err != nil {
			return out.String()
		}
		written := raw[before:decoder.InputOffset()]
		if text, isText := token.(string); isText {
			written = append(written[:bytes.IndexByte(written, '"'):bytes.IndexByte(written, '"')], snapshot.Quote(text)...)
		}
		out.Write(written)
	}
}
