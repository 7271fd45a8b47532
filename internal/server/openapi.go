package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// A list is empty, never null.
func init() { huma.DefaultArrayNullable = false }

func apiConfig(version string) huma.Config {
	c := huma.DefaultConfig("errand", version)
	// No pages that load scripts from elsewhere, and no links to schemas in every body.
	c.DocsPath, c.OpenAPIPath, c.SchemasPath, c.CreateHooks = "", "", "", nil
	c.Info.Description = "The API behind errand's console and side panel."
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	c.Security = []map[string][]string{{"token": {}}}
	c.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	return c
}

// schemaName puts the package before the name of a type from elsewhere in errand, since many are called Info or Result.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, pkg := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if !strings.Contains(t.PkgPath(), "/internal/") || pkg == "server" {
		return name
	}
	// Generated clients know these types under the names of their former packages.
	pkg = cmp.Or(map[string]string{"job": "agent", "guard": "writes"}[pkg], pkg)
	return strings.ToUpper(pkg[:1]) + pkg[1:] + name
}

// operation describes one from a pattern like "GET /v1/runs".
func operation(pattern, summary string) huma.Operation {
	method, address, _ := strings.Cut(pattern, " ")
	id := strings.NewReplacer(" ", "-", ",", "", "'", "").Replace(strings.ToLower(summary))
	return huma.Operation{OperationID: id, Method: method, Path: address, Summary: summary, Tags: strings.Split(address, "/")[2:3]}
}

type answer[T any] struct{ Body T }

// route adds an operation that answers with JSON.
func route[In, Out any](s *Server, pattern, summary string, handle func(context.Context, *In) (Out, error)) {
	register(s, operation(pattern, summary), handle)
}

func register[In, Out any](s *Server, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	huma.Register(s.API, op, func(ctx context.Context, in *In) (*answer[Out], error) {
		out, err := handle(ctx, in)
		return &answer[Out]{out}, explained(err)
	})
}

// action adds an operation that answers with no content.
func action[In any](s *Server, pattern, summary string, handle func(context.Context, *In) error) {
	huma.Register(s.API, operation(pattern, summary), func(ctx context.Context, in *In) (*struct{}, error) {
		return nil, explained(handle(ctx, in))
	})
}

// explained keeps the words of an error that has no status, which huma would call unexpected.
func explained(err error) error {
	if _, hasStatus := errors.AsType[huma.StatusError](err); err == nil || hasStatus {
		return err
	}
	return huma.Error500InternalServerError(err.Error())
}

// content describes a body that huma doesn't write itself.
func (s *Server) content(mediaType string, sample any) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: s.openAPI().Components.Schemas.Schema(reflect.TypeOf(sample), true, "")}}
}

func (s *Server) openAPI() *huma.OpenAPI { return s.API.OpenAPI() }

func writeJSON(w http.ResponseWriter, status int, body any) {
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

// refuse answers in the form that the operations' own errors have.
func refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	writeJSON(w, status, huma.NewError(status, detail))
}
