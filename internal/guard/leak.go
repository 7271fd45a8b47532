package guard

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

const (
	// maxSeenBytes bounds the text that a guard remembers. Past it, whatever is not known to be public counts as private.
	maxSeenBytes = 32 << 20
	// matchBytes is the length of the runs of letters and digits that are compared. A shorter value is compared whole,
	// and one under minValueBytes not at all.
	matchBytes    = 8
	minValueBytes = 4
)

// Saw tells the guard of text that a model was shown. The source is an address, or tool:NAME.
// Text from a file, from a tool, or from a site that is SignedIn is private.
func (g *Guard) Saw(source, text string) {
	if text == "" {
		return
	}
	site := siteOf(source)
	g.seen.add(site, text)
	if HostOf(source) == "" && !isBlank(source) {
		g.seen.markPrivate(site)
	}
}

// SignedIn says that the site of an address knows who the person is, so that all text from it is private.
func (g *Guard) SignedIn(address string) { g.seen.markPrivate(siteOf(address)) }

// Open is asked about an address that a model gave. If that carries private text to another site,
// it needs approval as an action on that site does.
func (g *Guard) Open(ctx context.Context, address string) error {
	isOwnPage := strings.HasPrefix(strings.ToLower(strings.TrimSpace(address)), "data:")
	if g.rules.yes || g.rules.Allows(address) || HostOf(address) == "" && !isOwnPage {
		return nil
	}
	source := g.seen.privateSourceOf(address, isOwnPage)
	if source == "" {
		return nil
	}
	err := g.Act(ctx, address, fmt.Sprintf("open %.300s, which carries text from %s", address, source))
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return &Refusal{NeedsPerson: refusal.NeedsPerson, Reason: "the address carries text from " + source + ", and " + refusal.Reason}
	}
	return err
}

// siteOf names who gets what is sent to an address: its registrable domain, or else its host and port.
// Any other source is a site of its own.
func siteOf(source string) string {
	at, isWeb := hostOf(source)
	if !isWeb {
		return source
	}
	_, notIP := netip.ParseAddr(at.Name)
	if domain, err := publicsuffix.EffectiveTLDPlusOne(at.Name); err == nil && notIP != nil {
		return domain
	}
	return at.short()
}

// seenText is the text that a job's model has been shown, by site. The person's own words are under the empty site.
type seenText struct {
	mu      sync.Mutex // guards the rest
	lines   map[string]map[string]bool
	private map[string]bool
	size    int
}

func (s *seenText) addPublic(text string) { s.add("", text) }

func (s *seenText) add(site, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lines == nil {
		s.lines = map[string]map[string]bool{}
	}
	if s.lines[site] == nil {
		s.lines[site] = map[string]bool{}
	}
	for line := range strings.Lines(text) {
		if !s.lines[site][line] && s.size <= maxSeenBytes {
			s.lines[site][strings.Clone(line)] = true
			s.size += len(line)
		}
	}
}

func (s *seenText) markPrivate(site string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.private == nil {
		s.private = map[string]bool{}
	}
	s.private[site] = site != ""
}

// privateSourceOf names the private source, other than the address's own site, whose text the address carries.
// It gives "" if there is none, or if the address was shown as it is and so was not composed by a model.
// A page that the model wrote itself can send anything anywhere, so it is taken to carry whatever is private.
func (s *seenText) privateSourceOf(address string, isOwnPage bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	destination := siteOf(address)
	var sources []string
	for site, private := range s.private {
		if private && site != destination {
			sources = append(sources, site)
		}
	}
	if len(sources) == 0 || s.showed(address) {
		return ""
	}
	slices.Sort(sources)
	if isOwnPage {
		return sources[0]
	}
	public := s.letters(func(site string) bool { return !slices.Contains(sources, site) })
	unexplained := slices.DeleteFunc(carriedBy(address, destination), func(run string) bool { return strings.Contains(public, run) })
	for _, source := range sources {
		private := s.letters(func(site string) bool { return site == source })
		isPrivate := func(run string) bool { return s.size > maxSeenBytes || strings.Contains(private, run) }
		if slices.ContainsFunc(unexplained, isPrivate) {
			return source
		}
	}
	return ""
}

func (s *seenText) showed(address string) bool {
	for _, lines := range s.lines {
		for line := range lines {
			if strings.Contains(line, address) {
				return true
			}
		}
	}
	return false
}

// letters gives the letters and digits of the chosen sites' text, line by line.
func (s *seenText) letters(chosen func(site string) bool) string {
	var text strings.Builder
	for site, lines := range s.lines {
		if !chosen(site) {
			continue
		}
		for line := range lines {
			text.WriteString(lettersOf(line) + "\n")
		}
	}
	return text.String()
}

// lettersOf drops the case, spacing and punctuation that an address may add or change.
func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// carriedBy lists the runs of letters and digits that an address tells its site, also where they are encoded.
// A short word with no digit counts only as a value, since paths are full of words such as "search" that any page has too.
func carriedBy(address, site string) (runs []string) {
	_, rest, _ := strings.Cut(address, "://")
	rest, fragment, _ := strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(rest, "/")
	subdomains, _, _ := strings.Cut(authority, site)

	names, values := strings.Split(path, "/"), []string{fragment}
	names = append(names, strings.TrimPrefix(subdomains, "www."))
	for _, field := range formFields(query) {
		names, values = append(names, field.Name), append(values, field.Value)
	}
	for _, name := range names {
		if len(name) >= matchBytes || strings.ContainsFunc(name, unicode.IsDigit) {
			values = append(values, name)
		}
	}
	for _, value := range values {
		for _, reading := range readingsOf(value) {
			runs = append(runs, runsOf(reading)...)
			for word := range strings.FieldsFuncSeq(reading, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
				runs = append(runs, runsOf(word)...)
			}
		}
	}
	slices.Sort(runs)
	return slices.Compact(runs)
}

// readingsOf gives a value as it is, backwards, and as what it may encode.
func readingsOf(value string) []string {
	for range 3 {
		if decoded, err := url.QueryUnescape(value); err == nil {
			value = decoded
		}
	}
	backwards := []rune(value)
	slices.Reverse(backwards)
	readings := []string{value, string(backwards)}
	bare := strings.Trim(value, "=.")
	fromBase64, _ := base64.RawURLEncoding.DecodeString(strings.NewReplacer(" ", "-", "/", "_").Replace(bare))
	fromHex, _ := hex.DecodeString(strings.ReplaceAll(bare, ".", ""))
	for _, decoded := range [][]byte{fromBase64, fromHex} {
		if utf8.Valid(decoded) {
			readings = append(readings, string(decoded))
		}
	}
	return readings
}

// runsOf cuts the letters and digits of a text into overlapping runs of matchBytes.
func runsOf(text string) (runs []string) {
	text = lettersOf(text)
	if len(text) < minValueBytes {
		return nil
	}
	for at := 0; at == 0 || at+matchBytes <= len(text); at++ {
		runs = append(runs, text[at:min(at+matchBytes, len(text))])
	}
	return runs
}
