package read

import (
	"bytes"
	"regexp"
	"sync"
	"unicode/utf8"

	"github.com/errand/errand/internal/textutil"
)

// declaration finds the encoding that markup names for itself, in <?xml ?> or in a meta element.
var declaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^<\?xml[^>]*encoding|<meta[^>]*charset)\s*=\s*["']?([\w-]+)`)
})

// decode gives a source's text. As in a browser, a declaration counts also when it is far down the page.
func decode(response Response, encoding string) textutil.Decoded {
	const maxHead = 512 << 10
	// Text that is UTF-8 stays so, which lets one --encoding serve for a mix of pages. The name has been checked.
	if chosen, _ := textutil.ContentTypeFor(encoding); chosen != "" && (!utf8.Valid(response.Body) || bytes.IndexByte(response.Body, 0) >= 0) {
		return textutil.Decode(response.Body, chosen)
	}
	decoded := textutil.Decode(response.Body, response.ContentType)
	if decoded.Guess == "" || utf8.Valid(response.Body) {
		return textutil.Decoded{Text: decoded.Text}
	}
	if declared := declaration().FindSubmatch(response.Body[:min(len(response.Body), maxHead)]); declared != nil {
		return textutil.Decode(response.Body, "text/plain; charset="+string(declared[1]))
	}
	return decoded
}
