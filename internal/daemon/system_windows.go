package daemon

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps the daemon clear of its first client's console.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func shortTempDir() string { return os.TempDir() }

// isPrivate trusts the access lists of the user's own folders, which the home and the temporary folder inherit.
func isPrivate(dir string) bool {
	_, err := os.Stat(dir)
	return err == nil
}
