package read

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/read/youtube"
)

func (r *Reader) readVideo(ctx context.Context, id string, opts Options) (*Document, error) {
	client := r.client()
	send := func(address string, body []byte) ([]byte, error) {
		method := http.MethodGet
		if body != nil {
			method = http.MethodPost
		}
		request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("User-Agent", youtube.UserAgent)
		if body != nil {
			request.Header.Set("Content-Type", "application/json")
		}
		response, err := r.send(client, request)
		if status, ok := errors.AsType[*StatusError](err); ok && status.Status == http.StatusTooManyRequests {
			return nil, fmt.Errorf("HTTP 429: %w", youtube.ErrChallenged)
		}
		return response.Body, err
	}
	doc, err := youtube.Transcript(send, cmp.Or(r.YouTubeOrigin, youtube.Origin), id, opts.Language, r.Face)
	if errors.Is(err, youtube.ErrChallenged) {
		err = hiddenCause{fmt.Errorf("%w; try from another network, or %s", err, r.Face.Say(advice.OpenVideoInTask)), ErrWall}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the video %s: %w", id, err)
	}
	doc.Rung = RungHTTP
	return doc, nil
}
