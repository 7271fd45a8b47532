package web

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/read"
)

// A page with a sign-in form and fewer words than this has nothing else to read. After a redirect, it may say more.
const (
	signInWords           = 60
	redirectedSignInWords = 400
)

// checkNotSignIn refuses a sign-in page that came in place of the page that was asked for.
func checkNotSignIn(asked string, doc *read.Document) error {
	limit := signInWords
	if isElsewhere(read.Address(asked), doc.URL) {
		limit = redirectedSignInWords
	}
	switch {
	case !doc.AsksForAccount || doc.Rung == read.RungFile || evidence.CountWords(doc.Text()) >= limit:
		return nil
	case doc.Rung == read.RungBrowser:
		return fmt.Errorf("%.200s shows only a sign-in form, so the page was not read; the user has to sign in there first", doc.URL)
	}
	return fmt.Errorf("%.200s shows only a sign-in form, so the page was not read. This request had none of the user's cookies: the page may open in their browser", doc.URL)
}

func isElsewhere(asked, landed string) bool {
	from, err := url.Parse(asked)
	to, otherErr := url.Parse(landed)
	if err != nil || otherErr != nil {
		return false
	}
	sameHost := strings.TrimPrefix(from.Host, "www.") == strings.TrimPrefix(to.Host, "www.")
	return !sameHost || strings.Trim(from.Path, "/") != strings.Trim(to.Path, "/")
}
