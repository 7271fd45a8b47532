package advice

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

func TestEachFaceSaysItsOwnWords(t *testing.T) {
	remedy := AllowHost("nas.test")
	if got := Terminal.Say(remedy); got != "pass --allow nas.test" {
		t.Errorf("the terminal says %q", got)
	}
	if got := Console.Say(remedy); !strings.HasSuffix(got, "add nas.test in the console, under Settings › Trusted sites") {
		t.Errorf("the console says %q", got)
	}
}

// It reads the source, so that a new remedy is checked without being listed anywhere.
func TestTheConsoleNamesNothingOfTheTerminal(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "remedies.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	ast.Inspect(file, func(node ast.Node) bool {
		if remedy, ok := node.(*ast.CompositeLit); ok {
			words = append(words, types.ExprString(remedy.Elts[1]))
		}
		return true
	})
	if len(words) == 0 {
		t.Fatal("no remedy was found")
	}
	for _, said := range words {
		for _, unwanted := range []string{"--", "`errand", "config.toml", "ERRAND_"} {
			if strings.Contains(said, unwanted) {
				t.Errorf("the console would say %s", said)
			}
		}
	}
}
