package trace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// List describes the traces under root, newest first. One that can't be read has the status "unreadable".
func List(root string) ([]Info, error) {
	entries, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	infos := []Info{}
	for _, entry := range entries {
		if info, found := Describe(filepath.Join(root, entry.Name())); found && entry.IsDir() {
			infos = append(infos, info)
		}
	}
	slices.SortStableFunc(infos, func(a, b Info) int { return b.Started.Compare(a.Started) })
	return infos, nil
}

// Describe is List for the trace in one folder.
func Describe(dir string) (info Info, found bool) {
	data, err := os.ReadFile(filepath.Join(dir, infoFile))
	if errors.Is(err, fs.ErrNotExist) {
		return info, false
	}
	if err != nil || json.Unmarshal(data, &info) != nil || info.Version != Version {
		info = Info{Version: info.Version, Status: "unreadable"}
	}
	info.ID = filepath.Base(dir)
	return info, true
}

// Find gives the path of a trace's calls from "last", an id, the beginning or end of one, or a path.
func Find(root, name string) (string, error) {
	if strings.ContainsAny(name, `/\`) || strings.HasSuffix(name, ".jsonl") {
		if about, err := os.Stat(name); err != nil || !about.IsDir() {
			return name, err
		}
		return filepath.Join(name, callsFile), nil
	}
	infos, err := List(root)
	if err != nil {
		return "", err
	}
	if name == "last" {
		if len(infos) == 0 {
			return "", errors.New("there is no earlier run; start one with `errand run TASK`")
		}
		infos = infos[:1]
	} else {
		infos = slices.DeleteFunc(infos, func(info Info) bool { return !strings.HasPrefix(info.ID, name) && !strings.HasSuffix(info.ID, name) })
	}
	switch len(infos) {
	case 0:
		return "", fmt.Errorf("there is no trace %q; `errand trace list` shows them", name)
	case 1:
		return filepath.Join(root, infos[0].ID, callsFile), nil
	}
	return "", fmt.Errorf("%q fits %d traces; give more of the id", name, len(infos))
}

// Read gives the calls in a file, without their exchanges unless wire is set. It passes over a last line that a crash cut short.
func Read(path string, wire bool) ([]Call, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var calls []Call
	reader := bufio.NewReader(file)
	for number := 1; ; number++ {
		line, err := reader.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		var call Call
		problem := json.Unmarshal(bytes.TrimPrefix(line, []byte("\uFEFF")), &call)
		switch {
		case call.Version > Version:
			return nil, fmt.Errorf("%s was written by a newer errand (format %d): upgrade to read it", path, call.Version)
		case problem == nil && call.Version == Version:
			if !wire {
				call.Exchanges = nil
			}
			calls = append(calls, call)
		case strings.TrimSpace(string(line)) != "" && (err == nil || line[0] != '{' || problem == nil):
			return nil, fmt.Errorf("%s:%d: this is not a line of a trace", path, number)
		}
		if err != nil {
			return calls, nil
		}
	}
}

// inUse is how long after its last line a trace without a status is taken to be still running.
const inUse = 24 * time.Hour

// Prune removes the traces older than maxAge, and the oldest while all take more than maxBytes. Zero sets no limit.
// It spares the newest, any that is being written, and any that a newer errand wrote.
func Prune(root string, maxAge time.Duration, maxBytes int64) {
	infos, _ := List(root)
	var total int64
	for i, info := range infos {
		dir := filepath.Join(root, info.ID)
		about, err := os.Stat(filepath.Join(dir, callsFile))
		if err != nil || info.Version > Version {
			continue
		}
		total += sizeOf(dir)
		age := time.Since(about.ModTime())
		if (maxAge > 0 && age > maxAge || maxBytes > 0 && total > maxBytes && i > 0) && (info.Status != "" || age > inUse) {
			_ = os.RemoveAll(dir) // the next run tries again
		}
	}
}

func sizeOf(dir string) (size int64) {
	entries, _ := os.ReadDir(dir) // it may just have been removed
	for _, entry := range entries {
		if about, err := entry.Info(); err == nil {
			size += about.Size()
		}
	}
	return size
}

// Remove deletes the traces that are chosen.
func Remove(root string, chosen func(Info) bool) error {
	infos, err := List(root)
	for _, info := range infos {
		if chosen(info) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(root, info.ID)))
		}
	}
	return err
}
