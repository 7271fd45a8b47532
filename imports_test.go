package errand_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/errand/errand"

// layers go from the top down. A package may import from its own layer and from those below.
// Each entry covers its sub-packages, unless one of them has an entry of its own.
var layers = [][]string{
	{".", "cmd", "benchmarks", "internal/cli", "internal/server", "internal/mcpserver", "internal/daemon", "internal/fleet", "internal/bench", "internal/reference"},
	{"internal/engine"},
	{"internal/procedure", "internal/gateway", "internal/chatstore", "internal/ask", "internal/extract"},
	{"internal/agent", "internal/judge", "internal/event", "internal/job", "internal/trace", "internal/tool"},
	{"internal/browser", "internal/read", "internal/llm"},
	{"internal/config", "internal/guard", "internal/secret", "internal/inbound", "internal/evidence", "internal/store", "internal/sheet", "internal/demo", "extension"},
	{"internal/archive", "internal/access", "internal/advice", "internal/delay", "internal/desktop", "internal/disk", "internal/hostname", "internal/plainjson", "internal/textutil"},
}

// bans hold for what a package imports by way of others, too.
var bans = []struct{ from, to, why string }{
	{"internal/agent", "internal/browser", "the loop knows tools and models, never the browser"},
	{"internal/judge", "internal/agent", "the judge never sees the acting model's conversation"},
	{"internal/browser", "internal/llm", "the browser works without a model"},
	{"internal/read", "internal/browser", "pages are read without a browser; one comes in through read.Renderer"},
	{"internal/llm", "internal/browser", "models know nothing of the browser"},
	{"internal/browser/snapshot", "internal/browser/cdp", "snapshots are pure functions of their input"},
	{"internal/tool", "internal/agent", "tools serve every face, and not only the loop"},
	{"cmd/errand", "internal/llm/llmtest", "fakes stay out of the binary"},
	{"cmd/errand", "internal/browser/relay/relaytest", "fakes stay out of the binary"},
	{"cmd/errand", "internal/archive/archivetest", "fakes stay out of the binary"},
	{"cmd/errand", "testing", "test code stays out of the binary"},
	{"cmd/errand", "github.com/charmbracelet/glamour", "it adds 29 ms to every start"},
}

func within(pkg, root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") }

func layerOf(pkg string) int {
	layer, longest := -1, 0
	for i, roots := range layers {
		for _, root := range roots {
			if within(pkg, root) && len(root) > longest {
				layer, longest = i, len(root)
			}
		}
	}
	return layer
}

// eachSource parses the sources for every system, without the tests. Our packages go by their folders.
func eachSource(t *testing.T, mode parser.Mode, visit func(name, pkg string, file *ast.File)) {
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if base := filepath.Base(name); err == nil && entry.IsDir() && name != "." && (base[0] == '.' || base == "testdata" || base == "node_modules") {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, mode)
		if err == nil {
			visit(name, path.Dir(filepath.ToSlash(name)), file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func importGraph(t *testing.T) map[string][]string {
	graph := map[string][]string{}
	eachSource(t, parser.ImportsOnly, func(_, pkg string, file *ast.File) {
		graph[pkg] = append(graph[pkg], "unsafe") // so that a package without imports is a node too
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if within(imported, module) {
				imported = path.Clean("." + strings.TrimPrefix(imported, module))
			}
			graph[pkg] = append(graph[pkg], imported)
		}
	})
	return graph
}

func chainTo(graph map[string][]string, pkg, target string, seen map[string]bool) string {
	if within(pkg, target) {
		return pkg
	}
	if seen[pkg] {
		return ""
	}
	seen[pkg] = true
	for _, next := range graph[pkg] {
		if chain := chainTo(graph, next, target, seen); chain != "" {
			return pkg + " -> " + chain
		}
	}
	return ""
}

func TestImportsPointOneWay(t *testing.T) {
	graph := importGraph(t)
	if chainTo(graph, "cmd/errand", "internal/llm", map[string]bool{}) == "" {
		t.Fatal("the import graph was not read")
	}
	for pkg, imports := range graph {
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer: add it to layers in imports_test.go", pkg)
		}
		for _, imported := range imports {
			if graph[imported] != nil && layerOf(imported) >= 0 && layerOf(imported) < layerOf(pkg) {
				t.Errorf("%s imports %s, which is in a higher layer", pkg, imported)
			}
		}
		for _, ban := range bans {
			if chain := chainTo(graph, pkg, ban.to, map[string]bool{}); within(pkg, ban.from) && chain != "" {
				t.Errorf("%s: %s", chain, ban.why)
			}
		}
	}
}

// makers are the calls that make a browser, a session or a guard, with the package that alone may use each.
var makers = map[string]string{"browser.New": "internal/engine/pool", ".NewSession": "internal/engine/pool", "guard.New": "internal/engine"}

func TestOnlyTheEngineMakesBrowsersSessionsAndGuards(t *testing.T) {
	found := map[string]int{}
	eachSource(t, 0, func(name, pkg string, file *ast.File) {
		ast.Inspect(file, func(node ast.Node) bool {
			selector, isSelector := node.(*ast.SelectorExpr)
			// Benchmarks time the browser without the engine, and a session checks its account in a tab of its own.
			if !isSelector || within(pkg, "benchmarks") || pkg == "internal/browser" {
				return true
			}
			for maker, owner := range makers {
				if text := types.ExprString(selector); text == maker || maker[0] == '.' && strings.HasSuffix(text, maker) {
					found[maker]++
					if pkg != owner {
						t.Errorf("%s uses %s, which only %s may", name, text, owner)
					}
				}
			}
			return true
		})
	})
	if len(found) != len(makers) {
		t.Errorf("found only %v: if a maker was renamed, rename it here", found)
	}
}
