package youtube

import (
	"net/url"
	"strings"
	"testing"
)

func TestVideoID(t *testing.T) {
	const id = "aB3_-xYz012"
	for want, addresses := range map[bool]string{
		true: `www.youtube.com/watch?v=ID m.youtube.com/watch?app=x&v=ID&t=5s YouTube.com/watch/ID music.youtube.com/watch?v=ID&list=L youtu.be/ID?si=x youtu.be/ID&t=1
			youtube.com/shorts/ID/ youtube.com/live/ID www.youtube-nocookie.com/embed/ID youtube.com/v/ID youtube.com/attribution_link?u=%2Fwatch%3Fv%3DID`,
		false: `youtube.com/playlist?list=ID youtube.com/@ID youtube.com/watch?v=short youtube.com/embed/videoseries notyoutube.com/watch?v=ID youtube.com.example.org/watch?v=ID`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			u, err := url.Parse("https://" + strings.ReplaceAll(address, "ID", id))
			if err != nil {
				t.Fatal(err)
			}
			if got, ok := VideoID(u); ok != want || ok && got != id {
				t.Errorf("%s: got %q, %v", address, got, ok)
			}
		}
	}
}

var captionForms = []string{
	`<?xml version="1.0" encoding="utf-8" ?><transcript><text start="1.5" dur="2">It&amp;#39;s &lt;i&gt;one&lt;/i&gt;</text><text start="4" dur="1">and
two.</text><text start="3725" dur="2">Late</text></transcript>`,
	`<timedtext format="3"><body><p t="1500" d="2000"><s>It&#39;s</s><s t="9"> one</s></p><p t="3000" a="1"> </p><p t="4000">and<br/>two.</p><p t="3725000">Late</p></body></timedtext>`,
	`{"events":[{"tStartMs":0},{"tStartMs":1500,"segs":[{"utf8":"It's"},{"utf8":" one"}]},{"tStartMs":4000,"segs":[{"utf8":"and\ntwo."}]},{"tStartMs":3725000,"segs":[{"utf8":"Late"}]}]}`,
}

func TestCaptionForms(t *testing.T) {
	for _, form := range captionForms {
		cues, err := parseCaptions([]byte(form))
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(player{}, "", track{}, cues).Text(); got != "[0:01] It's one and two.\n\n[1:02:05] Late" {
			t.Errorf("%.30s: got %q", form, got)
		}
	}
}

func FuzzCaptions(f *testing.F) {
	for _, form := range captionForms {
		f.Add([]byte(form))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if cues, err := parseCaptions(data); err == nil && len(paragraphs(cues)) == 0 {
			t.Error("no error, and no text")
		}
	})
}
