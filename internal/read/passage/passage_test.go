package passage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/errand/errand/internal/read/document"
)

func TestSplitFollowsStructure(t *testing.T) {
	sentence := "The harbour master keeps a log of every ship. "
	text := "# Port\n\n" + strings.Repeat(sentence, 5) + "\n## Fees\n" + strings.Repeat(sentence, 70) + "\n\n```\n# not a heading\n\ncode\n```\n"
	passages := Split(Part{Text: text, Page: 3}, Part{Text: "Overleaf.", Page: 4})
	if first := passages[0]; first.Heading != "Port" || strings.Contains(first.Text, "Fees") {
		t.Errorf("first passage = %+v", first)
	}
	if !strings.HasPrefix(passages[1].Text, "## Fees\n\nThe harbour") {
		t.Errorf("a heading was parted from its text: %q", passages[1].Text)
	}
	last := len(passages) - 1
	for _, p := range passages[1:last] {
		if p.Heading != "Fees" || p.Page != 3 || !strings.HasSuffix(p.Text, "ship.") && !strings.HasSuffix(p.Text, "code\n```") {
			t.Errorf("passage = %+v", p)
		}
	}
	if p := passages[last]; p.Text != "Overleaf." || p.Page != 4 || p.Index != last {
		t.Errorf("last passage = %+v", p)
	}
}

func TestLongTableRepeatsItsHeader(t *testing.T) {
	header := "| part | price |\n|---|---|\n"
	text := header
	for i := range 300 {
		text += fmt.Sprintf("| bolt %d | %d.50 |\n", i, i)
	}
	rows := 0
	for _, p := range Split(Part{Text: text}) {
		if !strings.HasPrefix(p.Text, header+"| bolt") || !strings.HasSuffix(p.Text, ".50 |") {
			t.Fatalf("piece = %q", p.Text)
		}
		rows += strings.Count(p.Text, "bolt")
	}
	if rows != 300 {
		t.Errorf("%d rows, want 300", rows)
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"# a\n", "word ", "漢字。", "é\u0301", "👩\u200d🚀", "|a|\n|-|\n", "```\n", "\r\n\r\n.", "[a](b"} {
		f.Add(seed, uint16(900))
	}
	f.Fuzz(func(t *testing.T, unit string, times uint16) {
		if !utf8.ValidString(unit) || len(unit)*int(times) > 50_000 {
			return
		}
		text := strings.Repeat(unit, int(times))
		passages := Split(Part{Text: text})
		rest := []rune(strings.Join(strings.Fields(text), ""))
		for _, p := range passages {
			if n := utf8.RuneCountInString(p.Text); n == 0 || n > maxSize+minSize || !utf8.ValidString(p.Text) {
				t.Fatalf("a passage of %d characters", n)
			}
			for _, r := range p.Text {
				if len(rest) > 0 && rest[0] == r {
					rest = rest[1:]
				}
			}
		}
		if len(rest) > 0 {
			t.Fatalf("%d characters were lost", len(rest))
		}
		Finder{}.Best(t.Context(), passages, unit, Top)
	})
}

func apart(texts ...string) []Passage {
	var parts []Part
	for _, text := range texts {
		parts = append(parts, Part{Text: text})
	}
	return Split(parts...)
}

func TestBestInManyLanguages(t *testing.T) {
	passages := apart(
		"See [the list](https://example.com/refund/refunds/refunded) of shops.",
		"Customers are refunded within ten days.",
		"Die Kündigungsfrist beträgt drei Monate.",
		"图书馆每天早上八点开门。",
		"ร้านอาหารปิดทุกวันจันทร์",
		"駐車場は建物の裏にあります。",
		"Le café ouvre à l'aube.",
		"도서관은 월요일에 쉽니다.",
		"Доставка занимает пять дней.",
	)
	for question, want := range map[string]int{
		"refunds?": 1, "Welche Frist gilt?": 2, "图书馆几点开门": 3, "ร้านปิดวันไหน": 4, "駐車場はどこ": 5, "ＣＡＦＥ": 6, "도서관 휴일": 7, "срок доставки": 8,
	} {
		if best := (Finder{}).Best(t.Context(), passages, question, 1); len(best) != 1 || best[0].Index != want {
			t.Errorf("%s: got %+v, want passage %d", question, best, want)
		}
	}
	if best := (Finder{}).Best(t.Context(), passages, "zzyzx", Top); len(best) != 0 {
		t.Errorf("an unrelated question found %+v", best)
	}
}

// topicEmbedder knows that a hound is a dog.
type topicEmbedder struct {
	mu      sync.Mutex
	batches []int
	padding int
	err     error
}

func (e *topicEmbedder) Embed(_ context.Context, texts []string) ([][]float32, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.batches = append(e.batches, len(texts))
	var vectors [][]float32
	for _, text := range texts {
		vector := []float32{0, 1}
		if strings.Contains(text, "dog") || strings.Contains(text, "hound") {
			vector = []float32{1, 0}
		}
		vectors = append(vectors, append(vector, make([]float32, e.padding)...))
	}
	return vectors, e.err
}

func (e *topicEmbedder) takeCount() (texts, requests int) {
	for _, n := range e.batches {
		texts += n
	}
	requests, e.batches = len(e.batches), nil
	return texts, requests
}

func TestEmbeddingsAreFusedBatchedAndCached(t *testing.T) {
	texts := []string{"A hound sleeps here."}
	for i := range 69 {
		texts = append(texts, fmt.Sprintf("Shelf %d is empty.", i))
	}
	embedder := &topicEmbedder{}
	finder := Finder{Embedder: embedder, Model: "m", CacheDir: t.TempDir(), Warn: func(err error) { t.Error(err) }}
	ask := func(when string, wantTexts, wantRequests int) {
		t.Helper()
		if best := finder.Best(t.Context(), apart(texts...), "dog", 1); len(best) != 1 || best[0].Index != 0 {
			t.Errorf("%s: best = %+v", when, best)
		}
		if sent, requests := embedder.takeCount(); sent != wantTexts || requests != wantRequests {
			t.Errorf("%s: %d texts in %d requests, want %d in %d", when, sent, requests, wantTexts, wantRequests)
		}
	}
	ask("cold", 71, 3)
	ask("warm", 1, 1)
	if err := os.WriteFile(finder.cachePath(texts[0]), []byte("12345678"), 0o600); err != nil {
		t.Fatal(err)
	}
	ask("damaged", 2, 1)
	embedder.padding = 2
	ask("another model of the same name", 71, 4)
	finder.Model = "other"
	ask("another name", 71, 3)

	old := time.Now().Add(-2 * cacheLife)
	for _, path := range []string{finder.cachePath(texts[1]), filepath.Join(finder.CacheDir, cacheVersion, "pruned")} {
		if err := os.Chtimes(path, old, old); err != nil {
			t.Fatal(err)
		}
	}
	ask("pruning", 1, 1)
	ask("pruned", 2, 1)
}

func TestDeadEmbedderLeavesBM25(t *testing.T) {
	var warned error
	finder := Finder{Embedder: &topicEmbedder{err: errors.New("down")}, Warn: func(err error) { warned = err }}
	best := finder.Best(t.Context(), apart("Cats purr.", "Dogs bark."), "who barks", Top)
	if len(best) != 1 || best[0].Index != 1 || warned == nil {
		t.Errorf("best = %+v, warning = %v", best, warned)
	}
}

func TestProseShowsWhatIsStruckOut(t *testing.T) {
	doc := &document.Document{Blocks: []document.Block{{Kind: document.Paragraph, Text: "$59 $39", Markdown: "~~$59~~ [$39](https://example.com/buy)"}}}
	if got := Join(Of(doc, Prose)); !strings.Contains(got, "~~$59~~") || strings.Contains(got, "https:") {
		t.Errorf("got %q", got)
	}
}
