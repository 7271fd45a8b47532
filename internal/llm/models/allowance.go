package models

import (
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/llm"
)

// minUsefulReply is the least room, in tokens, in which a model can think a little and still call a tool.
const minUsefulReply = 512

// allowedReply reads a refusal that a shorter reply would avoid, and gives a length that the account allows, or 0.
// OpenRouter checks the longest possible reply against the balance, and Groq counts it against a minute's tokens.
func allowedReply(err error, asked int) int {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind != llm.OutOfMoney || failure.Status == 0 {
		return 0
	}
	allowed := numberAfter(failure.Message, "can only afford ")
	if limit, requested := numberAfter(failure.Message, "Limit "), numberAfter(failure.Message, "Requested "); limit > 0 && requested > limit {
		allowed = asked - (requested - limit)
	}
	allowed -= allowed / 10 // other requests draw on the same account meanwhile
	if allowed < minUsefulReply || asked > 0 && allowed >= asked {
		return 0
	}
	return allowed
}

func numberAfter(text, lead string) (number int) {
	_, rest, _ := strings.Cut(text, lead)
	_, _ = fmt.Sscanf(rest, "%d", &number) // no number is 0
	return number
}
