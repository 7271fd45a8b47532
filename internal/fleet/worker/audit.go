package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/extract"
	"github.com/errand/errand/internal/fleet/registry"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/read"
)

// audited is the result of an audit. It is done if every check was made, whatever they found.
type audited struct {
	Status   job.Status    `json:"status"`
	Answer   string        `json:"answer"`
	Findings []finding     `json:"findings"`
	Pages    []auditedPage `json:"pages"`
	Usage    llm.Usage     `json:"usage"`
	Trace    string        `json:"trace,omitempty"`
}

type finding struct {
	URL      string `json:"url"`
	Severity string `json:"severity"`
	Finding  string `json:"finding"`
	Evidence string `json:"evidence"`
}

type auditedPage struct {
	URL    string `json:"url"`
	Status int    `json:"http_status,omitempty"`
	// Error says why it could not be checked.
	Error string `json:"error,omitempty"`
}

func (a *attempt) audit(ctx context.Context) report {
	template, err := registry.ParseAudit([]byte(a.source))
	if err != nil {
		return failure(permanentError{err})
	}
	pages, err := template.Fill(a.Task.Target, a.Task.Vars)
	if err != nil {
		return failure(permanentError{err})
	}
	var named []string
	for _, page := range pages {
		named = append(named, page.URL)
	}
	tab, err := a.open(ctx, named...)
	if err != nil {
		return failure(permanentError{err})
	}
	result := &audited{Status: job.Done, Findings: []finding{}}
	told, checked := report{result: result}, 0
	for _, page := range pages {
		status, err := a.auditPage(ctx, tab, page, result)
		result.Pages = append(result.Pages, auditedPage{URL: page.URL, Status: status})
		if err == nil {
			checked++
			continue
		}
		result.Status, result.Pages[len(result.Pages)-1].Error = job.Partial, err.Error()
		told.err = cmp.Or(told.err, fmt.Errorf("%s: %w", page.URL, err))
		if ctx.Err() != nil || a.signal != "" {
			break
		}
	}
	if result.Answer = fmt.Sprintf("findings: %d; pages checked: %d of %d", len(result.Findings), checked, len(pages)); told.err != nil {
		told.reason = result.Answer + "; " + told.err.Error()
	}
	result.Trace, told.status, told.usage = tab.TracePath(), result.Status, result.Usage
	return told
}

func (a *attempt) auditPage(ctx context.Context, tab *engine.Job, page registry.Page, result *audited) (status int, _ error) {
	opened := tab.Session.Navigate(ctx, page.URL)
	a.signal, status = signalOn(ctx, tab.Session)
	note := func(severity, text, evidence string) {
		result.Findings = append(result.Findings, finding{page.URL, severity, text, tab.Mask(snapshot.Shorten(evidence, 400))})
	}
	switch {
	case a.signal != "":
		return status, errors.New(a.signal)
	case opened.Wall != "":
		return status, permanentError{errors.New(opened.Detail)}
	case opened.Err != nil:
		return 0, opened.Err
	case opened.Outcome != browser.Navigated:
		return 0, permanentError{errors.New("the server sent no page")}
	case status >= http.StatusBadRequest:
		note("error", "The page can't be opened", fmt.Sprintf("HTTP %d", status))
		return status, nil
	}
	studied := tab.Session.Study(ctx, func(view browser.Look, _ func(*snapshot.Node) (string, error)) error {
		prose := view.Page.Prose(func(*snapshot.Line) bool { return false })
		for _, check := range page.Checks {
			evidence, err := test(view, prose, check)
			if err != nil {
				return err
			} else if evidence != "" {
				note(check.Severity, check.Finding, evidence)
			}
		}
		return nil
	})
	if studied.Err != nil || !slices.ContainsFunc(page.Checks, func(check registry.Check) bool { return check.Ask != "" }) {
		return status, studied.Err
	}
	document, err := tab.TabReader(a.inspect).Read(ctx, page.URL, read.Options{WholePage: true})
	for _, check := range page.Checks {
		if check.Ask == "" || err != nil {
			continue
		}
		var quotes []string
		quotes, err = ask(ctx, tab, document, check.Ask, &result.Usage)
		for _, quote := range quotes {
			note(check.Severity, check.Finding, quote)
		}
	}
	return status, err
}

// test gives the evidence that a check which needs no model fails, or "".
func test(view browser.Look, prose string, check registry.Check) (evidence string, _ error) {
	if text := check.Text + check.NoText; text != "" {
		if _, line, found := procedure.FindText(text, prose); found && check.NoText != "" {
			return line, nil
		} else if !found && check.Text != "" {
			return fmt.Sprintf("the page doesn't say %q", text), nil
		}
	}
	if selector := check.Element + check.NoElement; selector != "" {
		if nodes, err := view.Query(selector); err != nil {
			return "", err
		} else if (len(nodes) == 0) == (check.Element != "") {
			return fmt.Sprintf("%d elements fit %s", len(nodes), selector), nil
		}
	}
	return "", nil
}

const quotesSchema = `{"type": "object", "required": ["passages"], "properties": {"passages": {"type": "array", "items": {
	"type": "object", "required": ["quote"], "properties": {"quote": {"type": "string", "description": "word for word from the page"}}}}}}`

// ask has a model quote the passages that fit a description. A quote that the page lacks fails the check rather than becoming a finding.
func ask(ctx context.Context, tab *engine.Job, document *read.Document, description string, usage *llm.Usage) (quotes []string, err error) {
	work := extract.Job{Document: document, MaxPages: 1, Instruction: "Quote each passage that fits this description, and nothing else; there may be none: " + description}
	if work.Schema, err = extract.ParseSchema([]byte(quotesSchema)); err == nil {
		work.Model, err = tab.Model(ctx, models.Fast)
	}
	if err != nil {
		return nil, err
	}
	result, err := extract.Run(ctx, work)
	usage.Add(result.Usage)
	if err != nil {
		return nil, err
	}
	if result.Status != job.Done {
		return nil, errors.New("the model quoted what the page doesn't say, or didn't read all of it")
	}
	var data struct{ Passages []struct{ Quote string } }
	err = json.Unmarshal(result.Data, &data)
	for _, passage := range data.Passages {
		quotes = append(quotes, passage.Quote)
	}
	return quotes, err
}
