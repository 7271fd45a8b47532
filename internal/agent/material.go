package agent

import (
	"context"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// materialName stands in the job's record where a call has the name of its tool.
const materialName = "handed_over"

// Material is something that the person hands over with a message, such as a selection, a tab or a file.
// Its content is a source like any page: it may be quoted as evidence, and it is never the person's own word.
type Material struct {
	// About tells the model what it is, in errand's words.
	About string
	// Source is the address or the name under which its text is quoted.
	Source  string
	Text    string
	Picture *llm.Image
}

func (m Material) images() []llm.Image {
	if m.Picture == nil {
		return nil
	}
	return []llm.Image{*m.Picture}
}

// showMaterial puts the material on record, and adds it to the transcript as a note.
func (t *turn) showMaterial(ctx context.Context, material []Material) error {
	for i, m := range material {
		text := notePrefix + m.About
		if m.Text != "" {
			text += "\n" + Fence(m.Text)
			spec := tool.Spec{ReadOnly: true, ToolDef: llm.ToolDef{Name: materialName}}
			_, end := t.judged.Begin(ctx, 0, materialName+"_"+strconv.Itoa(i), spec)
			end(tool.Result{Summary: m.About, Text: m.Text, Images: m.images(), Seen: []tool.SeenText{{URL: m.Source, Text: m.Text, Excerpt: true}}})
		}
		if err := t.transcript.add(llm.Message{Role: llm.User, Text: text, Images: m.images()}); err != nil {
			return err
		}
	}
	return nil
}

// withMaterial adds the beginning of each piece to what the judge is told of the conversation, since "this" in a task may mean it.
func withMaterial(earlier string, material []Material) string {
	const maxBytes = 1500
	for _, m := range material {
		earlier += "\n" + m.About + "\n" + clip(m.Text, maxBytes)
	}
	return strings.TrimSpace(earlier)
}
