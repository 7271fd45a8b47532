// Package youtube reads a video's transcript through YouTube's unofficial player API.
package youtube

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/read/document"
)

// Origin is where the API lives.
const Origin = "https://www.youtube.com"

// The Android client is given caption addresses that need no proof-of-origin token, unlike the watch page.
const (
	clientVersion = "20.10.38"
	// UserAgent goes with that client.
	UserAgent = "com.google.android.youtube/" + clientVersion + " (Linux; U; Android 14)"
)

// Why a video gives no transcript.
var (
	ErrNoTranscript = errors.New("it has no transcript")
	ErrChallenged   = errors.New("YouTube asks for a sign-in, consent or proof of a person, as it often does on cloud addresses")
)

// Send posts body as JSON, or gets the address if body is nil. An HTTP error is an error.
type Send func(address string, body []byte) ([]byte, error)

// VideoID finds the video in any form of YouTube address.
func VideoID(u *url.URL) (string, bool) {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	for _, prefix := range []string{"www.", "m.", "music.", "gaming."} {
		host = strings.TrimPrefix(host, prefix)
	}
	first, rest, _ := strings.Cut(strings.Trim(u.Path, "/"), "/")
	var id string
	switch {
	case host == "youtu.be":
		id = first
	case host != "youtube.com" && host != "youtube-nocookie.com":
	case first == "attribution_link":
		if inner, err := url.Parse(u.Query().Get("u")); err == nil {
			id = inner.Query().Get("v")
		}
	case slices.Contains([]string{"watch", "watch_popup", "embed", "shorts", "live", "v", "e", ""}, first):
		id, _, _ = strings.Cut(cmp.Or(u.Query().Get("v"), rest), "/")
	}
	if end := strings.IndexAny(id, "&?"); end >= 0 { // parameters joined with the wrong sign
		id = id[:end]
	}
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	return id, len(id) == 11 && strings.Trim(id, alphabet) == "" && id != "videoseries" && id != "live_stream"
}

type track struct {
	BaseURL      string `json:"baseUrl"`
	LanguageCode string
	Kind         string
}

func (t track) automatic() bool { return t.Kind == "asr" }

type player struct {
	PlayabilityStatus struct{ Status, Reason string }
	VideoDetails      struct{ Title, Author, LengthSeconds, ShortDescription string }
	Captions          struct {
		PlayerCaptionsTracklistRenderer trackList
	}
}

// trackList is a video's captions, and the audio tracks that they go with.
type trackList struct {
	CaptionTracks []track
	AudioTracks   []struct {
		// AudioTrackID is like "de-DE.4", and only there if the video is dubbed.
		AudioTrackID             string
		DefaultCaptionTrackIndex *int
	}
	DefaultAudioTrackIndex int
}

// spoken gives the video's own language, as far as the list tells.
func (l trackList) spoken() string {
	automatic := slices.DeleteFunc(slices.Clone(l.CaptionTracks), func(t track) bool { return !t.automatic() })
	// Automatic captions are made from the sound, so a single track settles it: the default may be an uploader's translation.
	if len(automatic) == 1 && len(l.AudioTracks) <= 1 {
		return automatic[0].LanguageCode
	}
	// A dubbed video has them for each dub, in no telling order.
	if at := l.DefaultAudioTrackIndex; at >= 0 && at < len(l.AudioTracks) {
		audio := l.AudioTracks[at]
		if index := audio.DefaultCaptionTrackIndex; index != nil && *index >= 0 && *index < len(l.CaptionTracks) {
			return l.CaptionTracks[*index].LanguageCode
		}
		if language, _, found := strings.Cut(audio.AudioTrackID, "."); found {
			return language
		}
	}
	if len(automatic) > 0 {
		return automatic[0].LanguageCode
	}
	return "en"
}

// Transcript reads a video's captions in the given language, or if that is empty, in the language spoken.
func Transcript(send Send, origin, id, language string, face advice.Face) (*document.Document, error) {
	request := fmt.Appendf(nil, `{"videoId":%q,"context":{"client":{"clientName":"ANDROID","clientVersion":%q}}}`, id, clientVersion)
	reply, err := send(origin+"/youtubei/v1/player", request)
	if err != nil {
		return nil, err
	}
	var p player
	if json.Unmarshal(reply, &p) != nil { // a consent page
		return nil, ErrChallenged
	}
	if status := p.PlayabilityStatus; status.Status == "LOGIN_REQUIRED" && strings.Contains(status.Reason, "bot") {
		return nil, ErrChallenged
	} else if status.Status != "OK" {
		return nil, fmt.Errorf("it cannot be played: %q", cmp.Or(status.Reason, status.Status, "no reason given"))
	}
	tracks := p.Captions.PlayerCaptionsTracklistRenderer.CaptionTracks
	if len(tracks) == 0 {
		return nil, fmt.Errorf("%w: %q has no captions, not even automatic ones", ErrNoTranscript, p.VideoDetails.Title)
	}
	chosen, ok := choose(p.Captions.PlayerCaptionsTracklistRenderer, language)
	if !ok {
		return nil, fmt.Errorf("%w in %q; %s: %s", ErrNoTranscript, language, face.Say(advice.ChooseLanguage), languages(tracks))
	}
	if strings.HasPrefix(chosen.BaseURL, "/") {
		chosen.BaseURL = origin + chosen.BaseURL
	}
	captions, err := send(chosen.BaseURL, nil)
	if err != nil {
		return nil, err
	}
	cues, err := parseCaptions(captions)
	if err != nil {
		return nil, err
	}
	return describe(p, id, chosen, cues), nil
}

// choose prefers the exact language to another region's, and written captions to automatic ones.
func choose(list trackList, language string) (track, bool) {
	wanted := strings.ReplaceAll(cmp.Or(language, list.spoken()), "_", "-")
	family := func(code string) string { return strings.ToLower(strings.Split(code, "-")[0]) }
	rank := func(t track) (points int) {
		if family(t.LanguageCode) == family(wanted) {
			points += 4
		}
		if !t.automatic() {
			points += 2
		}
		if strings.EqualFold(t.LanguageCode, wanted) {
			points++
		}
		return points
	}
	best := slices.MaxFunc(list.CaptionTracks, func(a, b track) int { return rank(a) - rank(b) })
	return best, language == "" || rank(best) >= 4
}

func languages(tracks []track) string {
	var codes []string
	for _, t := range tracks {
		if code := clean(t.LanguageCode); !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return strings.Join(codes, ", ")
}

func describe(p player, id string, chosen track, cues []cue) *document.Document {
	video := p.VideoDetails
	doc := &document.Document{Kind: "transcript", URL: Origin + "/watch?v=" + id, Title: clean(video.Title)}
	doc.SetMeta("author", clean(video.Author))
	doc.SetMeta("description", clean(video.ShortDescription))
	doc.SetMeta("language", clean(chosen.LanguageCode))
	doc.SetMeta("languages", languages(p.Captions.PlayerCaptionsTracklistRenderer.CaptionTracks))
	if seconds, err := strconv.Atoi(video.LengthSeconds); err == nil {
		doc.SetMeta("duration", clock(time.Duration(seconds)*time.Second))
	}
	if chosen.automatic() {
		doc.Notes = append(doc.Notes, "the captions are automatic, so words may be misheard")
	}
	if doc.Title != "" {
		doc.Blocks = append(doc.Blocks, document.NewHeading(1, doc.Title))
	}
	doc.Blocks = append(doc.Blocks, paragraphs(cues)...)
	return doc
}

func clean(text string) string { return document.Squeeze(document.Printable(text)) }
