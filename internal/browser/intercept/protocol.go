package intercept

import (
	"encoding/json"
	"strings"
)

// The kinds of request that are told apart. All but the last are CDP's resource types.
const (
	kindAny      = ""
	kindDocument = "Document"
	kindXHR      = "XHR"
	kindFetch    = "Fetch"
	kindPing     = "Ping"
	kindReport   = "CSPViolationReport"
	kindSocket   = "WebSocket"
)

// writingKinds are the kinds of request that can have a method other than GET.
var writingKinds = []string{kindDocument, kindXHR, kindFetch, kindPing, kindReport, "Other"}

// pausedRequest is a request that the browser holds.
type pausedRequest struct {
	ID      string `json:"requestId"`
	Network string `json:"networkId"`
	Frame   string `json:"frameId"`
	Kind    string `json:"resourceType"`
	Request struct {
		URL     string            `json:"url"`
		Method  string            `json:"method"`
		Headers map[string]string `json:"headers"`
		HasBody bool              `json:"hasPostData"`
		Parts   []struct {
			Bytes []byte `json:"bytes"`
		} `json:"postDataEntries"`
	} `json:"request"`

	session string // where it is held; empty at the browser itself
}

func (p *pausedRequest) header(name string) string { return headerOf(p.Request.Headers, name) }

func headerOf(headers map[string]string, name string) string {
	for key, value := range headers {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

type attachEvent struct {
	Session string `json:"sessionId"`
	Info    struct {
		ID      string `json:"targetId"`
		Type    string `json:"type"`
		URL     string `json:"url"`
		Context string `json:"browserContextId"`
	} `json:"targetInfo"`
}

// pageEvent has the fields of all the events of the Page domain that matter here.
type pageEvent struct {
	AttachedFrame  string `json:"frameId"`
	NavigatedFrame struct {
		ID string `json:"id"`
	} `json:"frame"`
	DialogType string `json:"type"`
	Accepted   bool   `json:"result"`
}

type bindingCall struct {
	Name    string `json:"name"`
	Payload string `json:"payload"`
	Context int    `json:"executionContextId"`
}

type responseEvent struct {
	Kind string `json:"type"`
}

type storageEvent struct {
	Storage struct {
		Origin  string `json:"securityOrigin"`
		IsLocal bool   `json:"isLocalStorage"`
	} `json:"storageId"`
	Key string  `json:"key"`
	Old *string `json:"oldValue"`
	New string  `json:"newValue"`
}

type fetchParams struct {
	Patterns   []fetchPattern `json:"patterns"`
	HandleAuth bool           `json:"handleAuthRequests"`
}

type fetchPattern struct {
	URL  string `json:"urlPattern"`
	Kind string `json:"resourceType,omitempty"`
}

type continueParams struct {
	ID                string `json:"requestId"`
	URL               string `json:"url,omitempty"`
	InterceptResponse bool   `json:"interceptResponse,omitempty"`
}

type failParams struct {
	ID     string `json:"requestId"`
	Reason string `json:"errorReason"`
}

type fulfillParams struct {
	ID      string   `json:"requestId"`
	Status  int      `json:"responseCode"`
	Headers []header `json:"responseHeaders"`
	Body    string   `json:"body"`
}

type header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type autoAttachParams struct {
	AutoAttach bool           `json:"autoAttach"`
	Wait       bool           `json:"waitForDebuggerOnStart"`
	Flatten    bool           `json:"flatten"`
	Filter     []targetFilter `json:"filter"`
}

type targetFilter struct {
	Type string `json:"type"`
}

func attachTo(types ...string) autoAttachParams {
	params := autoAttachParams{AutoAttach: true, Wait: true, Flatten: true}
	for _, kind := range types {
		params.Filter = append(params.Filter, targetFilter{kind})
	}
	return params
}

type evaluateParams struct {
	Expression    string `json:"expression"`
	Context       int    `json:"contextId,omitempty"`
	ReturnByValue bool   `json:"returnByValue,omitempty"`
}

type scriptParams struct {
	Source         string `json:"source"`
	World          string `json:"worldName,omitempty"`
	RunImmediately bool   `json:"runImmediately"`
}

// scriptID is both the reply to adding a script and the parameters of removing it.
type scriptID struct {
	ID string `json:"identifier"`
}

type bindingParams struct {
	Name  string `json:"name"`
	World string `json:"executionContextName,omitempty"`
}

type bypassParams struct {
	Bypass bool `json:"bypass"`
}

type blockParams struct {
	URLs []string `json:"urls"`
}

type switchParams struct {
	Value bool `json:"value"`
}

type targetParams struct {
	ID string `json:"targetId"`
}

type networkParams struct {
	MaxTotalBuffer int `json:"maxTotalBufferSize"`
}

// extensionParams are those of the extension's own Relay.guard.
type extensionParams struct {
	Writes bool `json:"writes"`
}

// neverReloadParams are those of the extension's own Relay.neverReload.
type neverReloadParams struct {
	Target string `json:"targetId"`
	URL    string `json:"url"`
}

// literal writes a value as JavaScript.
func literal(value any) string {
	text, _ := json.Marshal(value) // strings and structs of them always can be
	return string(text)
}
