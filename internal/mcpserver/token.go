package mcpserver

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/config"
)

const (
	tokenFile    = "mcp/token.json"
	tokenVersion = 1
)

type storedToken struct {
	Version int    `json:"version"`
	Token   string `json:"token"`
}

// Token is ERRAND_TOKEN or else the home's own, which is made once, so that a host's settings outlast a restart.
func Token(cfg *config.Config) (string, error) {
	if token := strings.TrimSpace(cfg.Getenv("ERRAND_TOKEN")); token != "" {
		return token, nil
	}
	if _, err := cfg.Home.Dir("mcp"); err != nil {
		return "", err
	}
	lock := flock.New(cfg.Home.Path("mcp", "token.lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	path := cfg.Home.Path(tokenFile)
	var stored storedToken
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		stored = storedToken{Version: tokenVersion, Token: rand.Text()}
		if data, err = json.Marshal(stored); err == nil {
			err = cfg.Home.WriteFile(tokenFile, data)
		}
	case err != nil:
	case json.Unmarshal(data, &stored) == nil && stored.Version > tokenVersion:
		err = fmt.Errorf("%s is from a newer errand: use that one, or set ERRAND_TOKEN", path)
	case stored.Token == "":
		err = fmt.Errorf("%s holds no token: delete it to get a new one", path)
	}
	return stored.Token, err
}
