package verb

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	maxInputBytes = 8 << 20
	maxCommands   = 10_000
)

// ParseBatch reads commands, one to an argument or, with none, from stdin: as lines, or as a JSON array of arrays of words.
// It checks them all, so that a slip in the last doesn't leave the first ones done.
func ParseBatch(lines []string, stdin io.Reader) ([]Command, error) {
	var scripts [][]string
	if len(lines) == 0 {
		text, err := readAll(stdin)
		if err != nil {
			return nil, err
		}
		if !strings.HasPrefix(strings.TrimSpace(text), "[") {
			lines = []string{text}
		} else if err := json.Unmarshal([]byte(text), &scripts); err != nil {
			return nil, fmt.Errorf(`a batch in JSON is like [["open","example.com"],["click","e123456"]]: %w`, err)
		}
	}
	for _, line := range lines {
		more, err := split(line)
		if scripts = append(scripts, more...); err != nil {
			return nil, fmt.Errorf("command %d: %w", len(scripts)+1, err)
		}
	}
	if len(scripts) == 0 || len(scripts) > maxCommands {
		return nil, fmt.Errorf("a batch takes 1 to %d commands, as arguments or on standard input", maxCommands)
	}
	commands := make([]Command, len(scripts))
	for i, words := range scripts {
		var err error
		if commands[i], err = Parse(words, nil); err != nil {
			return nil, fmt.Errorf("command %d: %w", i+1, err)
		}
	}
	return commands, nil
}

func readAll(stdin io.Reader) (string, error) {
	if stdin == nil {
		return "", errors.New("standard input can't be read here")
	}
	data, err := io.ReadAll(io.LimitReader(stdin, maxInputBytes+1))
	if len(data) > maxInputBytes {
		return "", fmt.Errorf("standard input may hold up to %d MiB", maxInputBytes>>20)
	}
	return strings.TrimPrefix(string(data), "\uFEFF"), err
}

// split parts text into commands and words, with a shell's quotes and none of its expansions. A quote counts only at
// the start of a word or after an option's =, so that O'Brien and a[href="/"] need no more. A backslash is special only
// before a quote, a space or, in double quotes, a backslash. A line that begins with # is a comment.
func split(text string) (commands [][]string, err error) {
	var words []string
	var word strings.Builder
	var open byte // the quote that is open
	inWord, wasQuoted := false, false
	text = strings.ReplaceAll(text, "\r\n", "\n") + "\n"
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && (open == '"' && strings.IndexByte(`"\`, text[i+1]) >= 0 || open == 0 && strings.IndexByte(`"' `, text[i+1]) >= 0):
			i++
			word.WriteByte(text[i])
			inWord = true
		case open != 0 && c == open:
			open, wasQuoted = 0, true
		case open != 0:
			word.WriteByte(c)
		case (c == '"' || c == '\'') && (!inWord || wasQuoted || text[i-1] == '=' && isLongOption(strings.TrimSuffix(word.String(), "="))):
			open, inWord = c, true
		case c == '#' && !inWord && len(words) == 0:
			i += strings.IndexByte(text[i:], '\n')
		case c == ' ' || c == '\t' || c == '\n':
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			if inWord, wasQuoted = false, false; c == '\n' && len(words) > 0 {
				commands, words = append(commands, words), nil
			}
		default:
			word.WriteByte(c)
			inWord = true
		}
	}
	if open != 0 {
		return commands, fmt.Errorf("the quote %c is not closed", open)
	}
	return commands, nil
}
