//go:build !windows

package daemon

import (
	"os"
	"syscall"
)

// detached keeps the daemon clear of the signals that go to its first client's terminal and process group,
// and of the pipes and locks that the client has inherited, which somebody may be waiting to see closed.
func detached() *syscall.SysProcAttr {
	for fd := 3; fd < 256; fd++ {
		syscall.CloseOnExec(fd)
	}
	return &syscall.SysProcAttr{Setsid: true}
}

func shortTempDir() string {
	if dir := os.TempDir(); len(dir) <= longestSocket-len("/"+outsidePrefix+"4294967295/socket") {
		return dir
	}
	return "/tmp"
}

// isPrivate reports whether a folder is this user's, and no other can write to it.
func isPrivate(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}
