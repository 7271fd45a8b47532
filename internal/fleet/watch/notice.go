package watch

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/fleet/notify"
	"github.com/errand/errand/internal/fleet/outbox"
	"github.com/errand/errand/internal/textutil"
)

// Notice is what a person is told of a check.
type Notice struct {
	Kind string `json:"kind" enum:"changed,met,broken"`
	// Title is errand's words and the person's own. Text has what the page showed.
	Title string `json:"title"`
	Text  string `json:"text"`
	// To names the channels that it was addressed to.
	To []string `json:"to"`
}

const (
	// maxShown is how many characters of a value a notice has, and maxLines how many of a list's lines that came or went.
	maxShown = 200
	maxLines = 10
)

func (w *Watch) changedNotice(check *Check) *Notice {
	return w.notice("changed", w.Name+" has changed", check.Change())
}

func (w *Watch) metNotice(check *Check) *Notice {
	subject := w.Name
	if w.When.Value != onlyValue && w.When.Value != w.Name {
		subject += ": " + w.When.Value
	}
	return w.notice("met", subject+" "+w.When.String(), append([]string{check.Change()}, check.Warnings...)...)
}

func (w *Watch) brokenNotice(check *Check) *Notice {
	last := ""
	if check.Changed {
		last = check.Change()
	} else if check.Previous != nil {
		last = "It last read " + textutil.OneLine(check.Previous.String(), maxShown)
	}
	return w.notice("broken", "The watch "+w.Name+" is broken", check.Problem, last, "It keeps trying, and won't repeat this message.")
}

// notice ends the lines with the page's address, or else its site.
func (w *Watch) notice(kind, title string, lines ...string) *Notice {
	lines = slices.DeleteFunc(append(lines, cmp.Or(w.URL, w.Site)), func(line string) bool { return line == "" })
	return &Notice{Kind: kind, Title: textutil.OneLine(title, maxShown), Text: strings.Join(lines, "\n")}
}

// Change gives the old and the new of each value that differs. If none does, it gives the values.
func (c *Check) Change() string {
	if !c.Changed {
		return textutil.OneLine(c.Values.String(), maxShown)
	}
	all := maps.Clone(c.Previous)
	maps.Copy(all, c.Values)
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !reflect.DeepEqual(c.Previous[name], c.Values[name]) {
			change := labelOf(name) + describeChange(linesOf(c.Previous[name]), linesOf(c.Values[name]))
			parts = append(parts, strings.TrimSpace(strings.Replace(change, " \n", "\n", 1)))
		}
	}
	return strings.Join(parts, "\n")
}

// describeChange is "old → new" for one line, and for more the lines that went and came.
func describeChange(was, is []string) string {
	if len(was) <= 1 && len(is) <= 1 {
		before, after := fromDifference(strings.Join(was, ""), strings.Join(is, ""))
		return cmp.Or(before, nothing) + " → " + cmp.Or(after, nothing)
	}
	return cmp.Or(linesOnlyIn(was, is, "- ")+linesOnlyIn(is, was, "+ "), "the same entries in another order")
}

// fromDifference shortens two long texts so that the place where they part stays in view.
func fromDifference(a, b string) (string, string) {
	const context = 40
	x, y, same := []rune(a), []rune(b), 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	if same > context && max(len(x), len(y)) > maxShown {
		a, b = "…"+string(x[same-context:]), "…"+string(y[same-context:])
	}
	return textutil.OneLine(a, maxShown), textutil.OneLine(b, maxShown)
}

// linesOnlyIn lists the lines that others lacks, each after a line break and a mark.
func linesOnlyIn(lines, others []string, mark string) (text string) {
	left, count := map[string]int{}, 0
	for _, line := range others {
		left[line]++
	}
	for _, line := range lines {
		if left[line]--; left[line] >= 0 {
			continue
		}
		if count++; count <= maxLines {
			text += "\n" + mark + textutil.OneLine(line, maxShown)
		}
	}
	if count > maxLines {
		text += fmt.Sprintf("\n%sand %d more", mark, count-maxLines)
	}
	return text
}

// recipients are the channels that the watch names or, if it names none, those that take watches. With none left, it is the desktop.
func (s *Spec) recipients(cfg *config.Config) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels)) {
		byDefault := len(s.Notify) == 0 && slices.Contains(cfg.Channels[name].Send, config.SendWatches)
		if byDefault || slices.Contains(s.Notify, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 || slices.Contains(s.Notify, Desktop) && !slices.Contains(names, Desktop) {
		names = append(names, Desktop)
	}
	return names
}

// post puts a check's notice in the outbox, for each of its channels.
func post(ctx context.Context, tx *sql.Tx, box *outbox.Outbox, cfg *config.Config, check *Check) error {
	message := outbox.Message{Kind: outbox.Watch, Title: check.Notice.Title, Text: check.Notice.Text, Data: json.RawMessage(encode(check))}
	if console := cfg.Reports.ConsoleURL; console != "" {
		message.Link = console + "/#/watches/" + check.Name
	}
	key := fmt.Sprint("watch ", check.Name, " ", check.At.UnixNano())
	for _, name := range check.Notice.To {
		if _, isChannel := cfg.Channels[name]; !isChannel {
			continue
		}
		if err := box.Put(ctx, tx, name, "", key, message); err != nil {
			return err
		}
	}
	return nil
}

// deliver sends what waits for the channels, and says what is left over. That stays in the outbox.
func (s *Service) deliver(ctx context.Context, cfg *config.Config, names []string) (warnings []string) {
	for _, name := range names {
		if _, isChannel := cfg.Channels[name]; !isChannel {
			continue
		}
		if err := s.deliverTo(ctx, cfg, name); err != nil {
			warnings = append(warnings, fmt.Sprintf("a message to %s waits for the next check, or for a daemon: %v", name, err))
		}
	}
	return warnings
}

func (s *Service) deliverTo(ctx context.Context, cfg *config.Config, name string) error {
	const patience = 3 * time.Second // a chat channel takes a message a second
	box := notify.Outbox(s.queue)
	for began := time.Now(); ; {
		piles, err := outbox.Waiting(ctx, s.queue.DB)
		at := slices.IndexFunc(piles, func(pile outbox.Pile) bool { return pile.Destination == name })
		if err != nil || at < 0 {
			return err
		}
		to, err := notify.Channel(cfg, name)
		if err != nil {
			return err
		}
		sent, err := box.Deliver(ctx, to)
		switch {
		case err != nil:
			return err
		case !sent && piles[at].Error != "":
			return errors.New(piles[at].Error)
		case sent && piles[at].Waiting == 1:
			return nil
		case time.Since(began) > patience:
			return errors.New("others are ahead of it")
		case !sent:
			delay.Sleep(ctx, 100*time.Millisecond)
		}
	}
}
