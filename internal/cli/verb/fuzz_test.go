package verb

import (
	"reflect"
	"strings"
	"testing"
)

// FuzzBatch wants a batch taken whole or refused whole, and its words to be the same once they are quoted.
func FuzzBatch(f *testing.F) {
	for _, text := range []string{
		"# in\r\nopen example.com\nfill e1 \"O'Brien \\\"x\\\"\"\n", `click a[href="/"] --name='a b'`, `[["open","example.com"],["mouse","click","1","2"]]`,
		"find role button click --name Save", "set viewport 1 2\nwait 5\ntab 1\nget attr e1 href", `type e1 a\ b\`,
	} {
		f.Add(text)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", "\r\"\"") // a line end of Windows is read as \n
	f.Fuzz(func(t *testing.T, text string) {
		if commands, err := ParseBatch(nil, strings.NewReader(text)); (err == nil) == (len(commands) == 0) {
			t.Errorf("%d commands, and %v", len(commands), err)
		}
		commands, err := split(text)
		if err != nil {
			return
		}
		var quoted strings.Builder
		for _, words := range commands {
			for _, word := range words {
				quoted.WriteString(`"` + quote.Replace(word) + `" `)
			}
			quoted.WriteByte('\n')
		}
		if again, err := split(quoted.String()); err != nil || !reflect.DeepEqual(commands, again) {
			t.Errorf("%q became %q: %v", commands, again, err)
		}
	})
}
