package read

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/read/webpage"
)

// ListTab is a page that is open in a browser, in which nothing may be altered.
type ListTab interface {
	// Advance presses the last button of that label or, given "", scrolls to the end. It gives the page as it then is.
	// If a rule stopped a request of the page, it gives that as the error, together with the page.
	Advance(ctx context.Context, button string) (Response, error)
	Close()
}

// List is the pages of a list that goes on by a button or by scrolling.
type List struct {
	// Pages don't overlap: one that only grew has taken the place of the one before it.
	Pages []*Document
	// Loads counts the first page, and each time that more came.
	Loads int
	// AtLimit says that the list goes on past the limit. Short says why else its end may not have been reached.
	AtLimit bool
	Short   error
}

// ListOptions say how far a list is followed, and by which button.
type ListOptions struct {
	Options
	MaxLoads int
	// Choose gives the label of the button that leads on from a page, or "" for none.
	Choose func(*Document) (string, error)
	// OnLoad hears of each further load.
	OnLoad func(loads int)
}

// ReadList follows the list that begins with a page which has no link to a next one.
func (r *Reader) ReadList(ctx context.Context, first *Document, opts ListOptions) *List {
	list := &List{Pages: []*Document{first}, Loads: 1}
	button, err := opts.Choose(first)
	list.Short = err
	isWeb := first.Rung == RungHTTP || first.Rung == RungBrowser
	switch {
	case button == "" && (!first.Paging.Scripts || !isWeb):
	case button != "" && opts.MaxLoads == 1:
		list.AtLimit = true
	case !isWeb || r.OpenList == nil:
		if button != "" {
			list.Short = fmt.Errorf("the list goes on behind the button %q, which can't be pressed here; give the page's web address", button)
		}
	default:
		if err := r.followList(ctx, list, opts); err != nil {
			list.Short = err
		}
		if errors.Is(list.Short, errNoRendering) && button == "" { // nothing showed that there is more
			first.Notes = append(first.Notes, "more may load as the page is scrolled, but to see that it "+list.Short.Error())
			list.Short = nil
		}
	}
	return list
}

// listState is a page at one moment, and all the lines that it shows.
type listState struct {
	doc   *Document
	lines []string
}

func (r *Reader) followList(ctx context.Context, list *List, opts ListOptions) error {
	first := list.Pages[0]
	tab, response, err := r.OpenList(ctx, first.URL)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoRendering, err)
	}
	defer tab.Close()
	state, err := r.listState(ctx, response, opts.Options)
	if err != nil {
		return err
	}
	if len(state.doc.Text()) > len(first.Text()) { // its scripts have added to it already
		list.Pages[0] = state.doc
	}
	for state.doc.Next == "" {
		button, err := opts.Choose(state.doc)
		if err != nil {
			return err
		}
		response, stopped := tab.Advance(ctx, button)
		if response.Body == nil {
			return stopped
		}
		next, err := r.listState(ctx, response, opts.Options)
		if err != nil {
			return err
		}
		// A counter or a "Loading…" may change without any record coming or going.
		const incidental = 2
		gained, lost := missingFrom(state.lines, next.lines), missingFrom(next.lines, state.lines)
		seen := slices.ContainsFunc(list.Pages, func(page *Document) bool { return page.Text() == next.doc.Text() })
		switch grew := lost <= incidental && gained > lost; {
		case seen || gained == 0 || button == "" && gained <= incidental && !grew:
			if stopped == nil && button != "" && list.Loads == 1 {
				return fmt.Errorf("the list seems to go on behind the button %q, but pressing it showed nothing new", button)
			}
			return stopped
		case list.Loads >= opts.MaxLoads:
			list.AtLimit = true
			return nil
		case grew:
			list.Pages[len(list.Pages)-1] = next.doc
		case button == "":
			return errors.New("the page drops rows as it is scrolled, so only its first ones were read; " + r.Face.Say(advice.ScrollInTask))
		default:
			list.Pages = append(list.Pages, next.doc)
		}
		list.Loads++
		opts.OnLoad(list.Loads)
		state = next
	}
	list.Pages[len(list.Pages)-1].Next = state.doc.Next
	return nil
}

func (r *Reader) listState(ctx context.Context, response Response, opts Options) (listState, error) {
	doc, err := r.rendered(ctx, response, opts)
	if err != nil {
		return listState{}, err
	}
	doc.SetPaths()
	page, err := webpage.Parse(decode(response, "").Text, response.URL)
	if err != nil {
		return listState{}, err
	}
	// All of the page is compared, since what counts as its main content may change as it grows.
	return listState{doc, strings.FieldsFunc(page.Document(true).Markdown(), func(r rune) bool { return r == '\n' })}, nil
}

// missingFrom counts the lines that the others lack, each as often as it does.
func missingFrom(others, lines []string) (missing int) {
	available := map[string]int{}
	for _, line := range others {
		available[line]++
	}
	for _, line := range lines {
		available[line]--
		if available[line] < 0 {
			missing++
		}
	}
	return missing
}
