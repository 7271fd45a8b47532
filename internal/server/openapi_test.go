package server

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/errand/errand/internal/config"
)

var update = flag.Bool("update", false, "write the OpenAPI document that the web's types are made from")

func TestOpenAPIIsWhatTheWebWasBuiltFor(t *testing.T) {
	const path = "../../web/src/api/generated/openapi.json"
	cfg, err := config.Parse(config.Home(t.TempDir()), nil, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	s, err := New(Options{Config: cfg, Version: "dev"})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.AddFleet(Fleet{})
	document, err := json.MarshalIndent(s.openAPI(), "", " ")
	if err == nil && *update {
		err = os.WriteFile(path, document, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if kept, _ := os.ReadFile(path); !bytes.Equal(bytes.ReplaceAll(kept, []byte("\r"), nil), document) {
		t.Error("the API has changed: run `go test ./internal/server -run OpenAPI -update`, and then `npm run build`")
	}
}
