// Package extension holds the built browser extension.
package extension

import "embed"

const (
	// ID is the unpacked extension's, which follows from the key in its manifest.
	ID = "gokhlbokjngppfopjpfbbjgleddddiok"
	// Origin is what its pages send as theirs.
	Origin = "chrome-extension://" + ID
)

// Files are the extension as a browser loads it.
//
//go:embed manifest.json icons generated
var Files embed.FS
