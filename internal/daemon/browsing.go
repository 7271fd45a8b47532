package daemon

import (
	"context"
	"encoding/json"
	"time"

	"github.com/errand/errand/internal/access"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/tool"
)

const (
	methodCall     = "browser.call"
	methodSessions = "browser.sessions"
	methodClose    = "browser.close"
)

// Settings are a client's flags and configuration. The daemon has none of its own. Paths are absolute.
type Settings struct {
	Executable string          `json:"executable,omitempty"`
	Args       []string        `json:"args,omitempty"`
	Headless   bool            `json:"headless,omitempty"`
	Profile    string          `json:"profile,omitempty"`
	CDP        string          `json:"cdp,omitempty"`
	Extension  bool            `json:"extension,omitempty"`
	Budget     int             `json:"snapshot_tokens,omitempty"`
	Downloads  string          `json:"downloads,omitempty"`
	Safety     engine.Safety   `json:"safety"`
	Access     access.Settings `json:"access,omitzero"`
	// Given names the flags that came with this very call. An open session keeps its own settings for the rest.
	Given []string `json:"given,omitempty"`
}

// ToolCall asks for one browser tool to run in a session, which is opened if need be.
type ToolCall struct {
	Session   string          `json:"session"`
	Settings  Settings        `json:"settings"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

// ToolResult is what a ToolCall did.
type ToolResult struct {
	Outcome tool.Outcome `json:"outcome,omitempty"`
	Text    string       `json:"text"`
	// BodyAt is the byte of Text at which errand's own lines end, and the page or the data begins.
	BodyAt int `json:"body_at"`
	// Headline, Value and Notes are those lines as data. A call that never reached the browser has only a Headline.
	Headline string         `json:"headline,omitempty"`
	Value    string         `json:"value,omitempty"`
	Notes    []browser.Note `json:"notes,omitempty"`
	URL      string         `json:"url,omitempty"`
	Title    string         `json:"title,omitempty"`
	// NeedsPerson says why only a person can go on.
	NeedsPerson string `json:"needs_person,omitempty"`
	// BadCall is set if the arguments or the settings are at fault.
	BadCall bool `json:"bad_call,omitempty"`
	// Opened is set if the session was not open before.
	Opened bool `json:"opened,omitempty"`
}

// Failed reports whether the call did not do what was asked.
func (r ToolResult) Failed() bool { return r.Outcome == tool.Failed || r.Outcome == tool.Blocked }

// SessionInfo describes an open session.
type SessionInfo struct {
	Name     string    `json:"name"`
	URL      string    `json:"url"`
	Title    string    `json:"title"`
	Profile  string    `json:"profile,omitempty"`
	Attached bool      `json:"attached,omitempty"`
	LastUsed time.Time `json:"last_used"`
}

type closeParams struct {
	Session string `json:"session"`
	All     bool   `json:"all"`
}

// CallTool runs a browser tool.
func (c *Client) CallTool(ctx context.Context, call ToolCall) (result ToolResult, err error) {
	err = c.Call(ctx, methodCall, call, &result)
	return result, err
}

// Sessions lists the open sessions by name.
func (c *Client) Sessions(ctx context.Context) (sessions []SessionInfo, err error) {
	err = c.Call(ctx, methodSessions, nil, &sessions)
	return sessions, err
}

// CloseSession closes a session or, with all, every session and browser. It names those that were open.
func (c *Client) CloseSession(ctx context.Context, name string, all bool) (closed []string, err error) {
	err = c.Call(ctx, methodClose, closeParams{Session: name, All: all}, &closed)
	return closed, err
}
