package chrome

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	_ "modernc.org/sqlite" // the browser's history is a SQLite file

	"github.com/errand/errand/internal/disk"
)

// KeepSessionCookies is the flag with which a browser starts with the session cookies that it last had.
const KeepSessionCookies = "--restore-last-session"

// quitTime is how long a browser gets to close its windows.
const quitTime = 15 * time.Second

// SignIn opens an address in an ordinary browser on a lasting profile. Nothing is attached to it, since Google and others refuse
// a sign-in from a browser that is being debugged. It returns, with the origins that were visited, once the person has closed
// the browser or finished is closed. The session cookies survive only if the profile is next opened with KeepSessionCookies.
func SignIn(ctx context.Context, config Config, address string, opened func(), finished <-chan struct{}) (origins []string, err error) {
	p, err := newProcess(ctx, config)
	if err != nil {
		return nil, err
	}
	defer p.cleanUp()
	if err := continueSessions(p.dataDir, true); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, continueSessions(p.dataDir, false)) }()
	began := time.Now()
	if err := p.startOrdinary(append(config.signInFlags(p.dataDir), address)); err != nil {
		return nil, fmt.Errorf("can't start %s: %w", p.path, err)
	}
	defer p.janitor()
	opened()
	select {
	case <-p.exited:
		if !p.cmd.ProcessState.Success() {
			err = fmt.Errorf("the browser ended with an error; %s", p.Complaint())
		}
	case <-finished:
		err = p.quit()
	case <-ctx.Done():
		err = errors.Join(ctx.Err(), p.quit())
	}
	killAll(p.cmd.Process)
	<-p.exited
	if err != nil {
		return nil, err
	}
	return visitedSince(ctx, p.dataDir, began), nil
}

// continueSessions switches the browser's setting "Continue where you left off". Without it, closing the last window drops
// the session cookies. The tabs that it would open again are forgotten.
func continueSessions(dataDir string, on bool) error {
	file := filepath.Join(dataDir, "Default", "Preferences")
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var preferences map[string]json.RawMessage
	if err := json.Unmarshal(data, &preferences); err != nil || preferences == nil {
		return fmt.Errorf("%s is damaged: delete it, which keeps the profile's logins", file)
	}
	delete(preferences, "session")
	if on {
		preferences["session"] = json.RawMessage(`{"restore_on_startup":1}`)
	}
	if data, err = json.Marshal(preferences); err != nil {
		return err
	}
	return errors.Join(disk.Replace(file, data), os.RemoveAll(filepath.Join(dataDir, "Default", "Sessions")))
}

func (p *Process) startOrdinary(flags []string) error {
	log, err := os.Create(p.logPath())
	if err != nil {
		return err
	}
	defer log.Close()
	p.cmd = exec.Command(p.path, flags...)
	p.cmd.Stderr = log
	setApart(p.cmd, p.Scratch)
	if err := p.cmd.Start(); err != nil {
		return err
	}
	p.watch(nil)
	return nil
}

// quit ends the browser as its menu would, so that it writes its cookies.
func (p *Process) quit() error {
	askToQuit(p.cmd.Process)
	select {
	case <-p.exited:
		return nil
	case <-time.After(quitTime):
		return errors.New("the browser did not quit when asked, so the newest cookies may be lost; sign in again, and close its windows yourself")
	}
}

// visitedSince reads origins from a profile's history. They only widen what an export covers, so a failure gives none.
func visitedSince(ctx context.Context, dataDir string, since time.Time) (origins []string) {
	// Chrome counts microseconds from 1601.
	const unixEpoch = 11_644_473_600_000_000
	history := filepath.Join(dataDir, "Default", "History")
	if _, err := os.Stat(history); err != nil {
		return nil
	}
	db, err := sql.Open("sqlite", history)
	if err != nil {
		return nil
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, "SELECT url FROM urls WHERE last_visit_time >= ?", since.UnixMicro()+unixEpoch)
	if err != nil {
		return nil
	}
	defer rows.Close()
	for rows.Next() {
		var address string
		if rows.Scan(&address) != nil {
			return nil
		}
		if page, err := url.Parse(address); err == nil && (page.Scheme == "http" || page.Scheme == "https") {
			origins = append(origins, page.Scheme+"://"+page.Host)
		}
	}
	if rows.Err() != nil {
		return nil
	}
	slices.Sort(origins)
	return slices.Compact(origins)
}
