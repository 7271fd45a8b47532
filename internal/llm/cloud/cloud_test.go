package cloud_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/cloud"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/llm/wire"
)

// TestMain drops this machine's credentials, and sends any request that is not for loopback to a proxy that fails the run.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for _, prefix := range []string{"AWS_", "AZURE_", "GOOGLE_", "CLOUD", "IDENTITY_", "MSI_", "ERRAND_", "NO_PROXY"} {
			if strings.HasPrefix(strings.ToUpper(name), prefix) {
				os.Unsetenv(name)
			}
		}
	}
	var escaped atomic.Value
	trap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		escaped.Store(r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	os.Setenv("HTTP_PROXY", trap.URL)
	os.Setenv("HTTPS_PROXY", trap.URL)
	status := m.Run()
	if host := escaped.Load(); host != nil {
		fmt.Println("a test tried to reach", host)
		status = 1
	}
	os.Exit(status)
}

// account is a fake cloud with its identity services, in a sealed environment.
type account struct {
	*testing.T
	id    *llmtest.Identity
	fake  *llmtest.Fake
	name  string // of the model
	toml  string
	trace []llm.Exchange
}

func newAccount(t *testing.T, api llmtest.API) *account {
	a := &account{T: t, id: llmtest.ServeIdentity(t), fake: llmtest.Serve(t, api, llmtest.Script().Then(llmtest.Say("Hello.")))}
	for name, value := range a.id.Sealed() {
		t.Setenv(name, value)
	}
	switch api {
	case llmtest.AzureResource:
		a.name, a.toml = "azure/"+a.fake.Name, fmt.Sprintf("providers.azure.ca_file = %q", a.id.CAFile)
		a.set("AZURE_OPENAI_ENDPOINT", a.fake.URL)
	case llmtest.Bedrock, llmtest.Converse:
		a.name = "bedrock/" + a.fake.Name
		a.set("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", a.fake.URL, "AWS_REGION", llmtest.AWSRegion)
	default:
		a.name = "vertex/" + a.fake.Name
		a.set("GOOGLE_VERTEX_BASE_URL", a.fake.URL, "GOOGLE_CLOUD_LOCATION", llmtest.GoogleLocation)
	}
	return a
}

func (a *account) set(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		a.Setenv(pairs[i], pairs[i+1])
	}
}

// script puts a shell script on the PATH.
func (a *account) script(name, text string) string {
	if runtime.GOOS == "windows" {
		a.Skip("the script needs a shell")
	}
	path := a.id.File(a, name, "#!/bin/sh\n"+text+"\n")
	a.set("PATH", filepath.Dir(path)+":"+os.Getenv("PATH"))
	return path
}

func (a *account) open() (llm.Model, error) {
	cfg, err := config.Parse("", []byte(a.toml), os.Getenv)
	if err != nil {
		a.Fatal(err)
	}
	return models.Open(a.Context(), cfg, a.name)
}

func (a *account) ask(model llm.Model, text string) error {
	ctx := llm.WithRecorder(a.Context(), func(e llm.Exchange) { a.trace = append(a.trace, e) })
	_, err := model.Generate(ctx, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: text}}}, nil)
	return err
}

func (a *account) checkNoSecretIn(text string) {
	for _, e := range a.trace {
		text += e.URL + string(e.Request) + e.Response + e.Error
	}
	for _, secret := range []string{llmtest.Key, llmtest.Token, llmtest.ExpiredToken, llmtest.AWSSecretKey, llmtest.AWSAccessKey, llmtest.Secret} {
		if strings.Contains(text, secret) {
			a.Errorf("%s shows in %s", secret, text)
		}
	}
}

func (a *account) awsKeys(secret, token string) {
	a.set("AWS_ACCESS_KEY_ID", llmtest.AWSAccessKey, "AWS_SECRET_ACCESS_KEY", secret, "AWS_SESSION_TOKEN", token)
}

func (a *account) awsProfile(settings string) {
	a.set("AWS_PROFILE", "work", "AWS_REGION", "", "AWS_CONFIG_FILE", a.id.File(a, "config", "[profile work]\nregion = "+llmtest.AWSRegion+"\n"+settings))
}

func awsProfileKeys(token string) string {
	return fmt.Sprintf("aws_access_key_id = %s\naws_secret_access_key = %s\naws_session_token = %s\n", llmtest.AWSAccessKey, llmtest.AWSSecretKey, token)
}

func (a *account) awsWebIdentity(token string) {
	a.set("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/errand", "AWS_WEB_IDENTITY_TOKEN_FILE", a.id.File(a, "token", token))
}

func (a *account) azureApp(secret string) {
	a.set("AZURE_TENANT_ID", "tenant", "AZURE_CLIENT_ID", "app", "AZURE_CLIENT_SECRET", secret)
}

var processOutput = fmt.Sprintf(`{"Version":1,"AccessKeyId":%q,"SecretAccessKey":%q,"SessionToken":%q}`, llmtest.AWSAccessKey, llmtest.AWSSecretKey, llmtest.Token)

func TestEachLinkOfTheCredentialChains(t *testing.T) {
	for name, c := range map[string]struct {
		api       llmtest.API
		exchanges int64
		setUp     func(*account)
	}{
		"Azure key":         {llmtest.AzureResource, 0, func(a *account) { a.set("AZURE_OPENAI_API_KEY", llmtest.Key) }},
		"Azure token":       {llmtest.AzureResource, 0, func(a *account) { a.set("AZURE_OPENAI_AD_TOKEN", llmtest.Token) }},
		"Azure application": {llmtest.AzureResource, 1, func(a *account) { a.azureApp(llmtest.Secret) }},
		"Azure managed identity": {llmtest.AzureResource, 1, func(a *account) {
			a.set("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential", "IDENTITY_ENDPOINT", a.id.URL+"/managed", "IDENTITY_HEADER", llmtest.Secret)
		}},
		"az, which is run once": {llmtest.AzureResource, 0, func(a *account) {
			a.set("AZURE_TOKEN_CREDENTIALS", "AzureCLICredential")
			a.script("az", `mkdir "$HOME/ran" && echo '{"accessToken":"`+llmtest.Token+`","expires_on":4102444800}'`)
		}},
		"Bedrock key":        {llmtest.Bedrock, 0, func(a *account) { a.set("AWS_BEARER_TOKEN_BEDROCK", llmtest.Key) }},
		"AWS variables":      {llmtest.Bedrock, 0, func(a *account) { a.awsKeys(llmtest.AWSSecretKey, llmtest.Token) }},
		"AWS profile":        {llmtest.Converse, 0, func(a *account) { a.awsProfile(awsProfileKeys(llmtest.Token)) }},
		"AWS web identity":   {llmtest.Converse, 1, func(a *account) { a.awsWebIdentity(llmtest.Secret) }},
		"credential_process": {llmtest.Bedrock, 0, func(a *account) { a.awsProfile("credential_process = " + a.script("keys", "echo '"+processOutput+"'")) }},
		"AWS container": {llmtest.Bedrock, 1, func(a *account) {
			a.set("AWS_CONTAINER_CREDENTIALS_FULL_URI", a.id.URL+"/container", "AWS_CONTAINER_AUTHORIZATION_TOKEN", llmtest.Secret)
		}},
		"Google token": {llmtest.Vertex, 0, func(a *account) {
			a.set("CLOUDSDK_AUTH_ACCESS_TOKEN", llmtest.Token, "GOOGLE_CLOUD_PROJECT", llmtest.GoogleProject)
		}},
		"Google service account": {llmtest.VertexClaude, 1, func(a *account) { a.set("GOOGLE_APPLICATION_CREDENTIALS", a.id.ServiceAccount(a, "robot")) }},
		"gcloud login":           {llmtest.Vertex, 1, func(a *account) { a.set("GOOGLE_APPLICATION_CREDENTIALS", a.id.GcloudLogin(a, llmtest.Secret)) }},
		"Google metadata":        {llmtest.Vertex, 1, func(*account) {}},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t, c.api)
			c.setUp(a)
			model, err := a.open()
			if err != nil || a.id.Exchanges.Load() != 0 {
				t.Fatalf("opening gave %v, after %d exchanges", err, a.id.Exchanges.Load())
			}
			credential := llmtest.Token
			if strings.HasSuffix(name, " key") {
				credential = llmtest.Key
			}
			for range 2 {
				if err := a.ask(model, "A page shows "+credential); err != nil {
					t.Fatal(err)
				}
			}
			// A library may still have the token of an earlier test.
			if got := a.id.Exchanges.Load(); got > c.exchanges || len(a.trace) != 2 || !strings.Contains(a.trace[1].Response, "Hello.") {
				t.Errorf("%d exchanges of tokens, and the trace %+v", got, a.trace)
			}
			a.checkNoSecretIn("")
		})
	}
}

func TestAMistakeGetsOneLineAndNoRetry(t *testing.T) {
	goodKeys := func(a *account) { a.awsKeys(llmtest.AWSSecretKey, llmtest.Token) }
	for name, c := range map[string]struct {
		api        llmtest.API
		setUp      func(*account)
		cause, fix string
	}{
		"wrong deployment": {llmtest.AzureResource, func(a *account) { a.set("AZURE_OPENAI_API_KEY", llmtest.Key); a.name += "x" }, "does not exist", "azure/DEPLOYMENT"},
		"wrong Azure key":  {llmtest.AzureResource, func(a *account) { a.set("AZURE_OPENAI_API_KEY", "wrong") }, "Access denied", "AZURE_OPENAI_API_KEY"},
		"old Azure token":  {llmtest.AzureResource, func(a *account) { a.set("AZURE_OPENAI_AD_TOKEN", llmtest.ExpiredToken) }, "expired", "AZURE_OPENAI_AD_TOKEN"},
		"old Azure secret": {llmtest.AzureResource, func(a *account) { a.azureApp("old") }, "AADSTS7000222: The provided client secret keys for app 'app' are expired;", "AZURE_CLIENT_SECRET"},
		"nothing of Azure": {llmtest.AzureResource, func(*account) {}, "none in the environment", "az login"},
		"old az login": {llmtest.AzureResource, func(a *account) {
			a.set("AZURE_TOKEN_CREDENTIALS", "AzureCLICredential")
			a.script("az", "echo 'ERROR: AADSTS700082: The refresh token has expired due to inactivity. Trace ID: 1' >&2; exit 1")
		}, "refresh token has expired", "az login"},

		"no AWS region":      {llmtest.Bedrock, func(a *account) { a.set("AWS_REGION", "") }, "no AWS region", "AWS_REGION"},
		"not an AWS region":  {llmtest.Bedrock, func(a *account) { a.set("AWS_REGION", "us-east1") }, `"us-east1" is not`, "AWS_REGION"},
		"another AWS region": {llmtest.Bedrock, func(a *account) { goodKeys(a); a.toml = "providers.bedrock.region = 'us-east-1'" }, "valid region", "us-east-1"},
		"no such profile":    {llmtest.Bedrock, func(a *account) { a.toml = "providers.bedrock.profile = 'other'" }, "other", "providers.bedrock.profile"},
		"wrong model id":     {llmtest.Converse, func(a *account) { goodKeys(a); a.name += "x" }, "identifier is invalid", "eu-west-1"},
		"old AWS session":    {llmtest.Bedrock, func(a *account) { a.awsKeys(llmtest.AWSSecretKey, llmtest.ExpiredToken) }, "is expired", "aws sso login"},
		"wrong AWS secret":   {llmtest.Bedrock, func(a *account) { a.awsKeys("wrong", llmtest.Token) }, "signature", "secret access key"},
		"old web identity":   {llmtest.Bedrock, func(a *account) { a.awsWebIdentity("old") }, "Token is expired", "AWS_PROFILE"},
		"old SSO login": {llmtest.Bedrock, func(a *account) {
			a.awsProfile("sso_start_url = https://sso.example\nsso_region = eu-west-1\nsso_account_id = 1\nsso_role_name = r")
		}, "SSO session has expired", "aws sso login"},
		"nothing of AWS": {llmtest.Bedrock, func(*account) {}, "none in the environment", "aws configure"},
		"garbled credential_process": {llmtest.Bedrock, func(a *account) {
			a.awsProfile("credential_process = " + a.script("keys", "echo '"+llmtest.AWSSecretKey+processOutput+"'"))
		}, "credential_process", "AWS_PROFILE"},

		"wrong location": {llmtest.VertexClaude, func(a *account) { a.set("GOOGLE_CLOUD_LOCATION", "us-east5") }, "not found", "us-east5"},
		"wrong project":  {llmtest.Vertex, func(a *account) { a.set("GOOGLE_CLOUD_PROJECT", "other") }, "Permission denied", "GOOGLE_CLOUD_PROJECT"},
		"no project":     {llmtest.Vertex, func(a *account) { a.set("CLOUDSDK_AUTH_ACCESS_TOKEN", llmtest.Token) }, "no Google Cloud project", "GOOGLE_CLOUD_PROJECT"},
		"old Google token": {llmtest.Vertex, func(a *account) {
			a.set("CLOUDSDK_AUTH_ACCESS_TOKEN", llmtest.ExpiredToken, "GOOGLE_CLOUD_PROJECT", llmtest.GoogleProject)
		}, "invalid authentication", "print-access-token"},
		"revoked key file": {llmtest.Vertex, func(a *account) { a.set("GOOGLE_APPLICATION_CREDENTIALS", a.id.ServiceAccount(a, "gone")) }, "invalid_grant", "gcloud auth"},
		"old gcloud login": {llmtest.Vertex, func(a *account) { a.set("GOOGLE_APPLICATION_CREDENTIALS", a.id.GcloudLogin(a, "old")) }, "expired or revoked", "gcloud auth"},
		"missing key file": {llmtest.Vertex, func(a *account) { a.set("GOOGLE_APPLICATION_CREDENTIALS", a.id.CAFile+".json") }, "ca.pem.json", "GOOGLE_APPLICATION_CREDENTIALS"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t, c.api)
			c.setUp(a)
			model, err := a.open()
			if err == nil {
				err = a.ask(model, "Hi")
			}
			t.Log(err)
			failure, ok := errors.AsType[*llm.Error](err)
			if !ok || !failure.Kind.Misconfigured() || !strings.Contains(err.Error(), c.cause) || !strings.Contains(failure.Fix, c.fix) || strings.Contains(err.Error(), "\n") {
				t.Fatalf("got %#v", err)
			}
			if len(a.fake.Bodies()) > 1 || a.id.Exchanges.Load() > 1 {
				t.Errorf("%d requests and %d exchanges", len(a.fake.Bodies()), a.id.Exchanges.Load())
			}
			a.checkNoSecretIn(err.Error())
		})
	}
}

func TestANewSignInIsNoticedWithoutARestart(t *testing.T) {
	a := newAccount(t, llmtest.Bedrock)
	a.awsProfile(awsProfileKeys(llmtest.ExpiredToken))
	model, err := a.open()
	if err != nil {
		t.Fatal(err)
	}
	before := a.ask(model, "Hi")
	a.awsProfile(awsProfileKeys(llmtest.Token))
	if after := a.ask(model, "Hi"); llm.KindOf(before) != llm.BadKey || after != nil {
		t.Errorf("before: %v; after: %v", before, after)
	}
}

// The failure is made up, since a real look-up would leave this machine.
func TestAHostThatDoesNotExistPointsAtTheRegion(t *testing.T) {
	newAccount(t, llmtest.Bedrock)
	bedrock, address, err := cloud.NewBedrock(t.Context(), cloud.Settings{Provider: "bedrock", Region: "eu-west-9"})
	if err != nil || address != "https://bedrock-runtime.eu-west-9.amazonaws.com" {
		t.Fatal(address, err)
	}
	if kind, fix := bedrock.Diagnose(wire.Fault{Kind: llm.DeadEndpoint, NoSuchHost: true}); !kind.Misconfigured() || !strings.Contains(fix, "eu-west-9") {
		t.Error(kind, fix)
	}
}
