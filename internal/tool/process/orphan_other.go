//go:build unix && !linux

package process

import "syscall"

// Only Linux can ask for this. Elsewhere a server learns of errand's death when its input closes.
func dieWithParent(*syscall.SysProcAttr) {}
