package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/textutil"
)

const googleSignIn = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a current key file"

// Vertex is a model at Google's Vertex AI, in one project and location.
type Vertex struct {
	chain[*auth.Credentials]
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

func (v *Vertex) detect(context.Context) (*auth.Credentials, error) {
	options := &credentials.DetectOptions{Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}}
	if v.settings.CAFile != "" {
		var err error
		if options.Client, err = wire.HTTPClient(v.settings.CAFile); err != nil {
			return nil, err
		}
	}
	return credentials.DetectDefault(options)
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
		own, _ := found.ProjectID(ctx) // credentials need not have either
		billed, _ := found.QuotaProjectID(ctx)
		project = cmp.Or(own, billed)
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
	token, err := found.Token(ctx)
	if err != nil {
		return v.signInFailed(err)
	}
	v.remember(token.Value)
	request.Header.Set("Authorization", "Bearer "+token.Value)
	if billed, _ := found.QuotaProjectID(ctx); billed != "" { // a person's own credentials must say who pays
		request.Header.Set("X-Goog-User-Project", billed)
	}
	return nil
}

func (v *Vertex) signInFailed(err error) error {
	cause, outage := strings.TrimPrefix(headline(err), "credentials: "), isNetworkError(err)
	if refusal, ok := errors.AsType[*auth.Error](err); ok {
		var body struct {
			Error       string
			Description string `json:"error_description"`
		}
		if json.Unmarshal(refusal.Body, &body) == nil && body.Error != "" {
			cause = body.Error + ": " + body.Description
		}
		outage = outage || refusal.Temporary()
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
