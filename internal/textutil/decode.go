package textutil

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// Decoded is bytes as text.
type Decoded struct {
	Text string
	// Guess names the encoding if nothing stated it and the bytes are not UTF-8. The text may then be wrong.
	Guess string
}

// Decode turns bytes into text as the HTML standard says: by a byte order mark, the charset of contentType, or a meta element
// near the top. Failing those it is UTF-8 if it can be, and otherwise Windows-1252.
func Decode(data []byte, contentType string) Decoded {
	encoding, name, stated := charset.DetermineEncoding(data, contentType)
	// The library sees only the first kilobyte, and a page that was saved again as UTF-8 keeps its old meta element.
	isUTF8 := !stated && utf8.Valid(data) && name != "iso-2022-jp"
	var decoded Decoded
	if !isUTF8 {
		if !stated {
			decoded.Guess = name
		}
		data, _ = encoding.NewDecoder().Bytes(data) // what can't be decoded becomes U+FFFD
	}
	decoded.Text = strings.TrimLeft(strings.ToValidUTF8(string(data), "\uFFFD"), "\uFEFF")
	return decoded
}

// ContentTypeFor gives the content type by which Decode uses an encoding that a person has named. No name gives none.
func ContentTypeFor(encoding string) (string, error) {
	if encoding == "" {
		return "", nil
	}
	label := strings.NewReplacer("cp874", "windows-874", "cp932", "shift_jis", "cp936", "gbk", "cp949", "euc-kr", "cp950", "big5", "latin-", "latin", "macroman", "macintosh").Replace(strings.ToLower(encoding))
	if _, name := charset.Lookup(label); name != "" && name != "replacement" {
		return "text/plain; charset=" + name, nil
	}
	return "", fmt.Errorf("--encoding is %.40q; give one such as windows-1250, iso-8859-2, windows-1251, shift_jis, gbk or utf-16le", encoding)
}

// Warning names the guess and the first value that depends on it. It is empty if nothing was guessed.
func (d Decoded) Warning() string {
	at := strings.IndexFunc(d.Text, func(r rune) bool { return r == utf8.RuneError || r >= utf8.RuneSelf && d.Guess != "utf-8" })
	if d.Guess == "" || at < 0 {
		return ""
	}
	const borders, maxWidth = "\r\n\t,;|\"<>", 60
	value := d.Text[strings.LastIndexAny(d.Text[:at], borders)+1:]
	if before := strings.Index(value, d.Text[at:at+1]); before > maxWidth/2 {
		value = value[before-maxWidth/2:]
	}
	if end := strings.IndexAny(value, borders); end >= 0 {
		value = value[:end]
	}
	return fmt.Sprintf("it is not UTF-8 and names no encoding, so it was read as %s, which gives %q on line %d; if that is wrong, pass --encoding, such as windows-1250",
		d.Guess, OneLine(strings.ToValidUTF8(value, ""), maxWidth), 1+strings.Count(d.Text[:at], "\n"))
}
