package engine

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm/llmtest"
)

func TestAPictureGoesOnlyToAModelWithVision(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 9, 9))); err != nil {
		t.Fatal(err)
	}
	for vision, want := range map[string]string{"true": "Total: 12", "false": "not known to have vision"} {
		model := llmtest.Script(llmtest.Say("Total: 12"))
		fake := llmtest.Serve(t, llmtest.Chat, model)
		env := map[string]string{"ERRAND_BASE_URL": fake.URL, "ERRAND_API_KEY": fake.Key, "ERRAND_MODEL": fake.Name}
		cfg, err := config.Parse(config.Home(t.TempDir()), []byte("[models.'"+fake.Name+"']\nvision = "+vision), func(name string) string { return env[name] })
		if err != nil {
			t.Fatal(err)
		}
		doc, err := Fetch(t.Context(), cfg, "-", Request{Reading: Reading{Stdin: bytes.NewReader(picture.Bytes())}})
		switch requests := model.Requests(); {
		case vision == "true" && (err != nil || doc.Text() != want || len(requests[0].Messages[0].Images) != 1):
			t.Errorf("got %+v, %v", doc, err)
		case vision == "false" && (err == nil || !strings.Contains(err.Error(), want) || len(requests) > 0):
			t.Errorf("without vision: %v, after %d requests", err, len(requests))
		}
	}
}
