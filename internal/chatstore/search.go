package chatstore

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/llm"
)

// An excerpt has this many characters before the first word found, and in all.
const excerptLead, excerptLength = 30, 140

// Search finds the conversations with a message, of the person's or the assistant's, that has every word of a query
// in any letter case. For the id of each it gives an excerpt of the first such message.
func (s *Store) Search(ctx context.Context, query string) (map[string]string, error) {
	// SQLite folds the case of ASCII only, so the comparing is done here.
	rows, err := s.db.QueryContext(ctx, `SELECT conversation, message ->> 'role', coalesce(message ->> 'text', '')
		FROM conversation_messages WHERE json_valid(message) AND message ->> 'role' != $1 ORDER BY conversation, position`, string(llm.Tool))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	words, found := strings.Fields(fold(query)), map[string]string{}
	for rows.Next() {
		var id string
		var message llm.Message
		if err := rows.Scan(&id, &message.Role, &message.Text); err != nil {
			return nil, err
		}
		if found[id] != "" || message.Role != llm.Assistant && !agent.FromPerson(message) {
			continue
		}
		if excerpt := excerptOf(message.Text, words); excerpt != "" {
			found[id] = excerpt
		}
	}
	return found, rows.Err()
}

// fold keeps the number of characters, so that a place in its result is one in the text.
func fold(text string) string { return strings.Map(unicode.ToLower, text) }

// excerptOf is empty unless the text has all the words.
func excerptOf(text string, words []string) string {
	folded := fold(text)
	if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(folded, word) }) {
		return ""
	}
	before, _, _ := strings.Cut(folded, words[0])
	letters := []rune(text)
	from := max(0, utf8.RuneCountInString(before)-excerptLead)
	to := min(len(letters), from+excerptLength)
	excerpt := strings.Join(strings.Fields(string(letters[from:to])), " ")
	if from > 0 {
		excerpt = "…" + excerpt
	}
	if to < len(letters) {
		excerpt += "…"
	}
	return excerpt
}
