package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAServerThatStopsAfterAReplyIsNoFailure(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/next" {
			panic(http.ErrAbortHandler) // drops the connection, as the end of the process does
		}
	}))
	defer server.Close()
	reply := []string{"reply", "--addr", server.Listener.Addr().String(), "Done."}
	var out strings.Builder
	if err := run(reply, &out); err != nil || out.String() != "=== no more requests: the server has stopped\n" {
		t.Errorf("printed %q, with the error %v", &out, err)
	}

	server.Close()
	if err := run(reply, &out); err == nil || !strings.Contains(err.Error(), "start `manual serve` first") {
		t.Errorf("a reply that reached no server gave the error %v", err)
	}
}
