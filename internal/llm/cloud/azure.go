package cloud

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/textutil"
)

// AzureToken is the variable for a ready Microsoft Entra token, which is sent differently from a key.
const AzureToken = "AZURE_OPENAI_AD_TOKEN"

const azureSignIn = "run `az login`, or set AZURE_OPENAI_API_KEY, or check AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET"

// Azure is a deployment in an Azure OpenAI resource, reached through the API v1.
type Azure struct {
	chain[*azureTokens]
	settings Settings
	scope    string
}

// NewAzure gives the platform and its base URL.
func NewAzure(settings Settings) (*Azure, string, error) {
	address, err := url.Parse(settings.Address)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, "", badSetting("the address of the Azure OpenAI resource is not set, or is no URL", "set AZURE_OPENAI_ENDPOINT, like https://NAME.openai.azure.com")
	}
	// People paste whatever the portal shows: the resource, a project, or one deployment's whole URL.
	prefix, _, _ := strings.Cut(address.Path+"/", "/openai/")
	prefix, _, _ = strings.Cut(prefix, "/api/projects/")
	address.Path, address.RawQuery = strings.TrimRight(prefix, "/")+"/openai/v1", ""

	a := &Azure{settings: settings, scope: "https://cognitiveservices.azure.com/.default"}
	for _, sovereign := range []string{".azure.us", ".azure.cn"} {
		if strings.HasSuffix(address.Hostname(), sovereign) {
			a.scope = "https://cognitiveservices" + sovereign + "/.default"
		}
	}
	a.load = a.loadChain
	return a, address.String(), nil
}

// AzureDeployment is the deployment that an address names, or empty.
func AzureDeployment(address string) string {
	_, rest, _ := strings.Cut(address, "/openai/deployments/")
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		return rest[:end]
	}
	return rest
}

func (a *Azure) loadChain(context.Context) (*azureTokens, error) {
	// An authority that the person named needs no approval from Microsoft's public one, which a private network can't reach.
	options := &azidentity.DefaultAzureCredentialOptions{DisableInstanceDiscovery: os.Getenv("AZURE_AUTHORITY_HOST") != ""}
	if a.settings.CAFile != "" {
		client, err := wire.HTTPClient(a.settings.CAFile)
		if err != nil {
			return nil, err
		}
		options.Transport = client
	}
	credential, err := azidentity.NewDefaultAzureCredential(options)
	return &azureTokens{credential: credential}, err
}

// Adapt implements wire.Platform. The calls are OpenAI's own.
func (a *Azure) Adapt(_ context.Context, call wire.Call) (wire.Call, error) {
	call.Headers = nil
	return call, nil
}

// Authorize implements wire.Platform.
func (a *Azure) Authorize(request *http.Request, _ []byte) error {
	switch {
	case a.settings.Key != "" && a.settings.KeyName == AzureToken:
		request.Header.Set("Authorization", "Bearer "+a.settings.Key)
	case a.settings.Key != "":
		request.Header.Set("Api-Key", a.settings.Key)
	case request.Header.Get("Api-Key") == "" && request.Header.Get("Authorization") == "":
		token, err := a.token(request.Context())
		if err != nil {
			return a.failed("Azure", azureCause(err), isAzureOutage(err), azureSignIn)
		}
		a.remember(token)
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return nil
}

func (a *Azure) token(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	tokens, err := a.get(ctx)
	if err != nil {
		return "", err
	}
	return tokens.current(ctx, a.scope)
}

// azureTokens keeps a token until shortly before it expires. The library would run az anew for each request.
type azureTokens struct {
	credential azcore.TokenCredential

	mu    sync.Mutex // guards token, and lets one request renew it for all
	token azcore.AccessToken
}

func (t *azureTokens) current(ctx context.Context, scope string) (string, error) {
	const margin = 2 * time.Minute
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Until(t.token.ExpiresOn) < margin {
		token, err := t.credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
		if err != nil {
			return "", err
		}
		t.token = token
	}
	return t.token.Token, nil
}

// azureCause finds the sentence that matters in the library's report, which runs to many lines.
func azureCause(err error) string {
	if _, rest, ok := strings.Cut(err.Error(), "AADSTS"); ok {
		for _, end := range []string{". ", "\n", `\r`, `"`} {
			rest, _, _ = strings.Cut(rest, end)
		}
		return "AADSTS" + rest
	}
	if _, failed := errors.AsType[*azidentity.AuthenticationFailedError](err); !failed && strings.Contains(err.Error(), "Attempted credentials") {
		return "none in the environment, from a managed identity or from az"
	}
	_, links, hasLinks := strings.Cut(err.Error(), "Attempted credentials:")
	if hasLinks { // the last link tried is the one that failed
		err = errors.New(links[strings.LastIndex(links, "\n\t")+1:])
	}
	return headline(err)
}

func isAzureOutage(err error) bool {
	failure, ok := errors.AsType[*azidentity.AuthenticationFailedError](err)
	if !ok {
		return isNetworkError(err)
	}
	if failure.RawResponse == nil {
		return !strings.Contains(err.Error(), "AADSTS")
	}
	return failure.RawResponse.StatusCode >= http.StatusInternalServerError
}

// Diagnose implements wire.Platform.
func (a *Azure) Diagnose(fault wire.Fault) (llm.Kind, string) {
	switch {
	case fault.NoSuchHost, fault.Kind == llm.DeadEndpoint && fault.Status == http.StatusNotFound && !strings.Contains(fault.Text, "deployment"):
		return llm.UnknownModel, "check the resource's name in AZURE_OPENAI_ENDPOINT or " + a.settings.setting("base_url") + ", and the network"
	case fault.Status == http.StatusNotFound && strings.Contains(fault.Text, "deployment"):
		return llm.UnknownModel, "name a deployment of this resource, which may differ from its model's name: " +
			a.settings.Face.Say(advice.NameDeployment(a.settings.Provider))
	case strings.Contains(fault.Text, "tenant") && strings.Contains(fault.Text, "does not match"):
		a.forget()
		return llm.BadKey, "sign in to the resource's own tenant: `az login --tenant ID`, or set AZURE_TENANT_ID"
	case fault.Kind != llm.BadKey:
		return "", ""
	case strings.Contains(fault.Text, "authenticationtypedisabled"):
		return llm.BadKey, "this resource takes no keys: unset " + a.settings.KeyName + " and run `az login`"
	case textutil.ContainsAny(fault.Text, "virtual network", "public access is disabled"):
		return llm.BadKey, "connect from a network that the resource allows"
	case textutil.ContainsAny(fault.Text, "data action", "principal does not have access"):
		return llm.BadKey, `give this identity the role "Cognitive Services OpenAI User" on the resource`
	case a.settings.Key != "":
		return llm.BadKey, "check that " + a.settings.KeyName + " is current and belongs to this resource"
	}
	a.forget()
	return llm.BadKey, azureSignIn
}
