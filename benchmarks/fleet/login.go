package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet"
)

// login signs a slot in to a real DokuWiki through the live view, has the wiki end that session, and counts the alerts that reach a webhook.
func login(s *stage) {
	apps, dir := filepath.Join(cmp.Or(os.Getenv("SHARED"), "../shared"), "apps", "apps"), must(os.MkdirTemp("", "apps-"))
	defer os.RemoveAll(dir)
	defer exec.Command(apps, "down", dir).Run() //nolint:errcheck // it may not be up
	must(exec.Command(apps, "up", dir).Output())
	var info struct {
		Wiki struct {
			URL    string
			Logins []struct{ Username, Password string }
		}
	}
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "apps.json"))), &info))
	wiki, account := strings.TrimSuffix(strings.TrimSuffix(info.Wiki.URL, "doku.php"), "/")+"/doku.php", info.Wiki.Logins[0]

	alerts := make(chan string, 100)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { alerts <- string(must(io.ReadAll(r.Body))) }))
	defer chat.Close()
	s.settings = fmt.Sprintf("probe = '3s'\nrecheck = '1s'\nregistry = %q\n[notify.team]\nservice = 'webhook'\nurl = %q\nsend = ['escalations']\n", s.Config.Fleet.Registry, chat.URL)
	canary := fmt.Sprintf("version: 1\nurl: %s?id=start\nshows: Logged in as\nsign_in: %[1]s?do=login\n", wiki)
	check(os.WriteFile(filepath.Join(s.Config.Fleet.Registry, "canaries", "wiki.yaml"), []byte(canary), 0o600))
	daemon := s.serve("worker")
	await := func(what string, holds func(*fleet.Status) bool) {
		for deadline := time.Now().Add(3 * time.Minute); !holds(must(s.Status(ctx))); time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				panic("never: " + what)
			}
		}
		fmt.Println(what)
	}
	awaitHealth := func(health fleet.Health) {
		await("the slot is "+string(health), func(now *fleet.Status) bool {
			return len(now.Slots) > 0 && len(now.Slots[0].Logins) > 0 && now.Slots[0].Logins[0].Health == health
		})
	}
	signIn := func() {
		open := exec.Command(s.errand, "fleet", "sign-in", "slot-1")
		open.Env, open.Stderr = daemon.Env, os.Stderr
		must(open.Output())
		endpoint := must(config.Home(filepath.Join(s.dir, "worker")).Endpoint())
		view, _, err := websocket.Dial(ctx, endpoint.URL+"/v1/browsers/slot-1/live", &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + endpoint.Token}}}) //nolint:bodyclose // the library does
		check(err)
		defer view.CloseNow() //nolint:errcheck // the daemon closes it first
		for _, g := range []browser.Gesture{{Kind: "text", Text: account.Username}, {Kind: "keydown", Key: "Tab"}, {Kind: "text", Text: account.Password}, {Kind: "keydown", Key: "Enter"}} {
			check(wsjson.Write(ctx, view, g))
			time.Sleep(300 * time.Millisecond)
		}
		awaitHealth(fleet.Green)
	}
	await("the daemon is up", func(now *fleet.Status) bool { return len(now.Slots) > 0 })
	signIn()

	// With its session gone, the wiki would take the slot's cookie for a password. So that is changed for a while.
	users := filepath.Join(dir, "opt", "etc", "dokuwiki", "users.auth.php")
	known := must(os.ReadFile(users))
	check(os.WriteFile(users, []byte(strings.Replace(string(known), account.Username+":", account.Username+":x", 1)), 0o600))
	for _, session := range must(filepath.Glob(filepath.Join(dir, "tmp", "sess_*"))) {
		check(os.Remove(session))
	}
	awaitHealth(fleet.Yellow)
	awaitHealth(fleet.Red)
	task := addAll(s.Queue, 1, func(int) fleet.Spec {
		return fleet.Spec{Type: fleet.Script, Procedure: "headline", Target: wiki + "?id=start"}
	})[0]
	time.Sleep(20 * time.Second) // for several more probes
	fmt.Printf("its task has had %d tries\n", must(s.Get(ctx, task)).Tries)
	check(os.WriteFile(users, known, 0o600))
	signIn()
	await("its task has begun", func(*fleet.Status) bool { return must(s.Get(ctx, task)).Tries > 0 })
	s.awaitIdle(100 * time.Millisecond)
	if fmt.Printf("it has %s; alerts: %d\n", must(s.Get(ctx, task)).State, len(alerts)); len(alerts) != 1 || s.counts()[fleet.Succeeded] != 1 {
		panic("there must be exactly one alert, and the task must succeed")
	}
	fmt.Println(<-alerts)
}
