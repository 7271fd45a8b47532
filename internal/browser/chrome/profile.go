package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/advice"
)

// handOver is how long a profile is waited for, which lets an owner that is closing finish.
const handOver = 1500 * time.Millisecond

// Owner says who holds a profile.
type Owner struct {
	Version int    `json:"version"`
	PID     int    `json:"pid"`
	Command string `json:"command"`
}

// BusyError means that another process holds the profile.
type BusyError struct {
	Profile string
	Owner   Owner
	Face    advice.Face
}

func (e *BusyError) Error() string {
	holder := "another errand"
	if e.Owner.PID != 0 {
		holder = fmt.Sprintf("`%s` (process %d)", e.Owner.Command, e.Owner.PID)
	}
	return fmt.Sprintf("the profile %q is in use by %s: %s", filepath.Base(e.Profile), holder, e.Face.Say(advice.FreeProfile))
}

// lockProfile claims a lasting profile. The system frees the lock when its process ends, however it ends.
func lockProfile(ctx context.Context, dir, command string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("can't make the profile's folder: %w", err)
	}
	// The owner is named in a second file, since Windows lets nobody read a locked one.
	lock, ownerFile := flock.New(filepath.Join(dir, "errand.lock")), filepath.Join(dir, "errand.owner")
	waiting, cancel := context.WithTimeout(ctx, handOver)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 50*time.Millisecond); err != nil {
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return nil, fmt.Errorf("can't lock the profile: %w", err)
		}
		busy := &BusyError{Profile: dir}
		if data, err := os.ReadFile(ownerFile); err == nil {
			_ = json.Unmarshal(data, &busy.Owner) // the owner is then left unnamed
		}
		return nil, busy
	}
	owner, err := json.Marshal(Owner{Version: 1, PID: os.Getpid(), Command: command})
	if err == nil {
		err = os.WriteFile(ownerFile, owner, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return lock, nil
}

// preferences keep the browser from opening bubbles over a page, and from storing what the agent types.
const preferences = `{"credentials_enable_service":false,"profile":{"password_manager_leak_detection":false},` +
	`"autofill":{"profile_enabled":false,"credit_card_enabled":false},"translate":{"enabled":false},` +
	`"net":{"network_prediction_options":2},"plugins":{"always_open_pdf_externally":true}}`

// seed gives a new profile its preferences, and leaves a used one alone.
func seed(profile string) error {
	file := filepath.Join(profile, "Default", "Preferences")
	if _, err := os.Stat(file); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(preferences), 0o600)
}
