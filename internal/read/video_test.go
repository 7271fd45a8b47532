package read

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/errand/errand/internal/read/youtube"
)

// fakeYouTube gives usable caption addresses only to the Android client, as the real one does.
func fakeYouTube(t *testing.T) string {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /youtubei/v1/player", func(w http.ResponseWriter, r *http.Request) {
		var in struct {
			VideoID string
			Context struct {
				Client struct{ ClientName, ClientVersion string }
			}
		}
		if json.NewDecoder(r.Body).Decode(&in) != nil || r.Header.Get("Content-Type") != "application/json" || in.Context.Client.ClientVersion != "20.10.38" {
			http.Error(w, "precondition failed", http.StatusBadRequest)
			return
		}
		base := "http://" + r.Host + "/api/timedtext?v=" + in.VideoID
		if in.Context.Client.ClientName != "ANDROID" || in.VideoID == "gated------" {
			base += "&exp=xpe"
		}
		switch in.VideoID {
		case "silent-----":
			fmt.Fprint(w, `{"playabilityStatus":{"status":"OK"},"videoDetails":{"title":"Waves"}}`)
		case "private----":
			fmt.Fprint(w, `{"playabilityStatus":{"status":"LOGIN_REQUIRED","reason":"This video is private"}}`)
		case "botcheck---":
			fmt.Fprint(w, `{"playabilityStatus":{"status":"LOGIN_REQUIRED","reason":"Sign in to confirm you’re not a bot"}}`)
		case "consent----":
			fmt.Fprint(w, `<html>Before you continue</html>`)
		case "dubbed-----", "dubbed-id--": // an automatic track for each dub, in the order of the alphabet
			pointer := map[string]string{"dubbed-----": `,"defaultCaptionTrackIndex":2`}[in.VideoID]
			fmt.Fprintf(w, `{"playabilityStatus":{"status":"OK"},"captions":{"playerCaptionsTracklistRenderer":{"captionTracks":[
				{"baseUrl":"%[1]s&lang=ar","languageCode":"ar","kind":"asr"},{"baseUrl":"%[1]s&lang=en","languageCode":"en","kind":"asr"},{"baseUrl":"%[1]s&lang=ja","languageCode":"ja","kind":"asr"}],
				"audioTracks":[{"audioTrackId":"ar.10","defaultCaptionTrackIndex":0},{"audioTrackId":"ja.4"%[2]s}],"defaultAudioTrackIndex":1}}}`, base, pointer)
		case "limited----":
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			fmt.Fprintf(w, `{"playabilityStatus":{"status":"OK"},"videoDetails":{"title":"Brot","lengthSeconds":"75"},"captions":{"playerCaptionsTracklistRenderer":{"captionTracks":[
				{"baseUrl":"%[1]s&lang=en-GB","languageCode":"en-GB"},{"baseUrl":"%[1]s&lang=de-auto","languageCode":"de","kind":"asr"},{"baseUrl":"%[1]s&lang=de","languageCode":"de"}]}}}`, base)
		}
	})
	mux.HandleFunc("GET /api/timedtext", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("exp") == "" {
			fmt.Fprintf(w, `<timedtext format="3"><body><p t="61000" d="900">in %s</p></body></timedtext>`, r.FormValue("lang"))
		}
	})
	return serve(t, mux.ServeHTTP)
}

func TestTranscript(t *testing.T) {
	reader := &Reader{YouTubeOrigin: fakeYouTube(t)}
	for language, want := range map[string]string{"": "de", "EN": "en-GB", "de-AT": "de"} {
		doc, err := reader.Read(t.Context(), "youtu.be/bread------", Options{Language: language})
		if err != nil {
			t.Fatal(err)
		}
		if got := doc.Markdown(); got != "# Brot\n\n[1:01] in "+want || doc.URL != "https://www.youtube.com/watch?v=bread------" || doc.Meta["duration"] != "1:15" {
			t.Errorf("language %q: got %q in %+v", language, got, doc)
		}
	}
	for _, id := range []string{"dubbed-----", "dubbed-id--"} {
		if doc, err := reader.Read(t.Context(), "youtu.be/"+id, Options{}); err != nil || doc.Meta["language"] != "ja" {
			t.Errorf("%s: got %+v, %v", id, doc, err)
		}
	}
	_, err := reader.Read(t.Context(), "youtu.be/bread------", Options{Language: "fr"})
	wantError(t, err, "among: en-GB, de")

	for id, want := range map[string]error{"silent": youtube.ErrNoTranscript, "botcheck": ErrWall, "consent": ErrWall, "limited": ErrWall, "gated": ErrWall} {
		if _, err := reader.Read(t.Context(), "https://youtu.be/"+id+strings.Repeat("-", 11-len(id)), Options{}); !errors.Is(err, want) {
			t.Errorf("%s: got %v", id, err)
		}
	}
	_, err = reader.Read(t.Context(), "https://youtu.be/private----", Options{})
	wantError(t, err, "This video is private")
}
