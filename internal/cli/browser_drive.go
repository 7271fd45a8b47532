package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/cli/verb"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/daemon"
	"github.com/errand/errand/internal/tool"
)

const pollGap = 100 * time.Millisecond

// driver carries out the commands of one `errand browser` through the daemon.
type driver struct {
	*app
	flags    *driveFlags
	home     config.Home
	session  string
	settings daemon.Settings
	client   *daemon.Client
}

// report is what a command did, as --json prints it.
type report struct {
	OK      bool         `json:"ok"`
	Outcome tool.Outcome `json:"outcome,omitempty"`
	Text    string       `json:"text"`
	Value   any          `json:"value,omitempty"`
	// Notes are errand's remarks on a result whose Text is bare data.
	Notes       []string `json:"notes,omitempty"`
	URL         string   `json:"url,omitempty"`
	Title       string   `json:"title,omitempty"`
	NeedsPerson string   `json:"needs_person,omitempty"`

	status int
	// changes are the lines of Text that follow its outcome and its value.
	changes []string
}

func (d *driver) runAll(ctx context.Context, commands []verb.Command, batch bool) error {
	var reports []report
	var exit error
	for i, command := range commands {
		r, err := d.run(ctx, command, d.flags.quiet && (!batch || i < len(commands)-1))
		if err != nil {
			exit = daemonExit(err)
			r = report{Outcome: tool.Failed, Text: "failed: " + exit.Error()}
		} else if !d.flags.json {
			for _, note := range r.Notes {
				fmt.Fprintln(d.Err, printable(note))
			}
			d.printResult(r.Text)
		}
		if reports = append(reports, r); r.OK {
			continue
		}
		if exit == nil {
			exit = &exitError{status: r.status}
		}
		if i < len(commands)-1 && ctx.Err() == nil {
			fmt.Fprintf(d.Err, "errand: stopped at command %d of %d\n", i+1, len(commands))
		}
		break
	}
	switch {
	case d.flags.json && batch:
		return errors.Join(exit, d.printJSON(reports))
	case d.flags.json:
		return errors.Join(exit, d.printJSON(reports[0]))
	}
	return exit
}

// printResult keeps a page's control characters from a terminal, and leaves them in for a pipe.
func (d *driver) printResult(text string) {
	if isTerminal(d.Out) {
		text = printable(text)
	}
	fmt.Fprintln(d.Out, text)
}

func (d *driver) run(ctx context.Context, command verb.Command, quiet bool) (r report, err error) {
	if len(command.Calls) == 0 {
		return d.manage(ctx, command)
	}
	if command.Until != "" {
		return d.poll(ctx, command)
	}
	var texts []string
	for _, call := range command.Calls {
		result, err := d.call(ctx, call)
		if err != nil {
			return r, err
		}
		r = present(command, result, quiet)
		if texts = append(texts, r.Text); !r.OK {
			break
		}
	}
	r.Text = strings.Join(texts, "\n")
	return r, nil
}

func (d *driver) call(ctx context.Context, call verb.Call) (result daemon.ToolResult, err error) {
	args, err := json.Marshal(call.Args)
	if err != nil {
		return result, err
	}
	for range 3 {
		if d.client == nil {
			if d.client, err = daemon.Connect(ctx, d.home, daemon.ThisBuild(version()), "serve", "--on-demand"); err != nil {
				return result, err
			}
			if d.client.Replaced {
				fmt.Fprintln(d.Err, "errand: the daemon was of an older errand and has been replaced, which closed its sessions")
			}
		}
		result, err = d.client.CallTool(ctx, daemon.ToolCall{Session: d.session, Settings: d.settings, Tool: call.Tool, Arguments: args})
		if !daemon.NotBegun(err) {
			break
		}
		d.hangUp()
	}
	// What is seen on a blank page must not pass for news of the page that an expired session had.
	if result.Opened && !slices.Contains([]string{"browser_navigate", "browser_tabs", "browser_resize", "browser_emulate_media"}, call.Tool) {
		fmt.Fprintf(d.Err, "errand: the session %q had no page: begin with `errand browser open URL`\n", d.session)
	}
	return result, err
}

func (d *driver) hangUp() {
	if d.client != nil {
		d.client.Close()
		d.client = nil
	}
}

// poll repeats a look until it gives what is waited for.
func (d *driver) poll(ctx context.Context, command verb.Command) (report, error) {
	var changes []string
	for deadline := time.Now().Add(command.Limit); ; {
		result, err := d.call(ctx, command.Calls[0])
		if err != nil {
			return report{}, err
		}
		r := present(command, result, false)
		if !r.OK {
			return r, nil
		}
		value, _ := r.Value.(json.RawMessage)
		met := string(value) == command.Until
		changes = slices.Concat(changes, r.Notes, r.changes)
		switch {
		case met && len(changes) == 0:
			r.Outcome, r.Text = tool.Unchanged, "waited for "+command.Awaited
		case met:
			r.Outcome, r.Text = tool.Changed, "waited for "+command.Awaited
		case time.Now().After(deadline):
			r.OK, r.status, r.Outcome, r.Text = false, exitFailed, tool.Failed, fmt.Sprintf("waited %v for %s in vain", command.Limit, command.Awaited)
		default:
			time.Sleep(pollGap)
			continue
		}
		r.Value, r.Notes, r.Text = nil, nil, strings.Join(append([]string{string(r.Outcome) + ": " + r.Text}, changes...), "\n")
		return r, nil
	}
}

// manage lists or closes sessions, for which no daemon is started.
func (d *driver) manage(ctx context.Context, command verb.Command) (r report, err error) {
	if d.client == nil {
		if d.client, err = daemon.Dial(ctx, d.home); err != nil && !errors.Is(err, daemon.ErrNotRunning) {
			return r, err
		}
	}
	if command.Verb == "close" {
		var closed []string
		if d.client != nil {
			if closed, err = d.client.CloseSession(ctx, d.session, command.All); err != nil {
				return r, err
			}
		}
		if len(closed) == 0 {
			return report{OK: true, Outcome: tool.Unchanged, Text: "unchanged: no such session is open"}, nil
		}
		return report{OK: true, Outcome: tool.Changed, Text: "changed: closed " + strings.Join(closed, ", ")}, nil
	}
	sessions := []daemon.SessionInfo{}
	if d.client != nil {
		if sessions, err = d.client.Sessions(ctx); err != nil {
			return r, err
		}
	}
	return report{OK: true, Text: describeSessions(sessions), Value: sessions}, nil
}

func describeSessions(sessions []daemon.SessionInfo) string {
	if len(sessions) == 0 {
		return "no sessions"
	}
	lines := make([]string, len(sessions))
	for i, s := range sessions {
		if lines[i] = s.Name + " " + inline(s.URL, 200); s.Profile != "" {
			lines[i] += " (profile " + s.Profile + ")"
		} else if s.Attached {
			lines[i] += " (--cdp)"
		}
	}
	return strings.Join(lines, "\n")
}
