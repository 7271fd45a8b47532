// Package cloud reaches models at Azure OpenAI, Amazon Bedrock and Google Vertex AI. Each is a wire.Platform.
//
// Credentials come from the makers' own libraries, which read the process's environment and their usual files.
// None is looked for before the first request.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
)

// Settings say where a model is. What is empty is left to the cloud's own conventions.
type Settings struct {
	Provider, Model          string
	Address                  string
	Region, Project, Profile string
	// Key stands in for the credential chain. KeyName says where it was set.
	Key, KeyName string
	CAFile       string
	// Face words the advice in messages.
	Face advice.Face
}

// setting names a key of config.toml, for a fix.
func (s Settings) setting(key string) string { return "providers." + s.Provider + "." + key }

const (
	// signInTimeout leaves room for a chain that runs a program, such as az.
	signInTimeout = time.Minute
	// maxSecrets is how many credentials are remembered for masking. Older ones have long expired.
	maxSecrets = 32
)

// chain holds a cloud's source of credentials, of type S, and the secrets that it has given out. The lock guards them all.
type chain[S any] struct {
	load func(context.Context) (S, error)

	mu      sync.Mutex
	source  *S
	secrets []string
}

// get loads the source unless it is at hand.
func (c *chain[S]) get(ctx context.Context) (S, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.source == nil {
		source, err := c.load(ctx)
		if err != nil {
			return source, err
		}
		c.source = &source
	}
	return *c.source, nil
}

// forget has the next request load the source afresh, so that a daemon notices when the person has signed in again.
func (c *chain[S]) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.source = nil
}

func (c *chain[S]) remember(secrets ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, secret := range secrets {
		if !slices.Contains(c.secrets, secret) {
			c.secrets = append(c.secrets, secret)
		}
	}
	c.secrets = c.secrets[max(len(c.secrets)-maxSecrets, 0):]
}

// Secrets implements wire.Platform.
func (c *chain[S]) Secrets() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.secrets)
}

// failed is the error of a chain that gave no credentials. If it has given some before, an outage is worth another try.
func (c *chain[S]) failed(cloud, cause string, outage bool, fix string) error {
	if outage && len(c.Secrets()) > 0 {
		return &llm.Error{Kind: llm.Unavailable, Message: fmt.Sprintf("can't renew the %s credentials: %s", cloud, cause)}
	}
	c.forget()
	return &llm.Error{Kind: llm.BadKey, Message: fmt.Sprintf("no usable %s credentials: %s", cloud, cause), Fix: fix}
}

// headline is a library's error without the documents that it may quote, since those can hold secrets.
func headline(err error) string {
	text := err.Error()
	if end := strings.IndexAny(text, "{\n"); end >= 0 {
		text = text[:end]
	}
	return strings.TrimRight(text, " :,.")
}

func isNetworkError(err error) bool {
	_, ok := errors.AsType[*net.OpError](err)
	return ok || errors.Is(err, context.DeadlineExceeded)
}

func badSetting(message, fix string) error {
	return &llm.Error{Kind: llm.NoModel, Message: message, Fix: fix}
}

// moveVersionToBody gives a call of Anthropic's API the form that it has in a cloud, where the model is in the path.
func moveVersionToBody(call wire.Call, version string) {
	call.Body["anthropic_version"] = version
	delete(call.Body, "model")
}
