package intercept

// Challenge is a server's or a proxy's demand for a user name and a password.
type Challenge struct {
	Origin string
	Proxy  bool
	// Rejected says that it had been given them, and asked again.
	Rejected bool
}

type authEvent struct {
	ID        string `json:"requestId"`
	Frame     string `json:"frameId"`
	Challenge struct {
		Source string `json:"source"`
		Origin string `json:"origin"`
	} `json:"authChallenge"`
}

type authParams struct {
	ID       string `json:"requestId"`
	Response struct {
		Kind     string `json:"response"`
		User     string `json:"username,omitempty"`
		Password string `json:"password,omitempty"`
	} `json:"authChallengeResponse"`
}

// onAuthRequired answers a challenge once. Otherwise the browser does as it would: it asks the person, or fails the request.
func (in *Interceptor) onAuthRequired(session string, e authEvent) {
	params := authParams{ID: e.ID}
	params.Response.Kind = "Default"
	challenge := Challenge{Origin: e.Challenge.Origin, Proxy: e.Challenge.Source == "Proxy"}
	attempt := authAttempt{e.ID, challenge}
	challenge.Rejected = in.answered[attempt]
	c := in.clientToAuthenticate(session, e.Frame)
	if c == nil {
		in.conn.Send(session, "Fetch.continueWithAuth", params)
		return
	}
	in.tasks.Go(func() {
		var known bool
		if !challenge.Rejected { // a keyring may take its time
			params.Response.User, params.Response.Password, known = c.hooks.Credentials(challenge)
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		if len(in.answered) >= maxRemembered {
			clear(in.answered)
		}
		if known {
			params.Response.Kind, in.answered[attempt] = "ProvideCredentials", true
		} else {
			c.input.unanswered = &challenge
		}
		in.conn.Send(session, "Fetch.continueWithAuth", params)
	})
}

// authAttempt is one request's meeting with one server or proxy.
type authAttempt struct {
	request string
	Challenge
}

// clientToAuthenticate gives the client whose request was challenged or, for that of a worker without rules, any client.
func (in *Interceptor) clientToAuthenticate(session, frame string) *Client {
	if j := in.jobAt(session); j != nil {
		return j.client
	}
	if t := in.frames[frame]; t != nil {
		return t.job.client
	}
	for c := range in.clients {
		if in.config.Launched {
			return c
		}
	}
	return nil
}

// Unanswered gives the latest challenge since the latest input that the client had no good answer to, or nil.
func (c *Client) Unanswered() *Challenge {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	return c.input.unanswered
}
