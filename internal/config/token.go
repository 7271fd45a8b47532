package config

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/gofrs/flock"
)

const tokenVersion = 1

type storedToken struct {
	Version int    `json:"version"`
	Token   string `json:"token"`
}

// Token is ERRAND_TOKEN or else the one in a service's folder, which is made once, so that its clients outlast a restart.
func (c *Config) Token(folder string) (string, error) {
	if token := strings.TrimSpace(c.Getenv("ERRAND_TOKEN")); token != "" {
		return token, nil
	}
	if _, err := c.Home.Dir(folder); err != nil {
		return "", err
	}
	lock := flock.New(c.Home.Path(folder, "token.lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	tokenFile := folder + "/token.json"
	path := c.Home.Path(tokenFile)
	var stored storedToken
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		stored = storedToken{Version: tokenVersion, Token: rand.Text()}
		if data, err = json.Marshal(stored); err == nil {
			err = c.Home.WriteFile(tokenFile, data)
		}
	case err != nil:
	case json.Unmarshal(data, &stored) == nil && stored.Version > tokenVersion:
		err = fmt.Errorf("%s is from a newer errand: use that one, or set ERRAND_TOKEN", path)
	case stored.Token == "":
		err = fmt.Errorf("%s holds no token: delete it to get a new one", path)
	}
	return stored.Token, err
}
