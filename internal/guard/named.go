package guard

import (
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// AllowNamedIn allows the URLs, hosts and existing files and folders that a person's own words name.
// Never give it text from a page or a model.
func (g *Network) AllowNamedIn(text string) {
	isBreak := func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\"'`<>(),;“”‘’，。、「」（）", r)
	}
	for _, piece := range quotedIn(text) {
		if path, ok := localPath(piece); ok {
			if info, err := os.Stat(path); err == nil && (!info.IsDir() || isNarrow(path)) {
				g.Allow(path)
			}
		}
	}
	for _, word := range strings.FieldsFunc(text, isBreak) {
		word = strings.TrimRight(word, ".:!?")
		if start := strings.Index(word, "http"); start > 0 && strings.Contains(word[start:], "://") {
			word = word[start:] // as in url=http://…, or in a script without spaces
		}
		if path, ok := localPath(word); ok {
			if info, err := os.Stat(path); err == nil && (!info.IsDir() || isNarrow(path)) {
				g.Allow(path)
			}
		} else if strings.Contains(word, "://") || looksLikeHost(word) {
			g.Allow(word)
		}
	}
}

// isNarrow keeps a "/" or a "/home" in a sentence from opening the disk: it is false for the top folders and the person's home.
func isNarrow(folder string) bool {
	parent := filepath.Dir(folder)
	home, err := os.UserHomeDir()
	return filepath.Dir(parent) != parent && (err != nil || !strings.HasPrefix(realPath(home)+string(filepath.Separator), folder+string(filepath.Separator)))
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
	pattern, ok := parseTarget(word)
	if !ok || strings.HasPrefix(pattern.Name, "*.") || strings.Contains(word, "@") {
		return false
	}
	if _, err := netip.ParseAddr(pattern.Name); err == nil {
		return strings.Contains(word, pattern.Name) && pattern.Name != "::"
	}
	hasPort := pattern.Port != "" && strings.Trim(pattern.Port, "0123456789") == ""
	return pattern.Name == "localhost" || hasPort || strings.Contains(pattern.Name, ".")
}

// CheckFile judges a local file, after following its links.
func (g *Network) CheckFile(path string) error {
	if g == nil {
		return nil
	}
	resolved := realPath(path)
	g.mu.RLock()
	defer g.mu.RUnlock()
	for _, allowed := range g.files {
		if rel, err := filepath.Rel(allowed, resolved); err == nil && filepath.IsLocal(rel) {
			return nil
		}
	}
	return &AddressError{path, "it is a local file; to permit it, name it in the task or pass --allow with its path"}
}

// FilePath gives the path that a file: URL stands for.
func FilePath(rawURL string) (string, bool) {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" || u.Path == "" {
		return "", false
	}
	if filepath.VolumeName(u.Path[1:]) != "" {
		return filepath.FromSlash(u.Path[1:]), true
	}
	return filepath.FromSlash(u.Path), true
}

// localPath tells a file from a host: it is a file: URL, is spelled as a path, or is a file that exists.
func localPath(target string) (string, bool) {
	if path, ok := FilePath(target); ok {
		return realPath(path), true
	}
	if rest, ok := strings.CutPrefix(target, "~/"); ok {
		home, err := os.UserHomeDir()
		return realPath(filepath.Join(home, rest)), err == nil
	}
	slashed := filepath.ToSlash(target)
	if filepath.IsAbs(target) || target == "." || strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../") {
		return realPath(target), true
	}
	if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() && strings.ContainsAny(slashed, "./") {
		return realPath(target), true
	}
	return "", false
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil { // the working folder may be a link too
		path = resolved
	}
	return path
}
