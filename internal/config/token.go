package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"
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
	file := folder + "/token.json"
	unlock, err := c.Home.Lock(file)
	if err != nil {
		return "", err
	}
	defer unlock()
	var stored storedToken
	switch err = c.Home.ReadJSON(file, tokenVersion, &stored); {
	case errors.Is(err, fs.ErrNotExist):
		stored = storedToken{Version: tokenVersion, Token: rand.Text()}
		err = c.Home.WriteJSON(file, stored)
	case errors.Is(err, ErrDamaged), err == nil && stored.Token == "":
		err = fmt.Errorf("%s holds no token: delete it to get a new one", c.Home.Path(file))
	}
	return stored.Token, err
}
