package chrome

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/errand/errand/internal/browser/cdp"
)

// Attach connects to a running browser, at any address that cdp.Dial takes.
//
// Debugging that is switched on at chrome://inspect (Chrome 144 and later) has no /json/version to ask for the socket's path.
// Such a browser writes the path into its data folder, and asks its user about each connection.
func Attach(ctx context.Context, address string) (cdp.Transport, error) {
	transport, err := cdp.Dial(ctx, address)
	unlisted, ok := errors.AsType[*cdp.UnlistedError](err)
	if !ok {
		return transport, err
	}
	socket := *unlisted.Endpoint
	socket.Scheme = strings.Replace(socket.Scheme, "http", "ws", 1)
	socket.Path = "/devtools/browser" // the browser also takes this much, which serves where its folder is out of reach
	if host := socket.Hostname(); host == "localhost" || host == "127.0.0.1" || host == "::1" {
		if path := activePath(socket.Port()); path != "" {
			socket.Path = path
		}
	}
	if transport, err = cdp.Dial(ctx, socket.String()); err != nil {
		return nil, fmt.Errorf("the browser there did not get its user's Allow, or what answers is no browser: %w", err)
	}
	return transport, nil
}

// activePath gives the socket's path that a usual browser has noted for a port, the newest if there are several.
func activePath(port string) (path string) {
	root, err := os.UserConfigDir()
	if runtime.GOOS == "windows" {
		root, err = os.UserCacheDir()
	}
	if err != nil {
		return ""
	}
	var newest os.FileInfo
	for _, b := range brands {
		file := filepath.Join(root, filepath.FromSlash(b.dataDirs[runtime.GOOS]), "DevToolsActivePort")
		info, statErr := os.Stat(file)
		data, readErr := os.ReadFile(file)
		lines := strings.Fields(string(data))
		if statErr != nil || readErr != nil || len(lines) != 2 || lines[0] != port {
			continue
		}
		if newest == nil || info.ModTime().After(newest.ModTime()) {
			path, newest = lines[1], info
		}
	}
	return path
}
