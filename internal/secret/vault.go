package secret

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
)

// Placeholder is what a model writes for a secret, and what it reads in the value's place.
func Placeholder(name string) string { return "{{secret." + name + "}}" }

// placeholderAt reads the placeholder with which text begins. Spaces and letter case don't count.
func placeholderAt(text string) (name string, length int) {
	const limit = 90
	if !strings.HasPrefix(text, "{{") {
		return "", 0
	}
	inner, _, closed := strings.Cut(text[2:min(len(text), limit)], "}}")
	kind, name, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(inner)), ".")
	if !closed || kind != "SECRET" || CheckName(name) != nil {
		return "", 0
	}
	return name, len(inner) + 4
}

// Mentioned reports whether text holds a placeholder.
func Mentioned(text string) bool {
	for {
		at := strings.Index(text, "{{")
		if at < 0 {
			return false
		}
		if _, length := placeholderAt(text[at:]); length > 0 {
			return true
		}
		text = text[at+1:]
	}
}

// Vault fills secrets in and masks them. It follows changes to the store, and is safe for concurrent use.
// A nil Vault has no secrets.
type Vault struct {
	// Face words the advice in errors. Set it before the vault is used.
	Face advice.Face

	store Store
	given []Secret

	mu      sync.Mutex
	loaded  bool
	stamp   time.Time
	broken  error // of the store as a whole
	entries map[string]*entry
	masker  *Masker
}

type entry struct {
	Secret
	hosts   guard.Hosts
	problem error // why it can't be filled in
}

// Open reads nothing yet. The given secrets, those of the environment, beat stored ones of the same name.
func Open(home config.Home, given []Secret) *Vault { return &Vault{store: Store{home}, given: given} }

// refresh reads the store if it has changed. A value that has gone from it stays masked. The caller holds the lock.
func (v *Vault) refresh() {
	var stamp time.Time
	if about, err := os.Stat(v.store.Home.Path(storeFile)); err == nil {
		stamp = about.ModTime()
	}
	if v.loaded && stamp.Equal(v.stamp) {
		return
	}
	var all []Secret
	all, v.broken = v.store.List()
	v.loaded, v.stamp, v.entries = true, stamp, map[string]*entry{}
	for _, secret := range slices.Concat(all, v.given) {
		e := &entry{Secret: secret}
		v.entries[e.Name] = e
		e.Value, e.problem = v.store.valueOf(secret)
		if e.problem == nil {
			e.problem = e.CheckValue()
		}
		if e.problem != nil {
			continue
		}
		v.masker = v.masker.With(e.Value, Placeholder(e.Name))
		if generator, err := parseTOTP(e.Value); e.TOTP && err == nil {
			v.masker = v.masker.With(generator.seed, Placeholder(e.Name))
		}
		e.problem = CheckHosts(e.Hosts)
		if e.problem == nil {
			e.hosts, _ = guard.ParseHosts("host", e.Hosts...)
		} else if e.Place == Environment {
			e.problem = fmt.Errorf("set %s%s_HOST to the host that the secret is for, like example.com", envPrefix, e.Name)
		}
	}
}

func (v *Vault) use(read func()) {
	if v != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.refresh()
		read()
	}
}

// Masker hides every value and every code so far. It is nil if there are none.
func (v *Vault) Masker() (masker *Masker) {
	v.use(func() { masker = v.masker })
	return masker
}

// Mask is the Mask of the Masker.
func (v *Vault) Mask(text string) string { return v.Masker().Mask(text) }

// Names lists the secrets that may be filled in at an address or, given none, anywhere.
func (v *Vault) Names(address string) (names []string) {
	v.use(func() {
		for name, e := range v.entries {
			if address == "" || e.hosts.Match(address) {
				names = append(names, name)
			}
		}
	})
	slices.Sort(names)
	return names
}

// Fill puts the values in place of text's placeholders, for a frame of the given origin.
// A secret that is for another host gives a *guard.Refusal.
func (v *Vault) Fill(text, origin string) (string, error) {
	if v == nil {
		return "", errNoSecrets
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.refresh()
	var out strings.Builder
	for text != "" {
		name, length := placeholderAt(text)
		if length == 0 {
			out.WriteByte(text[0])
			text = text[1:]
			continue
		}
		value, err := v.value(name, origin)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = text[length:]
	}
	return out.String(), nil
}

// Check tells why a secret that text names could be filled in on no host.
func (v *Vault) Check(text string) (err error) {
	if !Mentioned(text) {
		return nil
	}
	if v == nil {
		return errNoSecrets
	}
	v.use(func() {
		for at := 0; at < len(text) && err == nil; at++ {
			if name, length := placeholderAt(text[at:]); length > 0 {
				_, err = v.usable(name)
			}
		}
	})
	return err
}

var errNoSecrets = errors.New("no secrets are set")

func (v *Vault) usable(name string) (*entry, error) {
	e := v.entries[name]
	switch {
	case e == nil && v.broken != nil:
		return nil, v.broken
	case e == nil:
		known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(v.entries)), ", "), "none")
		return nil, fmt.Errorf("there is no secret %s (there are: %s); %s", name, known, v.Face.Say(advice.SetSecret(name)))
	case e.problem != nil:
		return nil, fmt.Errorf("the secret %s can't be used: %w", name, e.problem)
	}
	return e, nil
}

func (v *Vault) value(name, origin string) (string, error) {
	e, err := v.usable(name)
	switch {
	case err != nil:
		return "", err
	case !e.hosts.Match(origin):
		where := cmp.Or(guard.HostOf(origin), "no host")
		return "", &guard.Refusal{Reason: fmt.Sprintf("the secret %s is for %s, and this field is on %s, so nothing was typed", name, strings.Join(e.Hosts, ", "), where)}
	case !e.TOTP:
		return e.Value, nil
	}
	generator, err := parseTOTP(e.Value)
	if err != nil {
		return "", err
	}
	code := generator.code(time.Now())
	v.masker = v.masker.With(code, Placeholder(name))
	return code, nil
}
