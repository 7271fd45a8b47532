package outbox

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/errand/errand/internal/config"
)

// chatLength is within what Discord takes, and about what Slack shows unfolded.
const chatLength = 1900

// Chat sends to Slack, Discord or a plain webhook.
type Chat struct{ Service, URL string }

// Send implements Sender.
func (c Chat) Send(ctx context.Context, letter Letter) error {
	title, text := Defuse(letter.Title), Defuse(letter.Text)
	link := strings.TrimRight("\n"+letter.Link, "\n")
	room := chatLength - len(title) - len(link)
	address, header := c.URL, http.Header{}
	var body any
	switch c.Service {
	case config.Slack:
		escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
		body = map[string]any{"text": "*" + escape(title) + "*" + escape(Block(text, room)+link), "unfurl_links": false, "unfurl_media": false}
	case config.Discord:
		const suppressEmbeds = 1 << 2
		body = map[string]any{"content": "**" + title + "**" + Block(text, room) + link, "allowed_mentions": map[string]any{"parse": []string{}}, "flags": suppressEmbeds}
		u, _ := url.Parse(address) // checked with the settings
		query := u.Query()
		query.Set("wait", "true") // without it, Discord reports success for a message that it did not save
		u.RawQuery = query.Encode()
		address = u.String()
	default:
		header.Set("Idempotency-Key", letter.ID)
		message := letter.Message
		message.Title, message.Text = title, strings.TrimSpace(title+"\n"+text)
		body = struct {
			Version int    `json:"version"`
			ID      string `json:"id"`
			Message
		}{1, letter.ID, message}
	}
	_, err := Call(ctx, http.MethodPost, address, header, body)
	return err
}
