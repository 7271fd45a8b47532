// Package secret keeps the values that a model may use but never see, and masks them wherever they turn up.
package secret

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/zalando/go-keyring"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
)

const (
	storeFile    = "secrets.json"
	storeVersion = 1
	envPrefix    = "ERRAND_SECRET_"

	minValue, maxValue = 4, 2000
	// keyringTime leaves a person time to unlock the keyring.
	keyringTime = time.Minute
)

// Place is where a value is kept.
type Place string

// The places of a value.
const (
	Keyring     Place = "keyring"
	File        Place = "file"
	Environment Place = "environment"
)

// Secret is a value, and the hosts that may be given it.
type Secret struct {
	Name  string   `json:"name"`
	Hosts []string `json:"hosts"`
	// TOTP means that the value is a key, and that what is filled in is its code of the moment.
	TOTP  bool   `json:"totp,omitempty"`
	Place Place  `json:"place"`
	Value string `json:"value,omitempty"`
}

// CheckName refuses a name that a placeholder or a variable of the environment could not hold.
func CheckName(name string) error {
	if name == "" || len(name) > 64 || strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) }) {
		return fmt.Errorf("%.70q is not a secret's name: use up to 64 letters, digits and underscores, like SHOP_PASSWORD", name)
	}
	return nil
}

func isNameRune(r rune) bool {
	return r < utf8.RuneSelf && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r))
}

// CheckHosts refuses a list that is empty, malformed, or open to every host.
func CheckHosts(hosts []string) error {
	if len(hosts) == 0 {
		return errors.New("say which host the secret is for, like --host example.com")
	}
	parsed, err := guard.ParseHosts("host", hosts...)
	if err == nil && parsed.Match("https://anywhere.invalid") {
		return errors.New("a secret can't be for every host: name one, like example.com or *.example.com")
	}
	return err
}

// CheckValue refuses a value that could not be masked or make codes. An otpauth:// address sets TOTP.
func (s *Secret) CheckValue() error {
	s.TOTP = s.TOTP || isTOTPAddress(s.Value)
	if s.TOTP {
		_, err := parseTOTP(s.Value)
		return err
	}
	switch {
	case utf8.RuneCountInString(strings.TrimSpace(s.Value)) < minValue:
		return fmt.Errorf("the value has fewer than %d characters, too few to mask", minValue)
	case len(s.Value) > maxValue:
		return fmt.Errorf("the value is longer than the limit of %d bytes", maxValue)
	case !utf8.ValidString(s.Value):
		return errors.New("the value is not UTF-8 text")
	}
	return nil
}

// FromEnvironment reads each ERRAND_SECRET_NAME with its ERRAND_SECRET_NAME_HOST. One that lacks a host is masked all the same.
func FromEnvironment(environ []string) (found []Secret) {
	values := map[string]string{}
	for _, entry := range environ {
		if rest, ok := strings.CutPrefix(entry, envPrefix); ok {
			name, value, _ := strings.Cut(rest, "=")
			values[strings.ToUpper(name)] = strings.TrimRight(value, "\r\n")
		}
	}
	for name, value := range values {
		if value == "" || strings.HasSuffix(name, "_HOST") && values[name+"_HOST"] == "" {
			continue
		}
		hosts := strings.FieldsFunc(values[name+"_HOST"], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		found = append(found, Secret{Name: name, Hosts: hosts, TOTP: isTOTPAddress(value), Place: Environment, Value: value})
	}
	slices.SortFunc(found, byName)
	return found
}

func byName(a, b Secret) int { return strings.Compare(a.Name, b.Name) }

// Store is the secrets of one home. Its file lists them all, and holds the values that are not in the keyring.
type Store struct{ Home config.Home }

type stored struct {
	Version int      `json:"version"`
	Secrets []Secret `json:"secrets"`
}

// List gives the stored secrets, without the values that are in the keyring.
func (s Store) List() ([]Secret, error) {
	var file stored
	if err := s.Home.ReadJSON(storeFile, storeVersion, &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return file.Secrets, nil
}

// Set adds or replaces a secret, and says where its value went. With no Place, that is the keyring if one works.
func (s Store) Set(secret Secret) (Place, error) {
	if err := errors.Join(CheckName(secret.Name), CheckHosts(secret.Hosts), secret.CheckValue()); err != nil {
		return "", err
	}
	secret.Name = strings.ToUpper(secret.Name)
	err := s.change(secret.Name, func(old *Secret) (*Secret, error) {
		if secret.Place != File {
			value := secret.Value
			_, err := inKeyring(func() (string, error) { return "", keyring.Set(s.service(), secret.Name, value) })
			if err == nil {
				secret.Place, secret.Value = Keyring, ""
				return &secret, nil
			} else if secret.Place == Keyring {
				return nil, fmt.Errorf("%w; --store file keeps it in a file that only you can read", err)
			}
		}
		secret.Place = File
		_ = s.forget(old) // with no keyring to be had, the new value must still be set
		return &secret, nil
	})
	return secret.Place, err
}

// Remove deletes a secret.
func (s Store) Remove(name string) error {
	return s.change(strings.ToUpper(name), func(old *Secret) (*Secret, error) {
		if old == nil {
			return nil, fmt.Errorf("no secret %.70q is stored; `errand secret list` shows the stored ones", name)
		}
		return nil, s.forget(old)
	})
}

func (s Store) forget(old *Secret) error {
	if old == nil || old.Place != Keyring {
		return nil
	}
	if _, err := inKeyring(func() (string, error) { return "", keyring.Delete(s.service(), old.Name) }); !errors.Is(err, keyring.ErrNotFound) {
		return err
	}
	return nil
}

func (s Store) change(name string, replace func(old *Secret) (*Secret, error)) error {
	unlock, err := s.Home.Lock(storeFile)
	if err != nil {
		return err
	}
	defer unlock()
	all, err := s.List()
	if err != nil {
		return err
	}
	var old *Secret
	if at := slices.IndexFunc(all, func(other Secret) bool { return other.Name == name }); at >= 0 {
		old = new(all[at])
		all = slices.Delete(all, at, at+1)
	}
	next, err := replace(old)
	if err != nil {
		return err
	} else if next != nil {
		all = append(all, *next)
	}
	slices.SortFunc(all, byName)
	return s.Home.WriteJSON(storeFile, stored{storeVersion, all})
}

// service keeps the secrets of two homes apart in one keyring.
func (s Store) service() string { return "errand " + string(s.Home) }

func (s Store) valueOf(secret Secret) (string, error) {
	if secret.Place != Keyring {
		return secret.Value, nil
	}
	return inKeyring(func() (string, error) { return keyring.Get(s.service(), secret.Name) })
}

func inKeyring(use func() (string, error)) (string, error) {
	// Without an address, the D-Bus client would start a bus of its own and leave it running.
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" && os.Getenv("DBUS_SESSION_BUS_ADDRESS") == "" {
		return "", errors.New("there is no keyring outside a desktop session")
	}
	var value string
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = use()
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("the keyring can't be used (%w)", err)
		}
		return value, nil
	case <-time.After(keyringTime):
		return "", errors.New("the keyring did not answer: unlock it")
	}
}
