package wire

import (
	"net"
	"net/url"
	"testing"

	"github.com/errand/errand/internal/llm"
)

// regional is a platform that blames a missing host on its region.
type regional struct{ Platform }

func (regional) Secrets() []string { return nil }

func (regional) Diagnose(fault Fault) (llm.Kind, string) {
	if fault.NoSuchHost {
		return llm.UnknownModel, "check the region"
	}
	return "", ""
}

func TestAMissingHostIsAMistakeOnlyIfItHasNeverAnswered(t *testing.T) {
	missing := &url.Error{Err: &net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}}}
	client := &Client{Endpoint: Endpoint{Platform: regional{}}}
	before := llm.KindOf(client.unreachable(missing))
	client.reached.Store(true)
	if after := llm.KindOf(client.unreachable(missing)); before != llm.UnknownModel || after != llm.DeadEndpoint {
		t.Errorf("before an answer: %s; after: %s", before, after)
	}
}
