package errand_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// TestTheCodeFitsEverySystem checks types from source, since compiling the dependencies for another system takes minutes.
func TestTheCodeFitsEverySystem(t *testing.T) {
	here, _ := os.Getwd()
	parse := func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
		file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
		if err == nil && !strings.HasPrefix(name, here) {
			for _, declaration := range file.Decls {
				if function, ok := declaration.(*ast.FuncDecl); ok {
					function.Body = nil // of the dependencies, the signatures are enough
				}
			}
		}
		return file, err
	}
	for _, system := range []string{"GOOS=darwin GOARCH=arm64", "GOOS=windows GOARCH=amd64"} {
		ours, err := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax | packages.NeedImports | packages.NeedDeps,
			Env:  append(os.Environ(), strings.Fields(system+" CGO_ENABLED=0")...), ParseFile: parse, Tests: true,
		}, "./...")
		if err != nil || len(ours) == 0 {
			t.Fatal(system, err)
		}
		for _, pkg := range ours {
			if isGenerated := strings.HasSuffix(pkg.ID, ".test"); !isGenerated && len(pkg.Errors) > 0 {
				t.Errorf("%s: %v", system, pkg.Errors)
			}
		}
	}
}
