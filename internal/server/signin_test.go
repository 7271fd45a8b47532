package server_test

import (
	"crypto/rand"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pquerna/otp/totp"
	"golang.org/x/oauth2"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/server"
)

const (
	adasPassword = "harbour-lights-88"
	adasSeed     = "JBSWY3DPEHPK3PXPJBSWY3DP"
)

// singleSignOn is an app, and on another site the provider that signs people in to it: OAuth 2's code flow with PKCE,
// after a password and a one-time code.
type singleSignOn struct {
	app, provider string
	// code is the one-time code that the provider accepted.
	code atomic.Value
}

func hasCookie(r *http.Request, name, value string) bool {
	cookie, err := r.Cookie(name)
	return err == nil && cookie.Value == value
}

func setCookie(w http.ResponseWriter, name, value string) {
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}) //nolint:gosec // plain HTTP on loopback
}

func newSingleSignOn(t *testing.T) *singleSignOn {
	appRoutes, providerRoutes := http.NewServeMux(), http.NewServeMux()
	app, provider := httptest.NewServer(appRoutes), httptest.NewServer(providerRoutes)
	t.Cleanup(app.Close)
	t.Cleanup(provider.Close)
	sso := &singleSignOn{app: strings.Replace(app.URL, "127.0.0.1", "localhost", 1), provider: provider.URL}
	sso.serveApp(appRoutes)
	sso.serveProvider(providerRoutes)
	return sso
}

func (sso *singleSignOn) serveApp(routes *http.ServeMux) {
	client := oauth2.Config{ClientID: "billing", RedirectURL: sso.app + "/callback", Endpoint: oauth2.Endpoint{AuthURL: sso.provider + "/authorize", TokenURL: sso.provider + "/token"}}
	state, verifier, session := rand.Text(), oauth2.GenerateVerifier(), rand.Text()
	routes.HandleFunc("GET /balance", func(w http.ResponseWriter, r *http.Request) {
		if hasCookie(r, "session", session) {
			fmt.Fprint(w, "<!doctype html><title>Billing</title><h1>Billing</h1><p>Ada's balance is €412.50.")
			return
		}
		setCookie(w, "state", state)
		http.Redirect(w, r, client.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)), http.StatusFound)
	})
	routes.HandleFunc("GET /callback", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if _, err := client.Exchange(r.Context(), query.Get("code"), oauth2.VerifierOption(verifier)); err != nil || !hasCookie(r, "state", query.Get("state")) {
			http.Error(w, "The sign-in failed.", http.StatusForbidden)
			return
		}
		setCookie(w, "session", session)
		http.Redirect(w, r, "/balance", http.StatusFound)
	})
}

func (sso *singleSignOn) serveProvider(routes *http.ServeMux) {
	halfway, grant := rand.Text(), rand.Text()
	var challenge atomic.Value
	form := func(w http.ResponseWriter, r *http.Request, action, fields string) {
		fmt.Fprintf(w, `<!doctype html><title>Sign in</title><form method=post action="%s?%s">%s<button>Continue</button></form>`, action, html.EscapeString(r.URL.RawQuery), fields)
	}
	routes.HandleFunc("GET /authorize", func(w http.ResponseWriter, r *http.Request) {
		challenge.Store(r.URL.Query().Get("code_challenge"))
		form(w, r, "/password", `<label>Email <input name=email></label><label>Password <input name=password type=password></label>`)
	})
	routes.HandleFunc("POST /password", func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("email") != "ada@example.com" || r.PostFormValue("password") != adasPassword { //nolint:gosec // the test's own page
			http.Error(w, "Wrong password.", http.StatusForbidden)
			return
		}
		setCookie(w, "halfway", halfway)
		form(w, r, "/second-factor", `<label>Code <input name=digits autocomplete=one-time-code></label>`)
	})
	routes.HandleFunc("POST /second-factor", func(w http.ResponseWriter, r *http.Request) {
		code := r.PostFormValue("digits") //nolint:gosec // the test's own page
		if !hasCookie(r, "halfway", halfway) || !totp.Validate(code, adasSeed) {
			http.Error(w, "Wrong code.", http.StatusForbidden)
			return
		}
		sso.code.Store(code)
		back := url.Values{"code": {grant}, "state": {r.URL.Query().Get("state")}}
		http.Redirect(w, r, sso.app+"/callback?"+back.Encode(), http.StatusSeeOther)
	})
	routes.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("code") != grant || oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != challenge.Load() { //nolint:gosec // the test's own app
			http.Error(w, "invalid_grant", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"a","token_type":"Bearer"}`)
	})
}

func TestASignInAtASecondSiteWithAOneTimeCode(t *testing.T) {
	w := newWorld(t)
	w.setUpModel()
	c := w.serve()
	sso := newSingleSignOn(t)
	providerHost := strings.TrimPrefix(sso.provider, "http://")
	c.want(204, "PUT /v1/settings/secrets/PASSWORD", server.NewSecret{Value: adasPassword, Hosts: []string{providerHost}})
	c.want(204, "PUT /v1/settings/secrets/CODE", server.NewSecret{Value: adasSeed, Hosts: []string{providerHost}, TOTP: true})

	enter := func(field, text string, submit bool) llmtest.Step {
		return on(`\w+ "`+field+`"`, "browser_type", map[string]any{"text": text, "submit": submit})
	}
	w.play(enter("Email", "ada@example.com", false), enter("Password", "{{secret.PASSWORD}}", true), enter("Code", "{{secret.CODE}}", true),
		llmtest.Call("finish", `{"status":"done","answer":"€412.50","evidence":["Ada's balance is €412.50."]}`))
	// Both sites are on this machine, where errand goes only to addresses that the person has named.
	task := c.task("POST /v1/tasks", server.NewTask{Task: "What is my balance? Sign in at " + sso.provider, URL: sso.app + "/balance", Allow: []string{"localhost"}})

	// The app is allowed, and the site that it redirects to is not.
	if task.Prompt == nil || task.Prompt.Subject != providerHost {
		t.Fatalf("want an approval for %s, got %+v with %+v", providerHost, task.Prompt, task.Result)
	}
	answer := "POST /v1/tasks/" + task.ID + "/answer"
	c.refused(answer, server.TaskAnswer{Prompt: task.Prompt.ID, Answer: "yes"}, "answer", "once, session")
	task = c.task(answer, server.TaskAnswer{Prompt: task.Prompt.ID, Answer: "session"})
	c.wantEnd(task, job.Done, "")

	kept := fmt.Sprint(w.model.Requests(), c.follow(task.ID, 0, "end"), c.want(200, "GET /v1/runs/"+task.Run, nil))
	files, err := filepath.Glob(w.home.Path("runs", task.Run, "*.json*"))
	w.must(err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		w.must(err)
		kept += string(text)
	}
	contains(t, kept, "{{secret.PASSWORD}}", "/second-factor")
	// Six digits may turn up by chance inside a time or an id.
	code := regexp.MustCompile(`[^\w.]` + sso.code.Load().(string) + `\W`)
	if strings.Contains(kept, adasPassword) || strings.Contains(kept, adasSeed) || code.MatchString(kept) {
		t.Error("the password, the key or the code was shown to the model or kept")
	}
}
