package engine

import (
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
)

// OpenReadOnly gives an unattended job a headless browser of its own, from which no write can leave. It uses no model and leaves no trace.
// The browser has the named profile, or else no cookies, whatever the settings say. named are the private addresses that it may open.
// Close the job afterwards.
func OpenReadOnly(cfg *config.Config, command, profile string, named []string) (*Job, error) {
	own := *cfg
	own.Browser.Profile, own.Browser.Headless, own.Browser.Extension, own.StorageState = profile, true, false, ""
	own.Writes.Mode = guard.ReadOnly
	if profile != "" {
		own.Browser.CDP = ""
	}
	j, err := newJob(&own, command, "", Request{Yes: true, Named: named, Unattended: &Unattended{Mode: guard.ReadOnly}})
	if err != nil {
		return nil, err
	}
	j.openSession(llm.Info{})
	return j, nil
}
