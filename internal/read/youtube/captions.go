package youtube

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/read/document"
)

// A paragraph ends at a sentence's end after the shorter time, and at any cue after the longer.
const (
	shortParagraph = 15 * time.Second
	longParagraph  = 30 * time.Second
)

type cue struct {
	start time.Duration
	text  string
}

// parseCaptions reads the plain XML, srv3 and json3 forms.
func parseCaptions(data []byte) ([]cue, error) {
	data = bytes.TrimSpace(data)
	if len(data) == 0 { // how YouTube refuses a caller without a token
		return nil, ErrChallenged
	}
	parse := xmlCues
	if data[0] == '{' {
		parse = jsonCues
	}
	all, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("its captions are in a form that errand does not know: %w", err)
	}
	cues := all[:0]
	for _, c := range all {
		if c.text = clean(c.text); c.text != "" {
			cues = append(cues, c)
		}
	}
	if len(cues) == 0 {
		return nil, fmt.Errorf("%w: its captions are empty", ErrNoTranscript)
	}
	return cues, nil
}

func jsonCues(data []byte) ([]cue, error) {
	var in struct {
		Events []struct {
			TStartMs int64
			Segs     []struct{ UTF8 string }
		}
	}
	if err := json.Unmarshal(data, &in); err != nil {
		return nil, err
	}
	var cues []cue
	for _, event := range in.Events {
		var text strings.Builder
		for _, segment := range event.Segs {
			text.WriteString(segment.UTF8)
		}
		cues = append(cues, cue{time.Duration(event.TStartMs) * time.Millisecond, text.String()})
	}
	return cues, nil
}

func xmlCues(data []byte) ([]cue, error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	var cues []cue
	var text strings.Builder
	var start time.Duration
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return cues, nil
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			case "html":
				return nil, ErrChallenged
			case "br":
				text.WriteByte(' ')
			case "text":
				text.Reset()
				start = timeAttr(token, "start", time.Second)
			case "p":
				text.Reset()
				start = timeAttr(token, "t", time.Millisecond)
			}
		case xml.CharData:
			text.Write(token)
		case xml.EndElement:
			switch token.Name.Local {
			case "text": // this form is HTML inside XML
				cues = append(cues, cue{start, html.UnescapeString(withoutStyling(text.String()))})
			case "p":
				cues = append(cues, cue{start, text.String()})
			}
		}
	}
}

func timeAttr(element xml.StartElement, name string, unit time.Duration) time.Duration {
	for _, a := range element.Attr {
		if value, err := strconv.ParseFloat(a.Value, 64); a.Name.Local == name && err == nil {
			return time.Duration(value * float64(unit))
		}
	}
	return 0
}

func withoutStyling(text string) string {
	parts := strings.Split(text, "<")
	for i := 1; i < len(parts); i++ {
		tag, rest, closed := strings.Cut(parts[i], ">")
		if name, _, _ := strings.Cut(strings.TrimPrefix(tag, "/"), " "); closed && (name == "font" || name == "b" || name == "i" || name == "u") {
			parts[i] = rest
		} else {
			parts[i] = "<" + parts[i]
		}
	}
	return strings.Join(parts, "")
}

// paragraphs joins cues, since a time on every few words would cost more tokens than the words.
func paragraphs(cues []cue) []document.Block {
	var blocks []document.Block
	for len(cues) > 0 {
		texts := []string{cues[0].text}
		for _, next := range cues[1:] {
			last, elapsed := texts[len(texts)-1], next.start-cues[0].start
			if elapsed >= longParagraph || elapsed >= shortParagraph && strings.TrimRight(last, ".?!。？！") != last {
				break
			}
			texts = append(texts, next.text)
		}
		block := document.NewParagraph(strings.Join(texts, " "))
		block.Time = clock(cues[0].start)
		blocks, cues = append(blocks, block), cues[len(texts):]
	}
	return blocks
}

func clock(d time.Duration) string {
	s := int64(max(0, d.Seconds()))
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}
