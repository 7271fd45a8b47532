//go:build !windows

package chrome

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// longestTempDir leaves room for the socket that Chrome makes there, whose whole path must fit in 104 bytes.
const longestTempDir = 55

// setApart gives a browser its own process group and temporary folder.
func setApart(cmd *exec.Cmd, scratch string) {
	// In a group of its own, Ctrl-C reaches errand alone, which can then end it in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	temp := scratch
	if len(temp) > longestTempDir {
		temp = "/tmp"
	}
	cmd.Env = append(os.Environ(), "TMPDIR="+temp)
}

func passPipe(cmd *exec.Cmd, in, out *os.File) error {
	cmd.ExtraFiles = []*os.File{in, out}
	return nil
}

// askToQuit sends SIGINT, which the browser takes as Quit. SIGTERM has it leave in a hurry.
func askToQuit(browser *os.Process) {
	_ = browser.Signal(os.Interrupt) // fails only if it has gone
}

func isElevated() bool { return false }

func killAll(browser *os.Process) {
	_ = syscall.Kill(-browser.Pid, syscall.SIGKILL) // fails only if all have gone
}

// janitorScript outlives a killed errand just long enough to clear up. Its input ends when errand does.
const janitorScript = `read -r _; sleep "$3"; kill -KILL "-$1"; rm -rf -- "$2" || { sleep 1; rm -rf -- "$2"; }`

// watchOver sees to it that the browser and its files go even if errand is killed. The result calls that off.
// A browser whose pipe closes sends the requests that were being held back. So the janitor holds errand's ends of it,
// if it is given them, and kills the browser first. Otherwise it gives the browser time to end by itself.
func watchOver(browser *os.Process, scratch string, pipe []*os.File) (dismiss func()) {
	grace := "0"
	if pipe == nil {
		grace = "2"
	}
	janitor := exec.Command("/bin/sh", "-c", janitorScript, "errand-janitor", strconv.Itoa(browser.Pid), scratch, grace)
	janitor.SysProcAttr, janitor.ExtraFiles = &syscall.SysProcAttr{Setpgid: true}, pipe
	defer func() {
		for _, end := range pipe { // handing a file on makes it blocking, and a read of it could then not be interrupted
			if raw, err := end.SyscallConn(); err == nil {
				_ = raw.Control(func(fd uintptr) { _ = syscall.SetNonblock(int(fd), true) })
			}
		}
	}()
	if _, err := janitor.StdinPipe(); err != nil || janitor.Start() != nil {
		return func() {} // the closed pipe still ends the browser
	}
	return func() {
		_ = janitor.Process.Kill()
		_ = janitor.Wait()
	}
}
