package chrome

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// setApart gives a browser its own process group.
func setApart(cmd *exec.Cmd, _ string) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func passPipe(cmd *exec.Cmd, in, out *os.File) error {
	handles := []syscall.Handle{syscall.Handle(in.Fd()), syscall.Handle(out.Fd())}
	for _, handle := range handles {
		if err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return err
		}
	}
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", handles[0], handles[1]))
	cmd.SysProcAttr.AdditionalInheritedHandles = handles
	return nil
}

// askToQuit closes the browser's windows, which is what taskkill does without /F.
func askToQuit(browser *os.Process) {
	_ = exec.Command("taskkill", "/PID", strconv.Itoa(browser.Pid)).Run() // the caller sees whether it ends
}

// isElevated reports whether this is an administrator's shell.
func isElevated() bool { return windows.GetCurrentProcessToken().IsElevated() }

func killAll(browser *os.Process) {
	_ = browser.Kill() // its children are in a job of its own making, and go with it
}

// watchOver puts the browser in a job that the system ends when errand's handle to it closes, however errand ends.
func watchOver(browser *os.Process, _ string, _ []*os.File) (dismiss func()) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return func() {} // the closed pipe still ends the browser
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	_ = browser.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return func() { _ = windows.CloseHandle(job) }
}
