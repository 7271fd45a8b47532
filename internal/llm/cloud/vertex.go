package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/textutil"
)

const googleSignIn = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a current key file"

// Vertex is a model at Google's Vertex AI, in one project and location.
type Vertex struct {
	chain[*google.Credentials]
	settings Settings
}

// NewVertex gives the platform and its base URL.
func NewVertex(settings Settings) (*Vertex, string, error) {
	settings.Region = cmp.Or(settings.Region, "global")
	host := settings.Region + "-aiplatform.googleapis.com"
	switch isRegion, _ := regexp.MatchString(`^[a-z]+-[a-z]+\d+$`, settings.Region); {
	case settings.Region == "global":
		host = "aiplatform.googleapis.com"
	case settings.Region == "us", settings.Region == "eu":
		host = "aiplatform." + settings.Region + ".rep.googleapis.com"
	case !isRegion:
		return nil, "", badSetting(fmt.Sprintf("%q is not a location of Google Cloud", settings.Region),
			"set GOOGLE_CLOUD_LOCATION or "+settings.setting("region")+", like global or europe-west4")
	}
	v := &Vertex{settings: settings}
	v.load = v.detect
	address := strings.TrimRight(cmp.Or(settings.Address, "https://"+host), "/")
	return v, strings.TrimSuffix(address, "/v1") + "/v1", nil
}

// detect finds Application Default Credentials. They keep their context for every renewal, so it must outlive the request.
func (v *Vertex) detect(ctx context.Context) (*google.Credentials, error) {
	shared, err := wire.HTTPClient(v.settings.CAFile)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: shared.Transport, Timeout: signInTimeout}
	return google.FindDefaultCredentials(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, client), "https://www.googleapis.com/auth/cloud-platform")
}

// quotaProject is who pays for a request made with a person's own credentials, or empty.
func quotaProject(found *google.Credentials) string {
	var file struct {
		Project string `json:"quota_project_id"`
	}
	_ = json.Unmarshal(found.JSON, &file) // a machine's credentials have no file
	return cmp.Or(os.Getenv("GOOGLE_CLOUD_QUOTA_PROJECT"), file.Project)
}

// googleToken lets a request be cancelled while a token is fetched, which a TokenSource alone does not.
func googleToken(ctx context.Context, source oauth2.TokenSource) (*oauth2.Token, error) {
	var token *oauth2.Token
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = source.Token()
		done <- err
	}()
	select {
	case err := <-done:
		return token, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Adapt implements wire.Platform.
func (v *Vertex) Adapt(ctx context.Context, call wire.Call) (wire.Call, error) {
	project, err := v.project(ctx)
	if err != nil {
		return call, err
	}
	location := "/projects/" + url.PathEscape(project) + "/locations/" + v.settings.Region
	if call.Path != "/messages" {
		if call.Body != nil && !strings.Contains(v.settings.Model, "/") {
			call.Body["model"] = "google/" + v.settings.Model
		}
		return wire.Call{Path: location + "/endpoints/openapi" + call.Path, Body: call.Body}, nil
	}
	moveVersionToBody(call, "vertex-2023-10-16")
	model := url.PathEscape(strings.TrimPrefix(v.settings.Model, "anthropic/"))
	adapted := wire.Call{Path: location + "/publishers/anthropic/models/" + model + ":streamRawPredict", Body: call.Body}
	if beta := call.Headers["anthropic-beta"]; beta != "" {
		adapted.Headers = map[string]string{"anthropic-beta": beta}
	}
	return adapted, nil
}

// project is the one in the settings, or else that of the credentials.
func (v *Vertex) project(ctx context.Context) (string, error) {
	project := v.settings.Project
	if project == "" && v.settings.Key == "" {
		found, err := v.get(ctx)
		if err != nil {
			return "", v.signInFailed(err)
		}
		project = cmp.Or(found.ProjectID, quotaProject(found))
	}
	if project == "" {
		return "", badSetting("no Google Cloud project is set", "set GOOGLE_CLOUD_PROJECT or "+v.settings.setting("project"))
	}
	return project, nil
}

// Authorize implements wire.Platform.
func (v *Vertex) Authorize(request *http.Request, _ []byte) error {
	if v.settings.Key != "" {
		request.Header.Set("Authorization", "Bearer "+v.settings.Key)
		return nil
	}
	ctx, cancel := context.WithTimeout(request.Context(), signInTimeout)
	defer cancel()
	found, err := v.get(ctx)
	if err != nil {
		return v.signInFailed(err)
	}
	token, err := googleToken(ctx, found.TokenSource)
	if err != nil {
		return v.signInFailed(err)
	}
	v.remember(token.AccessToken)
	request.Header.Set("Authorization", "Bearer "+token.AccessToken)
	if billed := quotaProject(found); billed != "" {
		request.Header.Set("X-Goog-User-Project", billed)
	}
	return nil
}

func (v *Vertex) signInFailed(err error) error {
	// The library puts most causes only into words.
	cause := strings.TrimPrefix(headline(err), "google: ")
	outage := isNetworkError(err) || textutil.ContainsAny(cause, "cannot fetch token", "metadata: ")
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		var body struct {
			Error       string
			Description string `json:"error_description"`
		}
		if json.Unmarshal(refusal.Body, &body) == nil && body.Error != "" {
			cause = body.Error + ": " + body.Description
		}
		outage = refusal.Response.StatusCode >= http.StatusInternalServerError
	}
	return v.failed("Google Cloud", cause, outage, googleSignIn)
}

// Diagnose implements wire.Platform.
func (v *Vertex) Diagnose(fault wire.Fault) (llm.Kind, string) {
	says := func(clues ...string) bool { return textutil.ContainsAny(fault.Text, clues...) }
	switch {
	case fault.NoSuchHost, fault.Status == http.StatusNotFound, says("not servable in region", "not supported in the current region"):
		return llm.UnknownModel, "check the model's name, and that the project can use it in the location " + v.settings.Region +
			" (GOOGLE_CLOUD_LOCATION or " + v.settings.setting("region") + ")"
	case says("service_disabled"):
		return llm.BadKey, "run `gcloud services enable aiplatform.googleapis.com`"
	case says("billing_disabled"):
		return llm.OutOfMoney, "turn on billing for the project"
	case fault.Status == http.StatusForbidden, says("resource_project_invalid"):
		return llm.BadKey, "check the project (GOOGLE_CLOUD_PROJECT or " + v.settings.setting("project") + "), and give this identity roles/aiplatform.user in it"
	case fault.Kind != llm.BadKey:
		return "", ""
	case v.settings.Key != "":
		return llm.BadKey, "put a fresh access token in " + v.settings.KeyName + ": `gcloud auth print-access-token`"
	}
	v.forget()
	return llm.BadKey, googleSignIn
}
