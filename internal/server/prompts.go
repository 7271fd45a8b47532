package server

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/config"
)

const maxPrompts = 200

var promptName = sync.OnceValue(func() *regexp.Regexp {
	// Compiling this takes milliseconds, which every command would otherwise pay at its start.
	return regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,39}$`)
})

// PromptChange saves a prompt.
type PromptChange struct {
	Name     string `json:"name" doc:"Up to 40 letters, digits, - and _. It is kept in lower case, with - for a space."`
	Text     string `json:"text" maxLength:"20000"`
	Replaces string `json:"replaces,omitempty" doc:"The name of the prompt that this is a new version of. Any other name in use is refused."`
}

func (s *Server) addPrompts() {
	home := s.options.Config.Home
	route(s, "GET /v1/prompts", "List saved prompts", func(context.Context, *struct{}) ([]config.Prompt, error) { return home.Prompts() })
	action(s, "POST /v1/prompts", "Save a prompt", func(_ context.Context, in *struct{ Body PromptChange }) error {
		return home.ChangePrompts(in.Body.apply)
	})
	action(s, "DELETE /v1/prompts/{name}", "Delete a prompt", func(_ context.Context, in *byName) error {
		return home.ChangePrompts(func(prompts []config.Prompt) ([]config.Prompt, error) {
			if !slices.ContainsFunc(prompts, promptNamed(in.Name)) {
				return nil, huma.Error404NotFound("there is no prompt of that name")
			}
			return slices.DeleteFunc(prompts, promptNamed(in.Name)), nil
		})
	})
}

func promptNamed(name string) func(config.Prompt) bool {
	return func(prompt config.Prompt) bool { return strings.EqualFold(prompt.Name, name) }
}

func (change PromptChange) apply(prompts []config.Prompt) ([]config.Prompt, error) {
	words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(change.Name), "/"))
	prompt := config.Prompt{Name: strings.ToLower(strings.Join(words, "-")), Text: strings.TrimSpace(change.Text)}
	prompts = slices.DeleteFunc(prompts, promptNamed(change.Replaces))
	switch {
	case !promptName().MatchString(prompt.Name):
		return nil, badField("name", "give it a name of up to 40 letters, digits, - and _, like weekly-report")
	case prompt.Text == "":
		return nil, badField("text", "write the message that the prompt stands for")
	case slices.ContainsFunc(prompts, promptNamed(prompt.Name)):
		return nil, badField("name", fmt.Sprintf("there is a prompt named %s already; choose another name, or edit that one", prompt.Name))
	case len(prompts) >= maxPrompts:
		return nil, huma.Error409Conflict(fmt.Sprintf("%d prompts are saved, which is the limit; delete one first", maxPrompts))
	}
	return append(prompts, prompt), nil
}
