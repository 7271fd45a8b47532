package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
)

// accountTime is how long a page that has loaded gets to show the account.
const accountTime = 2 * time.Second

// Account says who must be signed in, and how to tell.
type Account struct {
	// Name must stand as a whole word on the page at URL or, if Within is set, in that element of it.
	Name   string `json:"name"`
	URL    string `json:"url"`
	Within string `json:"within,omitempty"`
}

// CheckAccount looks, in a tab of its own, whether the session's Account is the one signed in. If not, a person is needed.
func (s *Session) CheckAccount(ctx context.Context) error {
	account, own := s.options.Account, s.options
	options := SessionOptions{Rules: Rules{Request: own.Request, Write: own.Write, Strict: own.Strict, ReadOnly: own.ReadOnly, Secrets: own.Secrets}, State: own.State, Device: own.Device, Downloads: own.Downloads}
	checker := s.browser.NewSession(options)
	defer checker.Close()
	ctx = WithWatcher(ctx, nil)
	opened := checker.Navigate(ctx, account.URL)
	if _, noBrowser := errors.AsType[*StartError](opened.Err); noBrowser || ctx.Err() != nil {
		return opened.Err
	}
	problem := opened.Detail
	if opened.Err == nil {
		missing := checker.Shows(ctx, account)
		if missing == nil {
			return nil
		}
		problem = missing.Error()
	}
	return &refusal{err: &guard.Refusal{NeedsPerson: true, Reason: fmt.Sprintf(
		"this profile is for the account %s, which is not the one signed in (%s); %s", snapshot.Quote(account.Name), problem, s.options.Face.Say(advice.SignIn))}}
}

// Shows gives an error unless the current page shows an account, or soon does.
func (s *Session) Shows(ctx context.Context, account *Account) error {
	deadline := time.Now().Add(accountTime)
	looked := s.Study(ctx, func(view Look, _ func(*snapshot.Node) (string, error)) error {
		shown, err := account.shownIn(view)
		if err == nil && !shown && time.Now().Before(deadline) {
			return ErrNotYet
		} else if err == nil && !shown {
			return fmt.Errorf("%s doesn't show that name", showURL(view.Page.Address()))
		}
		return err
	})
	if looked.Err != nil {
		return errors.New(looked.Detail)
	}
	return nil
}

func (account *Account) shownIn(view Look) (bool, error) {
	lines, texts := view.Page.Lines, []string(nil)
	if account.Within != "" {
		nodes, err := view.Query(account.Within)
		if err != nil {
			return false, err
		}
		lines = nil
		for _, n := range nodes {
			lines, texts = append(lines, view.Page.Within(n)...), append(texts, n.Text(), n.Name(), n.Value(), n.Attr("title"), n.Attr("content"))
		}
	}
	for _, line := range lines {
		texts = append(texts, line.Name)
	}
	return strings.Contains(nameWords(strings.Join(texts, " | ")), nameWords(account.Name)), nil
}

// nameWords sets the words of a text between spaces, so that "ann" is found in neither "joann" nor "ann.lee@example.com".
func nameWords(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@._-+|", r)
	})
	for i, word := range words {
		words[i] = strings.Trim(word, ".@")
	}
	return " " + strings.Join(words, " ") + " "
}
