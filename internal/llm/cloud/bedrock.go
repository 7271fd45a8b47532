package cloud

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
	"github.com/errand/errand/internal/textutil"
)

const awsSignIn = "run `aws sso login` or `aws configure`, or set AWS_PROFILE, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_BEARER_TOKEN_BEDROCK"

// Bedrock is a model at Amazon Bedrock, in one region.
type Bedrock struct {
	chain[aws.Config]
	settings Settings
	signer   *v4.Signer
}

// NewBedrock gives the platform and its base URL. It reads AWS's files for the region, but fetches no credentials.
func NewBedrock(ctx context.Context, settings Settings) (*Bedrock, string, error) {
	b := &Bedrock{settings: settings, signer: v4.NewSigner()}
	b.load = b.loadConfig
	loaded, err := b.get(ctx)
	if err != nil {
		return nil, "", badSetting("AWS's configuration can't be used: "+headline(err), "check AWS_PROFILE, "+settings.setting("profile")+" and ~/.aws/config")
	}
	b.settings.Region = loaded.Region
	fix := "set AWS_REGION or " + settings.setting("region") + ", like us-east-1"
	if loaded.Region == "" {
		return nil, "", badSetting("no AWS region is set", fix)
	}
	if isRegion, _ := regexp.MatchString(`^[a-z]{2,4}(-[a-z]+)+-\d+$`, loaded.Region); !isRegion {
		return nil, "", badSetting(fmt.Sprintf("%q is not an AWS region", loaded.Region), fix)
	}
	return b, cmp.Or(settings.Address, aws.ToString(loaded.BaseEndpoint), "https://bedrock-runtime."+loaded.Region+".amazonaws.com"), nil
}

func (b *Bedrock) loadConfig(ctx context.Context) (aws.Config, error) {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(b.settings.Region), config.WithSharedConfigProfile(b.settings.Profile), config.WithLogger(logging.Nop{}),
	}
	if b.settings.CAFile != "" {
		certificates, err := os.ReadFile(b.settings.CAFile)
		if err != nil {
			return aws.Config{}, err
		}
		options = append(options, config.WithCustomCABundle(bytes.NewReader(certificates)))
	}
	return config.LoadDefaultConfig(ctx, options...)
}

// Adapt implements wire.Platform.
func (b *Bedrock) Adapt(_ context.Context, call wire.Call) (wire.Call, error) {
	model := "/model/" + url.QueryEscape(b.settings.Model) // as AWS's own clients do, this escapes an ARN's colons too
	switch call.Path {
	case "/messages":
		moveVersionToBody(call, "bedrock-2023-05-31")
		delete(call.Body, "stream")
		if beta := call.Headers["anthropic-beta"]; beta != "" {
			call.Body["anthropic_beta"] = []string{beta}
		}
		call.Path = model + "/invoke-with-response-stream"
	case "/converse-stream":
		call.Path = model + call.Path
	default:
		call.Path = "/openai/v1" + call.Path
	}
	call.Headers = nil
	return call, nil
}

// Authorize implements wire.Platform.
func (b *Bedrock) Authorize(request *http.Request, body []byte) error {
	if b.settings.Key != "" {
		request.Header.Set("Authorization", "Bearer "+b.settings.Key)
		return nil
	}
	credentials, err := b.credentials(request.Context())
	if err != nil {
		return b.failed("AWS", awsCause(err), isNetworkError(err), awsSignIn)
	}
	b.remember(credentials.AccessKeyID, credentials.SecretAccessKey, credentials.SessionToken)
	return b.signer.SignHTTP(request.Context(), credentials, request, fmt.Sprintf("%x", sha256.Sum256(body)), "bedrock", b.settings.Region, time.Now())
}

func (b *Bedrock) credentials(ctx context.Context) (aws.Credentials, error) {
	ctx, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	loaded, err := b.get(ctx)
	if err != nil {
		return aws.Credentials{}, err
	}
	return loaded.Credentials.Retrieve(ctx)
}

func awsCause(err error) string {
	if strings.Contains(err.Error(), "no EC2 IMDS role found") { // the chain's last link
		return "none in the environment, in ~/.aws or from this machine's role"
	}
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok { // its text quotes what the program wrote
		return "the profile's credential_process failed, or wrote something other than credentials"
	}
	if _, ok := errors.AsType[*ssocreds.InvalidTokenError](err); ok {
		return "the SSO session has expired"
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode() + ": " + refusal.ErrorMessage()
	}
	return strings.TrimPrefix(headline(err), "failed to refresh cached credentials, ")
}

// Diagnose implements wire.Platform.
func (b *Bedrock) Diagnose(fault wire.Fault) (llm.Kind, string) {
	region := "the region " + b.settings.Region + " (AWS_REGION or " + b.settings.setting("region") + ")"
	says := func(clues ...string) bool { return textutil.ContainsAny(fault.Text, clues...) }
	switch {
	case fault.NoSuchHost:
		return llm.UnknownModel, "check that Bedrock is offered in " + region + ", and the network"
	case says("on-demand throughput"):
		return llm.UnknownModel, "name the model's inference profile, which begins with global., us. or eu."
	case says("model identifier is invalid", "resourcenotfoundexception"):
		return llm.UnknownModel, "check the model's id, and that your account can use it in " + region
	case says("scoped to a valid region"):
		return llm.UnknownModel, "make the address and " + region + " agree"
	case says("signature expired", "signature not yet current"):
		return llm.BadKey, "set this machine's clock"
	case says("is not authorized to perform", "access to the model"):
		return llm.BadKey, "allow bedrock:InvokeModelWithResponseStream on this model for this identity, in " + region
	case says("too many tokens per day"):
		return llm.OutOfMoney, "today's quota is used up: raise it in Service Quotas, or " + b.settings.Face.Say(advice.ChangeModel)
	case fault.Kind != llm.BadKey:
		return "", ""
	case b.settings.Key != "":
		return llm.BadKey, "check that " + b.settings.KeyName + " is current and was made for " + region
	}
	b.forget()
	if says("signature we calculated") {
		return llm.BadKey, "check the secret access key, which does not belong to this key id"
	}
	if says("expired") {
		return llm.BadKey, "renew them with `aws sso login`, or set a fresh AWS_SESSION_TOKEN and its keys"
	}
	return llm.BadKey, "check them with `aws sts get-caller-identity`, and that your account has turned on " + region
}
