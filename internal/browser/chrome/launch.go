package chrome

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/browser/cdp"
)

// flushTime is how long a browser with a lasting profile gets to write its cookies.
const flushTime = 5 * time.Second

// Config says which browser to launch, and how.
type Config struct {
	Executable    string // as Find takes it
	Profile       string // the folder of a lasting profile; empty for a throwaway one
	Owner         string // the command to name to others who want the profile
	Headless      bool
	Width, Height int
	Args          []string
	// Abrupt has a browser with a lasting profile killed with errand, as any other is, and not left to write its cookies.
	Abrupt bool
	// Prepare, if set, is given a lasting profile and the browser's own folder for it, once that is locked and before the browser starts.
	Prepare func(profile, dataDir string) error
}

// Process is a running browser. It exits by itself when its pipe closes, so it never outlives errand.
type Process struct {
	Transport cdp.Transport
	// Scratch is a folder that goes when the browser does.
	Scratch string
	// LastingProfile is the folder of its profile, unless that goes with it.
	LastingProfile string

	path        string
	confinement confinement
	dataDir     string // the browser's --user-data-dir

	cmd     *exec.Cmd
	lock    *flock.Flock
	janitor func()
	// pipeHeld says that the janitor keeps the pipe open.
	pipeHeld bool
	exited   chan struct{}
	stop     sync.Once
}

// Launch starts a browser.
func Launch(ctx context.Context, config Config) (*Process, error) {
	p, err := newProcess(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := p.start(config.flags(p.dataDir), config.Abrupt || config.Profile == ""); err != nil {
		p.cleanUp()
		return nil, fmt.Errorf("can't start %s: %w", p.path, err)
	}
	return p, nil
}

// newProcess finds the browser, and prepares its folders.
func newProcess(ctx context.Context, config Config) (_ *Process, err error) {
	path, err := Find(config.Executable)
	if err != nil {
		return nil, err
	}
	p := &Process{path: path, confinement: confinementOf(path), exited: make(chan struct{})}
	defer func() {
		if err != nil {
			p.cleanUp()
		}
	}()
	if p.Scratch, err = p.confinement.makeScratch(); err != nil {
		return nil, fmt.Errorf("can't make a temporary folder for the browser: %w", err)
	}
	p.dataDir = filepath.Join(p.Scratch, "profile")
	if config.Profile != "" {
		if p.lock, err = lockProfile(ctx, config.Profile, config.Owner); err != nil {
			return nil, err
		}
		p.dataDir, err = p.confinement.dataDir(config.Profile)
		p.LastingProfile = config.Profile
		if err == nil && config.Prepare != nil {
			if err := config.Prepare(config.Profile, p.dataDir); err != nil {
				return nil, err
			}
		}
	}
	if err == nil {
		err = seed(p.dataDir)
	}
	if err != nil {
		return nil, fmt.Errorf("can't write the browser's profile: %w", err)
	}
	return p, nil
}

func (p *Process) start(flags []string, abrupt bool) error {
	log, err := os.Create(p.logPath())
	if err != nil {
		return err
	}
	defer log.Close()
	browserIn, toBrowser, err := os.Pipe()
	if err != nil {
		return err
	}
	defer browserIn.Close()
	fromBrowser, browserOut, err := os.Pipe()
	if err != nil {
		return errors.Join(err, toBrowser.Close())
	}
	defer browserOut.Close()

	p.Transport = cdp.Pipe(fromBrowser, toBrowser)
	p.cmd = exec.Command(p.path, flags...)
	p.cmd.Stderr = log
	setApart(p.cmd, p.Scratch)
	if err = passPipe(p.cmd, browserIn, browserOut); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return errors.Join(err, p.Transport.Close())
	}
	var held []*os.File
	if abrupt {
		held = []*os.File{toBrowser, fromBrowser}
	}
	p.pipeHeld = abrupt
	p.watch(held)
	return nil
}

// watch follows a browser that has just started. held are the ends of its pipe for the janitor to keep open.
func (p *Process) watch(held []*os.File) {
	p.janitor = sync.OnceFunc(watchOver(p.cmd.Process, p.Scratch, held))
	go func() {
		_ = p.cmd.Wait() // Complaint tells why, where it matters
		close(p.exited)
	}()
}

func (p *Process) logPath() string { return filepath.Join(p.Scratch, "stderr") }

// PID is the browser's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Complaint explains a browser that ended before it answered, with the fix where one is known.
func (p *Process) Complaint() string {
	data, _ := os.ReadFile(p.logPath())
	log := strings.TrimSpace(string(data))
	switch {
	case strings.Contains(log, "No usable sandbox"), strings.Contains(log, "SUID sandbox helper"), strings.Contains(log, "Failed to move to new namespace"):
		return `this system gives it no sandbox: allow user namespaces, or set args = ["--no-sandbox"] under [browser] in config.toml`
	case strings.Contains(log, "Missing X server"), strings.Contains(log, "platform failed to initialize"):
		return "it can't open a window on this display: pass --headless"
	case strings.Contains(log, "requires the chromium snap to be installed"):
		return "it is only Ubuntu's stand-in for a Snap: run `snap install chromium`, or install Chrome"
	case strings.Contains(log, "snap cgroup"), strings.Contains(log, "snap-confine"), strings.Contains(log, "home directories outside of /home"):
		return "it is a Snap, which can't start for this user or service: set ERRAND_BROWSER to a browser that is none"
	case strings.Contains(log, "ProcessSingleton"), strings.Contains(log, "profile appears to be in use"):
		return "another browser has its profile open: close that one first"
	case log == "":
		return "it said nothing: check that ERRAND_BROWSER names Chrome, Chromium, Edge or Brave"
	}
	last := log[strings.LastIndexByte(log, '\n')+1:]
	return fmt.Sprintf("its last words were %.300q", last)
}

// Stop ends the browser and removes what was temporary. It is safe to call twice.
func (p *Process) Stop() {
	p.stop.Do(func() {
		_ = p.Transport.Close() // asks it to exit
		if p.lock != nil {
			if p.pipeHeld {
				p.janitor()
			}
			select {
			case <-p.exited:
			case <-time.After(flushTime):
			}
		}
		killAll(p.cmd.Process)
		<-p.exited
		p.cleanUp()
		p.janitor()
	})
}

func (p *Process) cleanUp() {
	// A helper process that is still dying may write one more file.
	for try := 0; os.RemoveAll(p.Scratch) != nil && try < 20; try++ {
		time.Sleep(20 * time.Millisecond)
	}
	if p.lock != nil {
		_ = p.lock.Unlock() // exit frees it too
	}
}
