package backlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet/outbox"
)

const (
	// commentLength is within GitHub's 65,536 characters.
	commentLength = 60_000
	maxPages      = 2000
	githubPage    = 100
)

// Forge is one repository on GitHub or Gitea.
type Forge struct {
	config.Backlog
	// pages are those of the last listing, by address. GitHub doesn't charge for one that is unchanged.
	pages map[string]page
	// permissions are the last answers about authors, by login, kept for the same reason.
	permissions map[string]page
}

type page struct {
	etag, next string
	body       []byte
}

type issue struct {
	Number      int
	Title, Body string
	User        struct{ Login string }
	Association string `json:"author_association"`
	Labels      []struct{ Name string }
	PullRequest *struct{} `json:"pull_request"`
}

// Name is the repository's, like github.com/acme/errands. It does not depend on what the settings call the backlog.
func (f *Forge) Name() string {
	_, place, _ := strings.Cut(f.URL, "://")
	place = place[strings.LastIndex(place, "@")+1:]
	if f.Service == config.GitHub {
		place = strings.TrimSuffix(strings.TrimPrefix(place, "api."), "/api/v3")
	}
	return strings.ToLower(place + "/" + f.Repo)
}

func (f *Forge) issuesURL() string {
	if f.Service == config.Gitea {
		return f.URL + "/api/v1/repos/" + f.Repo + "/issues"
	}
	return f.URL + "/repos/" + f.Repo + "/issues"
}

func (f *Forge) header() http.Header {
	if f.Service == config.Gitea {
		return http.Header{"Authorization": {"token " + f.Token}}
	}
	header := http.Header{"Authorization": {"Bearer " + f.Token}, "Accept": {"application/vnd.github+json"}}
	if !strings.HasSuffix(f.URL, "/api/v3") { // an Enterprise Server refuses a version that is newer than itself
		header.Set("X-Github-Api-Version", "2026-03-10")
	}
	return header
}

// list reads every page from the first address on. It gives the pages too, for the next time.
func list[T any](ctx context.Context, f *Forge, first string, known map[string]page) (all []T, pages map[string]page, err error) {
	pages = map[string]page{}
	nextLink := regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)
	for address := first; address != ""; address = pages[address].next {
		if _, again := pages[address]; again || len(pages) == maxPages {
			return nil, nil, errors.New("the list's pages never end")
		}
		header, got := f.header(), known[address]
		if got.etag != "" {
			header.Set("If-None-Match", got.etag)
		}
		response, err := outbox.Call(ctx, http.MethodGet, address, header, nil)
		if err != nil {
			return nil, nil, err
		}
		if response.Status != http.StatusNotModified {
			got = page{etag: response.Header.Get("Etag"), body: response.Body}
			if link := nextLink.FindStringSubmatch(response.Header.Get("Link")); link != nil {
				got.next = onHostOf(first, link[1])
			}
		}
		var items []T
		if json.Unmarshal(got.body, &items) != nil {
			return nil, nil, fmt.Errorf("%s does not answer as the API of %s; check url and service", f.URL, f.Service)
		}
		if got.next == "" && len(items) >= githubPage {
			got.etag = "" // a full last page can stay the same while another appears behind it
		}
		all, pages[address] = append(all, items...), got
	}
	return all, pages, nil
}

// onHostOf keeps the token from going elsewhere. Gitea links by its public name, which behind a proxy is not the one in use.
func onHostOf(first, link string) string {
	base, _ := url.Parse(first) // it has just been asked
	next, err := base.Parse(link)
	if err != nil {
		return first
	}
	if next.Host != base.Host || next.Scheme != base.Scheme {
		base.RawQuery = next.RawQuery
		return base.String()
	}
	return link
}

// labelled gives the open issues that bear the label, oldest first.
func (f *Forge) labelled(ctx context.Context) ([]issue, error) {
	query := url.Values{"state": {"open"}, "labels": {f.Label}, "per_page": {fmt.Sprint(githubPage)}}
	if f.Service == config.Gitea {
		query = url.Values{"state": {"open"}, "labels": {f.Label}, "limit": {"50"}, "type": {"issues"}}
	}
	issues, pages, err := list[issue](ctx, f, f.issuesURL()+"?"+query.Encode(), f.pages)
	if err != nil {
		return nil, err
	}
	f.pages = pages
	// Gitea drops the filter if no label has that name, and lists every issue.
	issues = slices.DeleteFunc(issues, func(i issue) bool {
		return i.PullRequest != nil || !slices.ContainsFunc(i.Labels, func(label struct{ Name string }) bool { return strings.EqualFold(label.Name, f.Label) })
	})
	slices.SortFunc(issues, func(a, b issue) int { return a.Number - b.Number })
	return issues, nil
}

// Send implements outbox.Sender. A comment has no idempotency key, so it carries a mark, which a retry looks for first.
func (f *Forge) Send(ctx context.Context, letter outbox.Letter) error {
	address, mark := f.issuesURL()+"/"+letter.Thread+"/comments", "<!-- errand:"+letter.ID+" -->"
	if letter.Retry {
		type comment struct{ Body string }
		comments, _, err := list[comment](ctx, f, fmt.Sprint(address, "?per_page=", githubPage), nil)
		if err != nil || slices.ContainsFunc(comments, func(c comment) bool { return strings.HasPrefix(c.Body, mark) }) {
			return ofOneIssue(err)
		}
	}
	body := mark + "\n**" + outbox.Defuse(letter.Title) + "**\n" + outbox.Block(outbox.Defuse(letter.Text), commentLength) + "\n" + letter.Link
	_, err := outbox.Call(ctx, http.MethodPost, address, f.header(), map[string]string{"body": strings.TrimSpace(body)})
	return ofOneIssue(err)
}

// ofOneIssue marks the refusals that say nothing of other issues: this one is gone or locked.
func ofOneIssue(err error) error {
	if failure, ok := errors.AsType[*outbox.Failure](err); ok && failure.Wait == 0 && failure.Status >= 300 && failure.Status < 500 && failure.Status != http.StatusUnauthorized {
		return fmt.Errorf("%w: %w", outbox.ErrThread, err)
	}
	return err
}
