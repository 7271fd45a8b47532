package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/config"
)

const (
	stateDir       = "daemon"
	addressFile    = stateDir + "/address.json"
	addressVersion = 1
	// longestSocket is the longest path that every system takes for a socket.
	longestSocket = 100
	outsidePrefix = "errand-socket-"
)

// ErrNotRunning means that the home has no daemon.
var ErrNotRunning = errors.New("no daemon is running")

// address tells clients where the socket is, which can't always be in the home.
type address struct {
	Version int    `json:"version"`
	Socket  string `json:"socket"`
}

func readAddress(home config.Home) (socket string, err error) {
	var found address
	switch err := home.ReadJSON(addressFile, addressVersion, &found); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, config.ErrDamaged):
		return "", ErrNotRunning
	case errors.Is(err, config.ErrNewer):
		return "", err
	case err != nil:
		return "", fmt.Errorf("%w: set ERRAND_HOME to a folder of your own", err)
	}
	// A temporary folder that has gone may have been made again by somebody else.
	if !isPrivate(filepath.Dir(found.Socket)) {
		return "", ErrNotRunning
	}
	// The address may have come with a copy of another home.
	if !isOutside(found.Socket) && !sameFile(filepath.Dir(found.Socket), home.Path(stateDir)) {
		return "", ErrNotRunning
	}
	return found.Socket, nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, other := os.Stat(b)
	return err == nil && other == nil && os.SameFile(first, second)
}

// listen opens the home's socket and publishes its address. The caller holds the home's lock.
func listen(home config.Home) (listener net.Listener, socket string, err error) {
	if stale, err := readAddress(home); err == nil {
		removeSocket(stale)
	} else if !errors.Is(err, ErrNotRunning) {
		return nil, "", err
	}
	if err := os.Chmod(home.Path(stateDir), 0o700); err != nil {
		return nil, "", err
	}
	socket = home.Path(stateDir, "socket")
	_ = os.Remove(socket)
	if len(socket) <= longestSocket {
		listener, _ = net.Listen("unix", socket) // some file systems hold no sockets
	}
	if listener == nil {
		dir, err := os.MkdirTemp(shortTempDir(), outsidePrefix)
		if err != nil {
			return nil, "", fmt.Errorf("there is no place for the daemon's socket (%w): set ERRAND_HOME to a shorter path", err)
		}
		socket = filepath.Join(dir, "socket")
		if listener, err = net.Listen("unix", socket); err != nil {
			removeSocket(socket)
			return nil, "", fmt.Errorf("can't open the daemon's socket: %w", err)
		}
	}
	_ = os.Chmod(socket, 0o600) // the folder guards it in any case
	if err := home.WriteJSON(addressFile, address{Version: addressVersion, Socket: socket}); err != nil {
		err = errors.Join(err, listener.Close())
		removeSocket(socket)
		return nil, "", err
	}
	return listener, socket, nil
}

func isOutside(socket string) bool {
	return strings.HasPrefix(filepath.Base(filepath.Dir(socket)), outsidePrefix)
}

func removeSocket(socket string) {
	_ = os.Remove(socket)
	if isOutside(socket) {
		_ = os.Remove(filepath.Dir(socket))
	}
}
