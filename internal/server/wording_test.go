package server

import (
	"io/fs"
	"os"
	"regexp/syntax"
	"strings"
	"testing"
)

// longestLiteral is the longest text that every match of a pattern has.
func longestLiteral(pattern *syntax.Regexp) (longest string) {
	if pattern.Op == syntax.OpLiteral {
		return string(pattern.Rune)
	}
	if pattern.Op != syntax.OpConcat && pattern.Op != syntax.OpCapture {
		return ""
	}
	for _, part := range pattern.Sub {
		if text := longestLiteral(part); len(text) > len(longest) {
			longest = text
		}
	}
	return longest
}

// A message that is reworded where it is made would otherwise bring its flags back to the screen, unnoticed.
func TestEveryPhraseOfAdviceIsStillSaid(t *testing.T) {
	var source strings.Builder
	internal := os.DirFS("..")
	err := fs.WalkDir(internal, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || path == "server/wording.go" {
			return err
		}
		text, err := fs.ReadFile(internal, path)
		source.Write(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range advice {
		pattern, err := syntax.Parse(a.phrase.String(), syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		if text := strings.Trim(longestLiteral(pattern), " ,;:()"); !strings.Contains(source.String(), text) {
			t.Errorf("no message says %q any more; change or remove its pattern", text)
		}
	}
}
