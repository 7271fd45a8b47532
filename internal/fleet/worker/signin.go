package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/registry"
)

const (
	signInTime = 15 * time.Minute
	// quietTime is how long after a person's last input the canary is looked at.
	quietTime = 1500 * time.Millisecond
)

// SignIn takes a slot once it is free, and puts a login's page in the live view. It gives the view's name.
// The slot goes back to work when its canary shows the login, or the person hands the browser back.
// The login may be left out if there is only one.
func (w *Worker) SignIn(ctx context.Context, slotName, login string) (view string, _ error) {
	at := slices.IndexFunc(w.slots.all, func(s *slot) bool { return s.name == slotName || s.profile == slotName })
	if at < 0 {
		return "", fmt.Errorf("the slot %.80q on %s (sign in through the daemon that has it): %w", slotName, w.Name, fleet.ErrNotFound)
	}
	s := w.slots.all[at]
	canary, err := w.chooseCanary(login)
	if err != nil {
		return "", err
	}
	var begun bool
	if w.slots.update(func() { begun = s.signingIn }); begun {
		return s.profile, nil
	}
	if w.slots.take(ctx, 0, 0, func(other *slot) bool { return other == s }) == nil {
		return "", ctx.Err()
	}
	w.slots.update(func() { s.signingIn = true })
	shown := make(chan error, 1)
	if !w.use(func() {
		defer w.slots.release(s)
		w.attend(s, canary, shown)
	}) {
		return "", errors.New("the daemon is stopping")
	}
	return s.profile, <-shown
}

func (w *Worker) chooseCanary(login string) (*registry.Canary, error) {
	entries, err := registry.Load(w.cfg.Fleet.Registry)
	if err != nil {
		return nil, err
	}
	if names := slices.Collect(maps.Keys(entries.Canaries)); login == "" && len(names) == 1 {
		login = names[0]
	}
	if _, err := entries.Find(registry.Canaries, login); err != nil {
		return nil, &fleet.Refusal{Reason: "name a login: " + err.Error()}
	}
	return entries.Canaries[strings.ToLower(login)], nil
}

// attend stays with a person who signs in. It sends on shown once.
func (w *Worker) attend(s *slot, canary *registry.Canary, shown chan<- error) {
	ctx, cancel := context.WithTimeout(w.taking, signInTime)
	defer cancel()
	if err := w.warm(s); err != nil {
		shown <- err
		return
	}
	session, closeSession := s.OpenSignIn(s.settings)
	defer closeSession()
	if opened := session.Navigate(ctx, canary.SignIn); opened.Err != nil && opened.Wall == "" {
		shown <- errors.New(opened.Detail)
		return
	}
	session.SetControl(browser.ByPerson)
	defer w.options.Show(s.profile, fmt.Sprintf("Sign %s in to %s", s.profile, canary.Name), session)()
	shown <- nil

	var handedBack sync.WaitGroup
	defer handedBack.Wait()
	defer cancel()
	handedBack.Go(func() {
		session.Tabs(ctx) // no call begins while the person has control
		cancel()
	})
	for inputs, probed, goesOn := 0, 0, true; goesOn; {
		goesOn = delay.Sleep(ctx, quietTime)
		before := inputs
		// Twice after each burst of input, since the site may have been slow to answer.
		if inputs = session.Handled(); inputs != before {
			probed = 0
		}
		if goesOn && (inputs != before || inputs == 0 || probed == 2) {
			continue
		}
		probed++
		if probe := w.probe(s, canary, false); probe.Finding == fleet.SignedIn {
			w.recordProbes([]fleet.Probe{probe})
			return
		}
	}
}
