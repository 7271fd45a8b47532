package server

import (
	"context"

	"github.com/errand/errand/internal/job"
)

// Standing says whether a conversation waits for the person, to a client that doesn't follow its events.
type Standing struct {
	State string `json:"state" enum:"idle,working,asking,blocked" doc:"asking has an approval or a question open; blocked has ended where only a person can go on."`
}

func (s *Server) addStanding() {
	route(s, "GET /v1/conversations/{id}/standing", "See whether a conversation waits", func(ctx context.Context, in *byID) (Standing, error) {
		c, err := s.conversation(ctx, in.ID)
		if err != nil {
			return Standing{}, err
		}
		if state := c.state(); state != "idle" {
			return Standing{state}, nil
		}
		last, err := c.log.last(ctx)
		if last.Result != nil && last.Result.Status == job.Blocked {
			return Standing{"blocked"}, nil
		}
		return Standing{"idle"}, err
	})
}
