package config

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
)

const (
	promptsFile    = "prompts.json"
	promptsVersion = 1
)

// Prompt is a message that a person has saved, to send it again.
type Prompt struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

type storedPrompts struct {
	Version int      `json:"version"`
	Prompts []Prompt `json:"prompts"`
}

// Prompts gives the saved prompts, in the order of their names.
func (h Home) Prompts() ([]Prompt, error) {
	stored := storedPrompts{Prompts: []Prompt{}}
	if err := h.ReadJSON(promptsFile, promptsVersion, &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return stored.Prompts, nil
}

// ChangePrompts replaces the saved prompts by what change makes of them.
func (h Home) ChangePrompts(change func([]Prompt) ([]Prompt, error)) error {
	unlock, err := h.Lock(promptsFile)
	if err != nil {
		return err
	}
	defer unlock()
	prompts, err := h.Prompts()
	if err == nil {
		prompts, err = change(prompts)
	}
	if err != nil {
		return err
	}
	slices.SortFunc(prompts, func(a, b Prompt) int { return strings.Compare(a.Name, b.Name) })
	return h.WriteJSON(promptsFile, storedPrompts{Version: promptsVersion, Prompts: prompts})
}
