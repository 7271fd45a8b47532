package read

import (
	"bytes"
	"mime"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// decode turns bytes into UTF-8 in a browser's order: a byte order mark, the Content-Type,
// a declaration in the page, and last a guess, whose name is returned.
func decode(body []byte, contentType string, markup bool) (text, guessed string) {
	if rest, ok := bytes.CutPrefix(body, []byte("\xef\xbb\xbf")); ok {
		return strings.ToValidUTF8(string(rest), "\uFFFD"), ""
	}
	enc := wideEncoding(body)
	if enc == nil {
		enc = named(charsetIn(contentType))
	}
	if enc == nil && markup {
		enc = declaredEncoding(body)
		// A page saved again as UTF-8 keeps its old declaration, and other text is all but never valid UTF-8.
		if !bytes.ContainsRune(body, 0x1b) && utf8.Valid(body) {
			enc = nil
		}
		if enc == utf16.UTF8 && contentType == "" && !mostlyUTF8(body) { // and the same the other way round
			enc = nil
		}
	}
	if enc == nil && !mostlyUTF8(body) {
		guessed = guessEncoding(body)
		enc = named(guessed)
	}
	if enc != nil && enc != utf16.UTF8 {
		if decoded, err := enc.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
	}
	return strings.ToValidUTF8(string(body), "\uFFFD"), guessed
}

// wideEncoding knows UTF-16 and UTF-32 by their marks, and UTF-16 also by its zero bytes.
func wideEncoding(body []byte) encoding.Encoding {
	switch start := string(body[:min(len(body), 4)]); {
	case start == "\xff\xfe\x00\x00" || start == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)
	case strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff"):
		return utf16.UTF16(utf16.LittleEndian, utf16.ExpectBOM)
	}
	sample := body[:min(len(body), 256)]
	var zeros [2]int
	for i, c := range sample {
		if c == 0 {
			zeros[i%2]++
		}
	}
	switch enough := max(2, len(sample)/3); {
	case zeros[0] == 0 && zeros[1] >= enough:
		return utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM)
	case zeros[1] == 0 && zeros[0] >= enough:
		return utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM)
	}
	return nil
}

func named(label string) encoding.Encoding {
	if label == "" {
		return nil
	}
	enc, err := htmlindex.Get(label)
	if err != nil || enc == encoding.Replacement {
		return nil
	}
	return enc
}

func charsetIn(contentType string) string {
	if _, params, err := mime.ParseMediaType(contentType); err == nil && len(params) > 0 {
		return params["charset"]
	}
	return valueAfter(strings.ToLower(contentType), "charset")
}

func valueAfter(text, name string) string {
	_, rest, _ := strings.Cut(text, name)
	rest = strings.TrimLeft(rest, ` ="'`)
	if end := strings.IndexAny(rest, ` ;"'?>`); end >= 0 {
		return rest[:end]
	}
	return rest
}

// declaredEncoding looks past the first 1,024 bytes that the standard asks for, as browsers do.
func declaredEncoding(body []byte) encoding.Encoding {
	if utf8.Valid(body) && !bytes.ContainsRune(body, 0x1b) {
		return nil
	}
	label := ""
	if declaration, _, _ := bytes.Cut(body[:min(len(body), 200)], []byte("?>")); bytes.HasPrefix(declaration, []byte("<?xml")) {
		label = valueAfter(string(declaration), "encoding")
	}
	tokens := html.NewTokenizer(bytes.NewReader(body[:min(len(body), 512<<10)]))
	for named(label) == nil && tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		if token.Data != "meta" {
			continue
		}
		attrs := map[string]string{}
		for _, a := range token.Attr {
			attrs[a.Key] = a.Val
		}
		if label = attrs["charset"]; label == "" && strings.EqualFold(attrs["http-equiv"], "content-type") {
			label = charsetIn(attrs["content"])
		}
	}
	switch name, _ := htmlindex.Name(named(label)); name {
	case "utf-16le", "utf-16be": // untrue, or it could not have been read
		return utf16.UTF8
	case "x-user-defined":
		return charmap.Windows1252
	}
	return named(label)
}

// mostlyUTF8 forgives a few stray bytes in what is plainly UTF-8.
func mostlyUTF8(body []byte) bool {
	if utf8.Valid(body) {
		return true
	}
	good, bad := 0, 0
	for _, r := range string(body) {
		if r == utf8.RuneError {
			bad++
		} else if r >= utf8.RuneSelf {
			good++
		}
	}
	return good >= 2*bad
}

// guessEncoding decodes a sample in each likely way, and takes the one that gives most of its languages' commonest letters.
func guessEncoding(body []byte) string {
	first := max(0, bytes.IndexFunc(body, func(r rune) bool { return r >= utf8.RuneSelf })-1)
	sample := body[first:min(len(body), first+32<<10)]
	best, bestScore := "windows-1252", 0.0
	for _, candidate := range []struct {
		name, common string
		latin        bool
	}{
		{"windows-1252", "éèàçäöüßñáíóúãõêôåøæÉÄÖÜ’‘“”–—…€£°©®«»\u00a0", true},
		{"windows-1250", "ěščřžýáíéůłąęśżćńóőű", true},
		{"windows-1251", "оеаинтсрвлкмдпуя", false},
		{"koi8-r", "оеаинтсрвлкмдпуя", false},
		{"windows-1253", "αοιετσνηυρπκμλάέίό", false},
		{"shift_jis", "のにはをたがでてとしれさいるかなすまっーンスト、。", false},
		{"euc-jp", "のにはをたがでてとしれさいるかなすまっーンスト、。", false},
		{"gb18030", "的一是不了在人有我他这个们中来上大为和国地到以说时要就出会可也你对生能，。", false},
		{"big5", "的一是不了在人有我他這個們中來上大為和國地到以說時要就出會可也你對生能，。", false},
		{"euc-kr", "이다는의에을를하고가은지로한기서사도니습있", false},
	} {
		decoded, _ := named(candidate.name).NewDecoder().Bytes(sample)
		if score := commonShare(string(decoded), candidate.common, candidate.latin); score > bestScore+0.1 {
			best, bestScore = candidate.name, score
		}
	}
	return best
}

// commonShare is the share of non-ASCII characters that are common, and stand where such letters do:
// accented ones beside ASCII, those of other scripts away from ASCII letters.
func commonShare(text, common string, latin bool) float64 {
	runes := []rune(" " + text + " ")
	score, total := 0.0, 1.0
	for i := 1; i < len(runes)-1; i++ {
		if runes[i] < utf8.RuneSelf {
			continue
		}
		total++
		before, after := runes[i-1], runes[i+1]
		fits := before < utf8.RuneSelf || after < utf8.RuneSelf
		if !latin {
			fits = (before >= utf8.RuneSelf || !unicode.IsLetter(before)) && (after >= utf8.RuneSelf || !unicode.IsLetter(after))
		}
		switch {
		case runes[i] == utf8.RuneError:
			score -= 2
		case fits && runes[i] >= 0x3000 && strings.ContainsRune(common, runes[i]):
			score += 2.5 // a few characters cover less of these scripts
		case fits && strings.ContainsRune(common, runes[i]):
			score++
		}
	}
	return score / total
}
