// Package config reads errand's settings. The environment beats config.toml; a command lets its flags beat both.
package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/disk"
)

// Version is the newest format of config.toml that this build reads.
const Version = 1

const maxFileSize = 1 << 20

// Config is every setting. Each section's type has a file of its own.
type Config struct {
	// Version is the format of the file. A file with a newer format is refused.
	Version int `toml:"version"`
	Models
	Operator
	Agent   Agent   `toml:"agent"`
	Policy  Policy  `toml:"policy"`
	Writes  Writes  `toml:"writes"`
	Browser Browser `toml:"browser"`
	Reading Reading `toml:"reading"`
	Tools   Tools   `toml:"tools"`
	Gateway Gateway `toml:"gateway"`
	Fleet   Fleet   `toml:"fleet"`

	// StorageState is the file of --storage-state.
	StorageState string `toml:"-"`

	// Face is the one in whose words a job gives advice.
	Face advice.Face `toml:"-"`

	// StartDaemon and Notify, if set, let the way to the extension start a daemon, and tell the person of a wait.
	StartDaemon func(context.Context) error `toml:"-"`
	Notify      func(line string)           `toml:"-"`

	Home Home `toml:"-"`
	// Getenv is the environment that the settings were read in.
	Getenv func(string) string `toml:"-"`

	source []byte
}

// section is a part of the configuration.
type section interface {
	// setDefaults runs before the file is read.
	setDefaults()
	// finish runs after: it applies the environment, then checks the values. It reports through c.Errorf.
	finish(c *Config) error
}

func (c *Config) sections() []section {
	return []section{&c.Models, &c.Operator, &c.Agent, &c.Policy, &c.Writes, &c.Browser, &c.Reading, &c.Tools, &c.Gateway, &c.Fleet}
}

// Load reads the home's config.toml, which need not exist, and the environment.
func Load(getenv func(string) string) (*Config, error) {
	home, err := FindHome(getenv)
	if err != nil {
		return nil, err
	}
	return load(home, getenv)
}

func load(home Home, getenv func(string) string) (*Config, error) {
	text, err := readLimited(home.ConfigFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, &Error{File: home.ConfigFile(), Problem: err.Error()}
	}
	return Parse(home, text, getenv)
}

// Reload gives the settings as config.toml has them now, for a process that outlasts a job.
func (c *Config) Reload() (*Config, error) {
	now, err := load(c.Home, c.Getenv)
	if err == nil {
		now.Face, now.StartDaemon, now.Notify = c.Face, c.StartDaemon, c.Notify
	}
	return now, err
}

// Parse is Load for the given text of config.toml.
func Parse(home Home, text []byte, getenv func(string) string) (*Config, error) {
	c := &Config{Version: Version, Home: home, Getenv: getenv}
	for _, s := range c.sections() {
		s.setDefaults()
	}
	if err := c.decode(text); err != nil {
		return nil, err
	}
	for _, s := range c.sections() {
		if err := s.finish(c); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func readLimited(path string) ([]byte, error) {
	text, err := disk.ReadUpTo(path, maxFileSize)
	if len(text) > maxFileSize {
		return nil, errors.New("the file is larger than the limit of 1 MiB")
	}
	return text, err
}

// Duration is a length of time, written like "30s" or "5m".
type Duration struct{ time.Duration }

// UnmarshalText reads a duration that is not negative.
func (d *Duration) UnmarshalText(text []byte) error {
	value, err := time.ParseDuration(string(text))
	if err != nil || value < 0 {
		return fmt.Errorf(`%q is not a length of time: write it like "30s" or "5m"`, text)
	}
	d.Duration = value
	return nil
}
