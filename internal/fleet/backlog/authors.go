package backlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet/outbox"
)

// errUnasked means that GitHub could not be asked about an author. The issue is then neither taken nor refused.
var errUnasked = errors.New("can't ask for an author's permission")

// admit looks at the author, who can rewrite an issue after someone else has labelled it.
// canWrite has the answers that GitHub has given during this poll.
func (f *Forge) admit(ctx context.Context, i issue, canWrite map[string]bool) (err error) {
	login := i.User.Login
	var trusted bool
	switch {
	case len(f.Authors) > 0:
		trusted = slices.ContainsFunc(f.Authors, func(name string) bool { return strings.EqualFold(strings.TrimPrefix(name, "@"), login) })
	case f.Service != config.GitHub || slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, i.Association):
		trusted = true
	default: // a member who keeps that private shows as CONTRIBUTOR or NONE
		var asked bool
		if trusted, asked = canWrite[login]; !asked {
			if trusted, err = f.canWrite(ctx, login); err != nil {
				return fmt.Errorf("%w: %w", errUnasked, err)
			}
			canWrite[login] = trusted
		}
	}
	if !trusted {
		return fmt.Errorf("%s may not give it tasks; an operator can list them among the backlog's authors", login)
	}
	return nil
}

// canWrite asks GitHub whether a user may push to the repository. Reading proves nothing: anyone may read a public one.
func (f *Forge) canWrite(ctx context.Context, login string) (bool, error) {
	header, known := f.header(), f.permissions[login]
	if known.etag != "" {
		header.Set("If-None-Match", known.etag)
	}
	response, err := outbox.Call(ctx, http.MethodGet, f.URL+"/repos/"+f.Repo+"/collaborators/"+url.PathEscape(login)+"/permission", header, nil)
	// 404 is for a bot or a deleted user, and 403 for a token that may not ask.
	if failure, ok := errors.AsType[*outbox.Failure](err); ok && failure.Wait == 0 && (failure.Status == http.StatusNotFound || failure.Status == http.StatusForbidden) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if response.Status != http.StatusNotModified {
		known = page{etag: response.Header.Get("Etag"), body: response.Body}
	}
	var reply struct{ Permission string }
	if err := json.Unmarshal(known.body, &reply); err != nil {
		return false, err
	}
	if f.permissions == nil {
		f.permissions = map[string]page{}
	}
	f.permissions[login] = known
	return reply.Permission == "admin" || reply.Permission == "write", nil
}
