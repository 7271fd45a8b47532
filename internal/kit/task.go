package kit

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/errand/errand/internal/agent"
)

const maxTaskBytes = 100_000

// checkTask refuses a task that can't be begun, and completes its address as a browser's address bar would.
func checkTask(task agent.Task) (agent.Task, error) {
	task.Text, task.URL = strings.TrimSpace(strings.ToValidUTF8(task.Text, "\uFFFD")), strings.TrimSpace(task.URL)
	switch {
	case task.Text == "":
		return task, errors.New(`the task is empty; say what to do, like "find the opening hours"`)
	case len(task.Text) > maxTaskBytes:
		return task, fmt.Errorf("the task is longer than %d bytes; put long material in a file, and name the file in the task", maxTaskBytes)
	case task.URL == "" || task.URL == "about:blank":
		return task, nil
	}
	address, bare := task.URL, !strings.Contains(task.URL, "://")
	if bare {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	web := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && (!bare || u.User == nil)
	if !web && (err != nil || u.Scheme != "file" || u.Path == "") {
		return task, fmt.Errorf("%q is not a web address; write it like https://example.com/page", task.URL)
	}
	if _, notAddress := netip.ParseAddr(u.Hostname()); bare && (notAddress == nil || u.Hostname() == "localhost") {
		address = "http://" + task.URL
	}
	task.URL = address
	return task, nil
}
