package llm

import (
	"errors"
	"fmt"
	"slices"
)

// CheckHistory applies the rule that all providers share: each call has one result, right after its message.
func CheckHistory(messages []Message) error {
	if len(messages) == 0 {
		return errors.New("there are no messages")
	}
	var open []string
	for i, message := range messages {
		if message.Role == Tool {
			at := slices.Index(open, message.CallID)
			if at < 0 {
				return fmt.Errorf("message %d answers %q, which is not an open tool call", i, message.CallID)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range message.Calls {
			if call.ID == "" || slices.Contains(open, call.ID) {
				return fmt.Errorf("message %d has a tool call whose id %q is empty or repeated", i, call.ID)
			}
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the tool call %q has no result", open[0])
	}
	return nil
}
