package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/relay/relaytest"
	"github.com/errand/errand/internal/guard"
)

// TestOverTheExtension runs this file's tests, and a cross-section of the others, through the real extension and host.
// ERRAND_TEST_TRANSPORT=extension runs them all that way.
func TestOverTheExtension(t *testing.T) {
	if overExtension {
		t.Skip("this is that run")
	}
	const chosen = "^Test(Extension.*|FramesAtAnyScale|ButtonsAndModifiers|Uploads|Dialogs|Tabs|Downloads|ReadOnlyHoldsEverywhere|AWaitingWrite.*|ADeniedHostGetsNothing|AMenuGives.*)$"
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", chosen)
	cmd.Env = append(os.Environ(), "ERRAND_TEST_TRANSPORT=extension")
	if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "--- SKIP") {
		t.Errorf("%v\n%s", err, out)
	}
}

// notOverExtension skips a test that does not apply through the extension, and says why.
func notOverExtension(t *testing.T, why string) {
	if overExtension {
		t.Skip(why)
	}
}

// atTheirs serves a site, and gives a session in the person's browser.
func atTheirs(t *testing.T, served pages, options SessionOptions) *site {
	if !overExtension {
		t.Skip("TestOverTheExtension runs it")
	}
	return serve(t, served).in(ownBrowser(t), options)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) theirTab(address string) *relaytest.Page {
	s.Helper()
	page, err := sharedPerson.OpenTab(s.Context(), address)
	s.must(err)
	s.Cleanup(func() {
		_ = sharedPerson.Eval(context.Background(), fmt.Sprintf("chrome.tabs.remove(%d)", page.TabID), nil)
	})
	return page
}

func (s *site) given(address string) *relaytest.Page {
	s.Helper()
	page := s.theirTab(address)
	s.must(sharedPerson.Give(s.Context(), page.TabID))
	s.Give(page.TabID)
	return page
}

// person does something with the extension's APIs.
func (s *site) person(format string, args ...any) {
	s.Helper()
	s.must(sharedPerson.Eval(s.Context(), fmt.Sprintf(format, args...), nil))
}

// tabsAre waits until the site's tabs are as listed: each one's path, then its group's title if it has one.
func (s *site) tabsAre(want string) {
	s.Helper()
	list := fmt.Sprintf(`chrome.tabs.query({}).then((tabs) => Promise.all(tabs.filter((t) => t.url.startsWith(%q)).map(async (t) =>
		new URL(t.url).pathname + (t.groupId < 0 ? '' : ':' + (await chrome.tabGroups.get(t.groupId)).title)))).then((all) => all.sort().join(' '))`, s.url)
	if sharedPerson.Wait(s.Context(), fmt.Sprintf("%s.then((got) => got === %q)", list, want)) != nil {
		var got string
		s.must(sharedPerson.Eval(s.Context(), list, &got))
		s.Fatalf("the tabs are %q, want %q", got, want)
	}
}

// untilLost waits until the session has heard that its current tab has gone.
func (s *site) untilLost() {
	_, _ = s.current.until(s.Context(), startTime, func() bool { return s.current.closed })
}

func TestExtensionTouchesOnlyWhatItWasGiven(t *testing.T) {
	s := atTheirs(t, pages{
		"/given": `<input value="draft"><iframe src="{{other}}/inner"></iframe><a href="/popup" target="_blank">More</a>`,
		"/inner": alive, "/popup": alive, "/own": alive, "/private": alive,
	}, SessionOptions{})
	private := s.theirTab(s.url + "/private")
	s.Give(private.TabID)
	s.want(s.Snapshot(t.Context(), View{}), "failed", "has not given it", "!Ping")

	page := s.given(s.url + "/given")
	s.person(`chrome.tabs.group({tabIds: [%d, %d]}).then((id) => chrome.tabGroups.update(id, {title: 'Work'}))`, page.TabID, private.TabID)
	s.must(page.Eval(t.Context(), `document.querySelector('input').value = 'unsaved'`, nil))
	s.shows(s.url+"/given", `value="unsaved"`)
	s.click("Ping", "changed", "alive")
	s.click("More", "changed", "opened as 1: "+s.url+"/popup")
	s.want(s.NewTab(t.Context(), s.url+"/own"), "navigated")
	s.want(s.Tabs(t.Context()), "0: "+s.url+"/given", "2: ", "!3: ", "!private")
	s.tabsAre("/given:errand /own:errand /popup:errand /private:Work")

	s.Close()
	s.tabsAre("/given:Work /private:Work")
	s.must(page.Wait(t.Context(), `document.querySelector('input').value === 'unsaved'`))
	s.Give(page.TabID)
	s.want(s.Snapshot(t.Context(), View{}), "failed", "has not given it")

	s.open("/own")
	s.LetGo()
	s.tabsAre("/given:Work /own /private:Work")
}

func TestExtensionTakesOfferedTabsUnderItsRules(t *testing.T) {
	var named []string
	s := atTheirs(t, pages{"/": alive, "/banned": alive}, SessionOptions{
		Offered: func(url string) { named = append(named, url) },
		Rules: Rules{Visit: func(_ context.Context, url string) error {
			if strings.HasSuffix(url, "/banned") {
				return errors.New("not that page")
			}
			return nil
		}},
	})
	s.must(sharedPerson.Offer(t.Context(), s.theirTab(s.url+"/banned").TabID))
	s.tabsAre("/banned:errand")
	s.want(s.Snapshot(t.Context(), View{}), "blocked: not that page", "!Ping")
	s.must(sharedPerson.Offer(t.Context(), s.theirTab(s.url+"/").TabID))
	s.click("Ping", "changed", "alive", "the user gave you 0: "+s.url)
	if s.tabsAre("/:errand /banned"); len(named) != 2 {
		t.Errorf("it was told of %q", named)
	}
}

func TestExtensionCopesWithWhatThePersonDoesToATab(t *testing.T) {
	s := atTheirs(t, pages{"/": alive, "/next": `<button onclick="say('wrong')">Delete</button>`}, SessionOptions{})
	page := s.given(s.url + "/")
	s.shows("Ping")
	ping := s.ref(`button "Ping"`)
	s.person(`chrome.tabs.update(%d, {url: %q})`, page.TabID, s.url+"/next")
	s.must(page.Wait(t.Context(), `location.pathname === '/next' && document.querySelector('button')`))
	s.click(ping, "failed", "!wrong")
	s.shows("/next", "Delete")

	for _, c := range []struct{ deed, told string }{
		{`chrome.tabs.ungroup(%d)`, "was taken back by the person"},
		{`chrome.tabs.update(%d, {url: 'chrome://version'})`, "one of the browser's own pages"},
		{`chrome.tabs.remove(%d)`, "the tab closed"},
	} {
		s.must(sharedPerson.Wait(t.Context(), fmt.Sprintf(`chrome.storage.session.get().then(({state}) => state.held[%d].group)`, page.TabID)))
		s.person(c.deed, page.TabID)
		s.untilLost()
		s.click("button", "failed: nothing was done", c.told)
		page = s.given(s.url + "/")
		s.want(s.Snapshot(t.Context(), View{}), "[tab] now on", "Ping")
	}
	s.given("chrome://version")
	s.want(s.Snapshot(t.Context(), View{}), "failed", "can't be controlled: it is one of the browser's own pages")
}

func TestExtensionStopsWhenTheBarIsCancelled(t *testing.T) {
	s := atTheirs(t, pages{"/": `<button onclick="fetch('/gate')">Go</button>` + alive}, SessionOptions{})
	stopped := make(chan struct{})
	s.OnStop(func() { close(stopped) })
	page := s.given(s.url + "/")
	result := make(chan *Result)
	go func() { result <- s.Wait(t.Context(), Wait{Text: "never", Time: startTime}) }()
	s.tabsAre("/:errand")
	s.must(sharedPerson.CancelBar(t.Context()))
	<-stopped
	s.want(<-result, "blocked", "debugging bar")
	s.Close()
	if s.want(s.Navigate(t.Context(), s.url), "blocked"); !errors.Is(s.last.Err, ErrStopped) {
		t.Errorf("the error is %v", s.last.Err)
	}
	s.tabsAre("/")
	s.must(sharedPerson.Give(t.Context(), page.TabID))
	s.Give(page.TabID)
	s.click("Ping", "changed", "alive")
}

func TestExtensionLeavesThePersonsDownloadsAlone(t *testing.T) {
	file := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename="+r.URL.RawQuery+".txt")
		fmt.Fprint(w, r.URL.RawQuery)
	}
	s := atTheirs(t, pages{"/": `<a href="/file?ours" target="_blank">Report</a>`, "/file": file}, SessionOptions{})
	s.open("/")
	s.must(s.theirTab(s.url+"/").Eval(t.Context(), `void (location = '/file?theirs')`, nil))
	s.must(sharedPerson.Wait(t.Context(), `chrome.downloads.search({query: ['theirs'], state: 'complete'}).then((found) => found.length)`))
	s.click("Report", "changed", "[download] saved as", "ours.txt", "!theirs")
	for _, path := range []string{filepath.Join(s.options.Downloads, "ours.txt"), filepath.Join(sharedPerson.Downloads, "theirs.txt")} {
		if data, err := os.ReadFile(path); err != nil || string(data)+".txt" != filepath.Base(path) {
			t.Errorf("%s holds %q (%v)", path, data, err)
		}
	}
}

func TestExtensionReadOnlyLeavesOtherTabsAlone(t *testing.T) {
	atTheirs(t, nil, SessionOptions{})
	s := writingSite(t).in(ownBrowser(t), under(&gateSpec{Mode: guard.ReadOnly}))
	other := s.theirTab(s.url + "/")
	s.must(other.Wait(t.Context(), `navigator.serviceWorker.controller`))
	given := s.given(s.url + "/")
	for _, who := range []string{"service", "shared", "popup", "page"} {
		s.Click(t.Context(), `button "`+who+`"`, Click{})
	}
	s.eventually("GET /tried/popup")
	s.eventually("GET /tried/page")
	s.must(other.Eval(t.Context(), `tryAll('person').then(() => void window.open('/auto?theirs'))`, nil))
	s.eventually("GET /tried/theirs")
	s.must(given.Eval(t.Context(), `window.guarded = true`, nil))
	s.Close()
	s.must(given.Wait(t.Context(), `!window.guarded && fetch('/probe', {method: 'POST'})`))
	s.must(given.Eval(t.Context(), `tryAll('after')`, nil))
	for _, who := range []string{"person", "theirs", "after"} {
		s.got("PUT /w/"+who+" x", 1)
		s.eventually("SEND " + who)
	}
	if all := s.written(); len(all) != 3*5+1 {
		t.Errorf("the server had %q", all)
	}
}

func TestExtensionNeverSendsAnActionTwice(t *testing.T) {
	for _, victim := range []string{"host", "worker"} {
		// The click's reply can't come before the server's.
		s := atTheirs(t, pages{"/": `<button onclick="const x = new XMLHttpRequest(); x.open('GET', '/gate', false); x.send(); say('clicked ' + ++n)">Go</button><script>let n = 0</script>`}, SessionOptions{})
		s.open("/")
		result := make(chan *Result)
		go func() { result <- s.Click(t.Context(), "Go", Click{}) }()
		s.eventually("GET /gate")
		if victim == "host" {
			s.must(sharedPerson.KillHost(t.Context()))
			s.release()
			s.want(<-result, "changed", "clicked 1")
		} else {
			s.must(sharedPerson.StopWorker(t.Context()))
			s.release()
			s.want(<-result, "failed", "unknown", "not sent again", "clicked 1")
		}
		s.click("Go", "changed", "clicked 2")
		s.got("GET /gate", 2)
	}
}

func TestExtensionCarriesWhatIsOverChromesLimit(t *testing.T) {
	s := atTheirs(t, pages{"/": alive}, SessionOptions{})
	s.open("/")
	var reply evaluation
	var back string
	text := strings.Repeat(`é"😀\<`, 300_000)
	// Not through call, whose watch for a hung page would time the transfer.
	s.must(s.current.root.send("Runtime.evaluate", map[string]any{"expression": quoteJS(text)}).Wait(t.Context(), &reply))
	if s.must(reply.decode(&back)); back != text {
		t.Errorf("%d bytes came back of %d, or altered", len(back), len(text))
	}
}
