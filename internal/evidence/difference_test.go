package evidence

import (
	"fmt"
	"testing"
)

func TestDifferences(t *testing.T) {
	const before = `{"mails":[{"id":1,"from":"Ann","star":false},{"id":2,"from":"Bo","star":false}],"theme":"dark"}`
	for after, want := range map[string]string{
		before: `[]`,
		`{"mails":[{"id":1,"from":"Ann","star":false},{"id":2,"from":"Bo","star":true}],"theme":"dark"}`: `[{mails.1 was {"from":"Bo","id":2}} {mails.1.star false → true}]`,
		`{"mails":[{"id":2,"from":"Bo","star":false}]}`:                                                  `[{mails.0 removed {"from":"Ann","id":1}} {theme "dark" → null}]`,
	} {
		if got, _ := Differences([]byte(before), []byte(after)); fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if _, isJSON := Differences(nil, []byte(before)); isJSON {
		t.Error("nothing was taken for JSON")
	}
}
