package guard

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/hostname"
)

// Name opens to the job each of these private hosts, addresses, files and folders. A host without a port matches every port.
// Only what a person has named belongs here.
func (g *Guard) Name(targets ...string) {
	for _, target := range targets {
		if path, isFile := localPath(target); isFile {
			g.mu.Lock()
			g.namedFiles = append(g.namedFiles, path)
			g.mu.Unlock()
		} else if at, isHost := namedHost(target); isHost {
			g.openHosts(Hosts{at})
			g.seen.addPublic(target)
		}
	}
}

// Told takes a person's own words: the addresses, hosts and existing files and folders in them are opened to the job.
// Never give it text from a page or a model.
func (g *Guard) Told(text string) {
	g.seen.addPublic(text)
	for _, piece := range quotedIn(text) {
		if path, isFile := localPath(piece); isFile && mayBeNamed(path) {
			g.Name(path)
		}
	}
	isBreak := func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\"'`<>(),;“”‘’，。、「」（）", r)
	}
	for _, word := range strings.FieldsFunc(text, isBreak) {
		word = strings.TrimRight(word, ".:!?")
		if start := strings.Index(word, "http"); start > 0 && strings.Contains(word[start:], "://") {
			word = word[start:] // as in url=http://…, or in a script without spaces
		}
		path, isFile := localPath(word)
		if isFile && mayBeNamed(path) {
			g.Name(path)
		} else if !isFile && (strings.Contains(word, "://") || looksLikeHost(word)) {
			g.Name(word)
		}
	}
}

// localhosts are the three usual spellings of this machine, which servers redirect between.
// Naming one opens them all as private addresses; the lists of Only and Deny stay exact.
var localhosts = []string{"localhost", "127.0.0.1", "::1"}

// openHosts passes over "*": trusting every site does not name a private one.
func (g *Guard) openHosts(patterns Hosts) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, pattern := range patterns {
		if slices.Contains(localhosts, pattern.Name) {
			for _, spelling := range localhosts {
				g.namedHosts = append(g.namedHosts, host{Name: spelling, Port: pattern.Port})
			}
		} else if pattern.Name != hostname.Any {
			g.namedHosts = append(g.namedHosts, pattern)
		}
	}
}

// namedHost reads the host of an address, with or without its scheme.
func namedHost(target string) (host, bool) {
	target = strings.TrimSpace(target)
	if strings.Contains(target, "://") {
		return hostOf(target)
	}
	if end := strings.IndexAny(target, "/?#"); end >= 0 {
		target = target[:end]
	}
	return parsePattern(target)
}

func mayBeNamed(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (!info.IsDir() || isNarrow(path))
}

// isNarrow keeps a "/" or a "/home" in a sentence from opening the disk: it is false for the top folders and the person's home.
func isNarrow(folder string) bool {
	parent := filepath.Dir(folder)
	home, err := os.UserHomeDir()
	return filepath.Dir(parent) != parent && (err != nil || !strings.HasPrefix(resolvedPath(home)+string(filepath.Separator), folder+string(filepath.Separator)))
}

// quotedIn lists what stands between quotation marks, as a path with spaces does.
func quotedIn(text string) (found []string) {
	for _, marks := range []string{`"`, "'", "`", "“”"} {
		pieces := strings.FieldsFunc(" "+text+" ", func(r rune) bool { return strings.ContainsRune(marks, r) })
		found = append(found, slices.DeleteFunc(pieces, func(piece string) bool { return !strings.Contains(piece, " ") })...)
	}
	return found
}

// looksLikeHost keeps plain words and numbers, which could be read as hosts, from allowing anything.
func looksLikeHost(word string) bool {
	pattern, ok := namedHost(word)
	if !ok || strings.HasPrefix(pattern.Name, "*.") || strings.Contains(word, "@") {
		return false
	}
	if _, err := netip.ParseAddr(pattern.Name); err == nil {
		return strings.Contains(word, pattern.Name) && pattern.Name != "::"
	}
	return pattern.Name == "localhost" || pattern.Port != "" || strings.Contains(pattern.Name, ".")
}
