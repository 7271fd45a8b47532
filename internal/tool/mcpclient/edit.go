package mcpclient

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/errand/errand/internal/config"
)

// Parse reads one entry as mcp.json would hold it.
func Parse(cfg *config.Config, name string, entry json.RawMessage) (Entry, error) {
	parsed := Entry{Name: name}
	if err := json.Unmarshal(entry, &parsed); err != nil {
		return parsed, err
	}
	err := parsed.finish(cfg.Getenv)
	return parsed, err
}

// Set puts an entry into mcp.json in the home or, given nil, takes it out. The file's other keys stay.
func Set(cfg *config.Config, name string, entry json.RawMessage) error {
	const file, list = "mcp.json", "mcpServers"
	if entry != nil {
		if _, err := Parse(cfg, name, entry); err != nil {
			return err
		}
	}
	unlock, err := cfg.Home.Lock(file)
	if err != nil {
		return err
	}
	defer unlock()
	text, err := os.ReadFile(cfg.Home.Path(file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	whole, servers := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))); len(text) > 0 {
		if json.Unmarshal(text, &whole) != nil || whole == nil || whole[list] != nil && json.Unmarshal(whole[list], &servers) != nil || servers == nil {
			return fmt.Errorf("%s has comments, which would be lost, or is not plain JSON; edit it by hand", cfg.Home.Path(file))
		}
	}
	switch {
	case entry != nil:
		servers[name] = entry
	case servers[name] == nil:
		return fmt.Errorf("%.70q is not among the %s of %s; remove it from the file that lists it", name, list, cfg.Home.Path(file))
	default:
		delete(servers, name)
	}
	if whole[list], err = json.Marshal(servers); err != nil {
		return err
	}
	return cfg.Home.WriteJSON(file, whole)
}
