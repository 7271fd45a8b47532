package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"
)

// People read the API's refusals in the console's forms, so they are in plain words and not in those of JSON Schema.
// huma takes its wording from variables of its packages.
func init() {
	validation.MsgExpectedMaxLength = "is too long: it can have up to %d characters"
	validation.MsgExpectedMinLength = "is empty or too short: it needs a length of %d or more"
	validation.MsgExpectedMaxItems = "has too many entries: it can have up to %d"
	validation.MsgExpectedMinItems = "has too few entries: it needs %d or more"
	validation.MsgExpectedMinimumNumber = "must be %v or more"
	validation.MsgExpectedMaximumNumber = "must be %v or less"
	validation.MsgExpectedBePattern = "can have only %s"
	validation.MsgExpectedMatchPattern = "must have the form %s"
	validation.MsgExpectedOneOf = "must be one of: %s"
	validation.MsgExpectedInteger = "must be a whole number"
	validation.MsgExpectedNumber = "must be a number"
	validation.MsgExpectedString = "must be text"
	validation.MsgExpectedBoolean = "must be true or false"
	validation.MsgExpectedArray = "must be a list"
	validation.MsgExpectedObject = "must be an object"
	validation.MsgExpectedRequiredProperty = "has no %s, which is needed"
	validation.MsgUnexpectedProperty = "is an unexpected property"
	huma.NewErrorWithContext = refusedByHuma
}

// refusedByHuma words the refusal of a request that never reached its handler.
// The detail names each field. The message of each error is for showing beside its field.
func refusedByHuma(_ huma.Context, status int, detail string, errs ...error) huma.StatusError {
	problem := &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
	var sentences []string
	for _, err := range errs {
		fault, named := err.(*huma.ErrorDetail) //nolint:errorlint // huma hands them over unwrapped
		if !named {
			return huma.NewError(status, detail, errs...)
		}
		// The value is left out, since it may be a key or a password.
		shown := &huma.ErrorDetail{Location: fault.Location, Message: fault.Message}
		problem.Errors = append(problem.Errors, shown)
		if status != http.StatusUnprocessableEntity {
			sentences = append(sentences, "the request can't be read: "+fault.Message)
			continue
		}
		_, field, _ := strings.Cut(fault.Location, ".")
		predicate := fault.Message
		if strings.HasPrefix(predicate, "invalid ") { // of a parameter, whose wording is in no variable
			predicate = "is an " + predicate
		}
		sentences = append(sentences, "the "+cmp.Or(field, "request")+" "+predicate)
		shown.Message = "this " + predicate
	}
	problem.Detail = cmp.Or(strings.Join(sentences, "; "), detail)
	var limit int
	if _, err := fmt.Sscanf(detail, "request body is too large limit=%d", &limit); err == nil {
		problem.Detail = fmt.Sprintf("that is too large to send: the limit is %d MiB", limit>>20)
	}
	return problem
}

// badField refuses a request because of one field of its body. A form shows the advice beside that field.
func badField(field, advice string) error {
	return huma.Error422UnprocessableEntity(advice, &huma.ErrorDetail{Location: "body." + field, Message: advice})
}

// lineProblem is a refusal that also has the line of a text that is to blame, where an editor puts its caret.
type lineProblem struct {
	*huma.ErrorModel

	Line int `json:"line"`
}

// badLine is badField for one line of a field's text.
func badLine(field string, line int, advice string) error {
	problem, _ := errors.AsType[*huma.ErrorModel](badField(field, advice))
	return &lineProblem{problem, line}
}

// nameInUse refuses to add something under a name that another has. A form tells it from other conflicts by its field.
func nameInUse(what string) error {
	advice := "there is " + what + " of that name already"
	return huma.Error409Conflict(advice, &huma.ErrorDetail{Location: "path.name", Message: advice})
}
